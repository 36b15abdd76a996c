#include "io/files/zip_file.h"

#include <minizip/unzip.h>

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/match.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"

namespace ftrl {
namespace {

absl::Status DamagedZip() {
  return DataError("the zip file is damaged or cut short");
}

bool HoldsRows(absl::string_view name) {
  const absl::string_view base = name.substr(name.rfind('/') + 1);
  return !base.empty() && base[0] != '.';
}

class ZipSource final : public ByteSource {
 public:
  explicit ZipSource(const std::string& path)
      : zip_(unzOpen64(path.c_str()), unzClose) {
    if (const absl::Status opened = OpenOnlyFile(); !opened.ok())
      state_ = opened;
  }

  absl::StatusOr<Flow> Read(size_t most, Buffer<char>& out) override {
    if (!state_.ok() || *state_ == Flow::kEnd) return state_;
    const int count = unzReadCurrentFile(zip_.get(), out.Room(most),
                                         static_cast<unsigned>(most));
    if (count > 0) {
      out.Keep(count);
      offset_ = unzGetCurrentFileZStreamPos64(zip_.get());
    } else if (count == 0 && unzeof(zip_.get()) == 1 &&
               unzCloseCurrentFile(zip_.get()) == UNZ_OK) {
      state_ = Flow::kEnd;
    } else {
      state_ = DamagedZip();
    }
    return state_;
  }

  Origin origin() const override { return Origin::kCompressed; }
  uint64_t file_offset() const override { return offset_; }

 private:
  absl::Status OpenOnlyFile() {
    unzFile zip = zip_.get();
    if (zip == nullptr) return DamagedZip();
    std::vector<std::string> names;
    unz64_file_pos place = {};
    unz_file_info64 file = {};
    int result = unzGoToFirstFile(zip);
    for (; result == UNZ_OK; result = unzGoToNextFile(zip)) {
      std::array<char, 1024> name = {};
      unz_file_info64 entry = {};
      if (unzGetCurrentFileInfo64(zip, &entry, name.data(), name.size() - 1,
                                  nullptr, 0, nullptr, 0) != UNZ_OK)
        return DamagedZip();
      if (!HoldsRows(name.data())) continue;
      names.emplace_back(name.data());
      file = entry;
      unzGetFilePos64(zip, &place);
    }
    if (result != UNZ_END_OF_LIST_OF_FILE) return DamagedZip();
    if (std::count(names.begin(), names.end(), "[Content_Types].xml") +
            std::count(names.begin(), names.end(), "mimetype") >
        0)
      return DataError("this is a spreadsheet; save it as CSV");
    if (names.size() != 1) {
      return DataError("the zip file holds ", Counted(names.size(), "file"),
                       " (", ShortList(names),
                       "), and only one can be read; unzip it");
    }
    const bool encrypted = (file.flag & 1) != 0;
    if (encrypted || (file.compression_method != 0 &&
                      file.compression_method != Z_DEFLATED)) {
      return DataError("the zip file is ",
                       encrypted ? "encrypted" : "not packed with deflate",
                       "; read it with: unzip -p FILE | ftrl ... -");
    }
    return unzGoToFilePos64(zip, &place) == UNZ_OK &&
                   unzOpenCurrentFile(zip) == UNZ_OK
               ? absl::OkStatus()
               : DamagedZip();
  }

  std::unique_ptr<void, decltype(&unzClose)> zip_;
  absl::StatusOr<Flow> state_ = Flow::kData;
  uint64_t offset_ = 0;
};

}  // namespace

std::unique_ptr<ByteSource> ReadZipFile(const std::string& path) {
  return std::make_unique<ZipSource>(path);
}

}  // namespace ftrl
