// The page that `--report` writes: one HTML file, with no script and no link.

#ifndef FTRL_TRAINER_REPORT_REPORT_PAGE_H_
#define FTRL_TRAINER_REPORT_REPORT_PAGE_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "io/files/output_file.h"
#include "io/reader/block_reader.h"
#include "trainer/metrics/metrics.h"

namespace ftrl {

class ReportFile {
 public:
  // Fails now if `path` cannot be written. With an empty one, Write does
  // nothing.
  static absl::StatusOr<ReportFile> Create(FileSystem& disk,
                                           const std::string& path);

  // Call it once.
  absl::Status Write(absl::string_view title, const BlockReader& reader,
                     const Summary& summary, const Meter& meter);

 private:
  std::unique_ptr<OutputFile> file_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_REPORT_REPORT_PAGE_H_
