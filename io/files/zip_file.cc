// Implements ReadZipFile, which decompress.h declares, using libzip.

#include <zip.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "io/base/bytes.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/decompress.h"
#include "io/files/file_system.h"
#include "io/files/input_file.h"

namespace ftrl {
namespace {

absl::Status DamagedZip() {
  return DataError("the zip file is damaged or cut short");
}

bool IsDataFile(absl::string_view name) {
  const absl::string_view base = name.substr(name.rfind('/') + 1);
  return !base.empty() && base[0] != '.';
}

// Rejects concatenated archives, of which zip libraries silently read only one.
// In a single archive, the end record gives the true offset of what precedes
// it: the central directory, or the zip64 end record.
absl::Status CheckOneArchive(const std::string& path) {
  constexpr size_t kEndBytes = 22;
  constexpr size_t kLocatorBytes = 20;
  constexpr size_t kTailBytes = size_t{1} << 17;  // Above the longest comment.
  FTRL_ASSIGN_OR_RETURN(const auto file, InputFile::Open(path));
  const uint64_t size = file->size().value_or(0);
  const uint64_t start = size - std::min<uint64_t>(size, kTailBytes);
  Buffer<char> bytes;
  FTRL_RETURN_IF_ERROR(file->ReadAt(start, kTailBytes, bytes));
  const absl::string_view tail = View(bytes);
  const size_t end = tail.rfind("PK\5\6", tail.size() - kEndBytes);
  if (tail.size() < kEndBytes || end == absl::string_view::npos)
    return DamagedZip();

  bool in_place = uint64_t{LoadBytes<uint32_t>(&tail[end + 12])} +
                      LoadBytes<uint32_t>(&tail[end + 16]) ==
                  start + end;
  if (end >= kLocatorBytes &&
      absl::StartsWith(tail.substr(end - kLocatorBytes), "PK\6\7")) {
    const size_t locator = end - kLocatorBytes;
    in_place = LoadBytes<uint64_t>(&tail[locator + 8]) ==
               start + tail.rfind("PK\6\6", locator);
  }
  const size_t after_comment =
      end + kEndBytes + LoadBytes<uint16_t>(&tail[end + 20]);
  if (in_place &&
      tail.find_first_not_of('\0', after_comment) == absl::string_view::npos)
    return absl::OkStatus();
  return DataError(
      "the zip file is damaged, or was joined with another file. Give each zip "
      "file as a separate input");
}

class ZipSource final : public ByteSource {
 public:
  explicit ZipSource(const std::string& path) {
    if (const absl::Status opened = OpenOnlyFile(path); !opened.ok())
      state_ = opened;
  }

  absl::StatusOr<Flow> Read(size_t max_bytes, Buffer<char>& out) override {
    if (!state_.ok() || *state_ == Flow::kEnd) return state_;
    // The library checks the CRC when it reaches the end.
    const zip_int64_t count =
        zip_fread(file_.get(), out.Room(max_bytes), max_bytes);
    if (count > 0) {
      out.Keep(count);
      bytes_read_ += count;
    } else if (count == 0 && bytes_read_ == entry_.size) {
      state_ = Flow::kEnd;
    } else {
      state_ = DamagedZip();
    }
    return state_;
  }

  Origin origin() const override { return Origin::kCompressed; }
  // This is only an estimate, which is good enough to show progress.
  uint64_t file_offset() const override {
    const double share =
        static_cast<double>(std::min(bytes_read_, entry_.size)) /
        std::max(static_cast<double>(entry_.size), 1.0);
    return static_cast<uint64_t>(share * static_cast<double>(std::min<uint64_t>(
                                             entry_.comp_size, INT64_MAX)));
  }

 private:
  absl::Status OpenOnlyFile(const std::string& path) {
    FTRL_RETURN_IF_ERROR(CheckOneArchive(path));
    int error = ZIP_ER_OK;
    archive_.reset(zip_open(path.c_str(), ZIP_RDONLY, &error));
    if (error == ZIP_ER_MEMORY) throw std::bad_alloc();
    if (!archive_) return error == ZIP_ER_OPEN ? SystemError() : DamagedZip();

    std::vector<std::string> names;
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
      zip_stat_t entry = {};
      if (zip_stat_index(archive_.get(), i, 0, &entry) != 0)
        return DamagedZip();
      if (!IsDataFile(entry.name)) continue;
      names.emplace_back(entry.name);
      entry_ = entry;
    }
    if (absl::c_linear_search(names, "[Content_Types].xml") ||
        absl::c_linear_search(names, "mimetype"))
      return DataError("this is a spreadsheet. Save it as CSV");
    if (names.size() != 1) {
      return DataError(
          "the zip file holds ", Counted(names.size(), "file"), " (",
          ShortList(names),
          "), but only a zip file with one can be read. Unzip it first");
    }
    const bool encrypted = entry_.encryption_method != ZIP_EM_NONE;
    if (encrypted ||
        zip_compression_method_supported(entry_.comp_method, 0) == 0) {
      return DataError("the zip file is ",
                       encrypted ? "encrypted" : "not compressed with deflate",
                       ". Read it with: unzip -p FILE | ftrl ... -");
    }
    file_.reset(zip_fopen_index(archive_.get(), entry_.index, 0));
    return file_ ? absl::OkStatus() : DamagedZip();
  }

  std::unique_ptr<zip_t, decltype(&zip_discard)> archive_{nullptr, zip_discard};
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file_{nullptr, zip_fclose};
  zip_stat_t entry_ = {};
  absl::StatusOr<Flow> state_ = Flow::kData;
  uint64_t bytes_read_ = 0;
};

}  // namespace

std::unique_ptr<ByteSource> ReadZipFile(const std::string& path) {
  return std::make_unique<ZipSource>(path);
}

}  // namespace ftrl
