// Writing and reading exports; docs/export.md has the bytes.

#ifndef FTRL_MODEL_EXPORT_FILE_H_
#define FTRL_MODEL_EXPORT_FILE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "io/byte_window.h"
#include "io/records.h"
#include "model/export.pb.h"

namespace ftrl {

struct ExportStyle {
  bool half = false;
  bool text = false;
};

struct WeightAt {
  uint64_t slot;
  float weight;
};

// Not thread-safe. After an error, later calls do nothing and Finish gives it.
class ExportWriter {
 public:
  // `sink` must outlive the writer.
  ExportWriter(const ExportHeader& header, ExportStyle style, ByteSink& sink);

  // Slots must rise.
  void Add(WeightAt entry);
  absl::Status Finish();

 private:
  void Flush();

  const ExportStyle style_;
  ByteSink& sink_;
  RecordWriter records_;
  absl::Status status_;
  std::vector<WeightAt> waiting_;
  uint64_t next_slot_ = 0;
  uint64_t count_ = 0;  // Of the weights that are written.
};

struct ExportFile {
  ExportHeader header;
  std::vector<WeightAt> weights;  // Slots rise.
};

// `head` is the start of a file; twelve bytes are enough.
bool IsExport(absl::string_view head);

// Of any style. Any damage to a binary one is an error.
absl::StatusOr<ExportFile> ReadExport(ByteWindow& window);

}  // namespace ftrl

#endif  // FTRL_MODEL_EXPORT_FILE_H_
