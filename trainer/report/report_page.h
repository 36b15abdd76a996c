// The page that `--report` writes: one HTML file, with no script and no link.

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

struct ReportedModel {
  static ReportedModel Of(std::string name, const Scorer& scorer,
                          const Metrics* metrics = nullptr,
                          const Timeline* timeline = nullptr) {
    const ExportHeader& header = scorer.header();
    return {std::move(name), header.settings(), header.footer().fingerprint(),
            metrics,         timeline,          header.has_calibration()};
  }

  std::string name;  // Its path, if it has one.
  LearningSettings settings;
  uint64_t fingerprint;
  // Both null if the rows had no labels.
  const Metrics* metrics;
  const Timeline* timeline;
  bool calibrated = false;
};

struct ReportContent {
  absl::string_view title;
  const BlockReader& reader;
  const Summary& summary;
  const std::vector<std::string>& warnings;
  std::vector<ReportedModel>
      models;  // The command's own, and then any baseline.
};

class ReportFile {
 public:
  // Fails now if `path` cannot be written. With an empty one, Write does
  // nothing.
  static absl::StatusOr<ReportFile> Create(FileSystem& disk,
                                           const std::string& path);

  // Call it once.
  absl::Status Write(const ReportContent& content);

 private:
  std::unique_ptr<OutputFile> file_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_REPORT_REPORT_PAGE_H_
