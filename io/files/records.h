// Reads and writes the framing that models, checkpoints, exports and packed
// files share: a magic string, a format version, and checksummed records, the
// last of which is a footer. docs/file-formats.md specifies the bytes.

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
  uint32_t version;         // The version written, and the newest one read.
  absl::string_view name;
};

inline constexpr FileType kModelFile = {"\211FTRLMDL", 4, "model"};
inline constexpr FileType kExportFile = {"\211FTRLEXP", 4, "export"};
inline constexpr FileType kPackedFile = {"\211FTRLPAK", 4, "packed file"};

// The size of the magic and version at the start of a file.
inline constexpr size_t kPreambleBytes = 12;
inline constexpr size_t kMaxRecordBytes = size_t{1} << 30;

// The prefixes by which ftrl recognizes its text exports and HTML reports.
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
  kPairs = 8,  // Only files of versions 1 to 3 have it.
  kVectors = 9,
  kFieldVectors = 10,
  kHistory = 11,
};

// The header that precedes each record's payload, in its on-disk layout.
struct RecordHeader {
  RecordKind kind;
  uint32_t size;
  // The header's own position in the file, which reveals a lost, repeated or
  // moved record.
  uint64_t offset;
  uint64_t checksum;
};
static_assert(sizeof(RecordHeader) == 24);

// Writes records to a sink. The first Write also writes the magic and version.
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

// Returns an error if `version` is 0 or is newer than this release can read.
absl::Status CheckVersion(const FileType& type, uint32_t version);

// Checks and consumes the magic and version, and returns the version. `window`
// must hold them already, unless the file is too short.
absl::StatusOr<uint32_t> TakePreamble(const FileType& type, ByteWindow& window);

// Parses the record header at the start of `bytes`, which were read from
// `offset` in the file.
absl::StatusOr<RecordHeader> ParseRecordHeader(absl::string_view bytes,
                                               uint64_t offset);

// Returns an error if `payload` is truncated or fails the header's checksum.
absl::Status CheckPayload(const RecordHeader& header,
                          absl::string_view payload);

// Reads until `window` starts with a complete record, and sets `size` to its
// size, including the header. Returns kIdle if it must be called again. It
// never returns kEnd, since a file that ends before its footer is an error.
absl::StatusOr<Flow> FillRecord(ByteWindow& window, size_t& size);

// Skips the record at the start of `window`, by seeking if possible.
absl::Status SkipRecord(ByteWindow& window, const RecordHeader& header);

// Reads the records of a file in order, blocking until each has arrived.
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

  // Checks the magic and version, and parses the first record into `header`.
  // Call it before any other method.
  absl::Status ReadHeader(const FileType& type,
                          google::protobuf::Message& header);
  // Returns the file's format version.
  uint32_t version() const { return version_; }
  // Reads the next record. It does not verify the checksum, so that the caller
  // can run Record::Check on another thread.
  absl::Status Next(Record& record);
  // Copies the next record's header and at most `payload_bytes` of its payload
  // into `start`, without consuming the record.
  absl::Status Peek(size_t payload_bytes, Record& start);
  // Skips the record that Peek returned.
  absl::Status Skip(const Record& start) {
    return SkipRecord(window_, start.header());
  }
  // Returns an error if any bytes remain. Call it after reading the footer.
  absl::Status CheckEnd();

 private:
  ByteWindow& window_;
  uint32_t version_ = 0;
};

// Parses `payload`, and fails if it has unknown fields. Those come from a newer
// release, and ignoring a setting would silently give wrong results.
absl::Status ParseStrictly(absl::string_view payload,
                           google::protobuf::Message& message);

// These return the errors for a truncated file, a damaged file, and a file that
// needs a newer release.
absl::Status CutShortError();
absl::Status DamagedError(absl::string_view detail);
absl::Status NewerReleaseError();

}  // namespace ftrl

#endif  // FTRL_IO_FILES_RECORDS_H_
