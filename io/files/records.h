// The framing that models, checkpoints and packed files share: a magic, a
// version, and checksummed records, the last of which is a footer.
// docs/file-formats.md has the bytes.

#ifndef FTRL_IO_FILES_RECORDS_H_
#define FTRL_IO_FILES_RECORDS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/message.h"
#include "io/base/bytes.h"
#include "io/files/byte_window.h"
#include "io/files/file_system.h"

namespace ftrl {

struct FileType {
  absl::string_view magic;  // Eight bytes.
  uint32_t version;         // This release writes it, and reads all up to it.
  absl::string_view name;
};

inline constexpr FileType kModelFile = {"\211FTRLMDL", 4, "model"};
inline constexpr FileType kExportFile = {"\211FTRLEXP", 4, "export"};
inline constexpr FileType kPackedFile = {"\211FTRLPAK", 4, "packed file"};

inline constexpr size_t kPreambleBytes = 12;
inline constexpr size_t kMaxRecordBytes = size_t{1} << 30;

// How the two kinds of text file that ftrl knows as its own begin.
inline constexpr absl::string_view kTextExportMagic = "# ftrl export ";
inline constexpr absl::string_view kReportMagic = R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
)";

enum class RecordKind : uint32_t {  // NOLINT(performance-enum-size): on disk.
  kHeader = 1,
  kFooter = 2,
  kSlots = 3,
  kPendingRow = 4,
  kRunState = 5,
  kRows = 6,
  kWeights = 7,
  kPairs = 8,
  kVectors = 9,
};

// As it lies in a file, before the payload.
struct RecordHeader {
  RecordKind kind;
  uint32_t size;
  // Of this header in the file, which exposes a lost, repeated or moved record.
  uint64_t offset;
  uint64_t checksum;
};
static_assert(sizeof(RecordHeader) == 24);

class RecordWriter {
 public:
  // `sink` must outlive the writer.
  RecordWriter(const FileType& type, ByteSink& sink)
      : type_(type), sink_(sink) {}

  absl::Status Write(RecordKind kind, absl::string_view payload);

 private:
  FileType type_;
  ByteSink& sink_;
  uint64_t offset_ = 0;
};

absl::Status CheckVersion(const FileType& type, uint32_t version);

// Checks the magic and version at the start of `head`.
absl::Status CheckPreamble(const FileType& type, absl::string_view head);

// Reads the header at the start of `bytes`, which lie at `offset` in the file.
absl::StatusOr<RecordHeader> ParseRecordHeader(absl::string_view bytes,
                                               uint64_t offset);

absl::Status CheckPayload(const RecordHeader& header,
                          absl::string_view payload);

// Makes `window` start with a whole record, and gives its size with its header.
// Never gives kEnd, since a footer comes first.
absl::StatusOr<Flow> FillRecord(ByteWindow& window, size_t& size);

// Passes over the record at the start of `window`, by seeking if it can.
absl::Status SkipRecord(ByteWindow& window, const RecordHeader& header);

// Reads a whole file's records in turn, waiting for them if need be.
class RecordReader {
 public:
  struct Record {
    RecordHeader header() const {
      return LoadBytes<RecordHeader>(bytes.data());
    }
    RecordKind kind() const { return header().kind; }
    absl::string_view payload() const {
      return View(bytes).substr(sizeof(RecordHeader));
    }
    absl::Status Check() const { return CheckPayload(header(), payload()); }

    Buffer<char> bytes;
  };

  // `window` must outlive the reader.
  explicit RecordReader(ByteWindow& window) : window_(window) {}

  absl::Status ReadHeader(const FileType& type,
                          google::protobuf::Message& header);
  // After ReadHeader.
  uint32_t version() const { return version_; }
  // Leaves the checksum to Record::Check, which any thread may call.
  absl::Status Next(Record& record);
  // The next record, with at most `payload_bytes` of its payload. It stays
  // next.
  absl::Status Peek(size_t payload_bytes, Record& start);
  // Passes over the record that Peek gave.
  absl::Status Skip(const Record& start) {
    return SkipRecord(window_, start.header());
  }
  // Call it after the footer.
  absl::Status CheckEnd();

 private:
  ByteWindow& window_;
  uint32_t version_ = 0;
};

// Refuses fields that this release does not know: a later one added them, and
// ignoring a setting would give wrong results in silence.
absl::Status ParseStrictly(absl::string_view payload,
                           google::protobuf::Message& message);

absl::Status CutShortError();
absl::Status DamagedError(absl::string_view detail);
absl::Status NewerReleaseError();

}  // namespace ftrl

#endif  // FTRL_IO_FILES_RECORDS_H_
