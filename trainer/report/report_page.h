// Writes the page that `--report` asks for: one self-contained HTML file of
// tables and charts, with no scripts or links.

#ifndef FTRL_TRAINER_REPORT_REPORT_PAGE_H_
#define FTRL_TRAINER_REPORT_REPORT_PAGE_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "io/files/output_file.h"
#include "io/reader/block_reader.h"
#include "model/scorer.h"
#include "trainer/metrics/metrics.h"

namespace ftrl {

// A model to show in the report, and its metrics, which are not owned.
struct ReportedModel {
  static ReportedModel Of(std::string name, const Scorer& scorer,
                          const Metrics* metrics = nullptr,
                          const Timeline* timeline = nullptr) {
    const ExportHeader& header = scorer.header();
    return {std::move(name), header.settings(), header.footer().fingerprint(),
            metrics,         timeline,          header.has_calibration()};
  }

  std::string name;  // The model's path, or empty if it was not saved.
  LearningSettings settings;
  uint64_t fingerprint;
  // Both are null if the rows had no labels.
  const Metrics* metrics;
  const Timeline* timeline;
  bool calibrated = false;
};

struct ReportContent {
  absl::string_view title;
  const BlockReader& reader;
  const Summary& summary;
  const std::vector<std::string>& warnings;
  // The command's own model, followed by the baseline if there is one.
  std::vector<ReportedModel> models;
};

class ReportFile {
 public:
  // Opens the output, so that an unwritable path fails before the command does
  // its work. If `path` is empty, Write does nothing.
  static absl::StatusOr<ReportFile> Create(FileSystem& disk,
                                           const std::string& path);

  // Writes the page and commits the file. Call it only once.
  absl::Status Write(const ReportContent& content);

 private:
  std::unique_ptr<OutputFile> file_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_REPORT_REPORT_PAGE_H_
