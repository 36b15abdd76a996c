#include "io/files/input_path.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <utility>

#include "absl/strings/match.h"
#include "io/base/bytes.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/file_system.h"
#include "io/files/input_file.h"

namespace ftrl {
namespace {

namespace fs = std::filesystem;

int64_t ModifiedTime(const struct stat& info) {
  return info.st_mtim.tv_sec * int64_t{1000000000} + info.st_mtim.tv_nsec;
}

// Returns a checksum of the bytes just before `end`, or 0 if the read fails.
uint64_t TailChecksum(const InputFile& file, uint64_t end) {
  constexpr uint64_t kTailBytes = 4096;
  const uint64_t count = std::min(end, kTailBytes);
  Buffer<char> bytes;
  return file.ReadAt(end - count, count, bytes).ok() ? Checksum(View(bytes))
                                                     : 0;
}

absl::StatusOr<InputPath> DescribeInput(const std::string& path,
                                        const struct stat& info) {
  InputPath input = {path, std::nullopt};
  if (!S_ISREG(info.st_mode)) return input;
  const auto size = static_cast<uint64_t>(info.st_size);
  input.stamp = {info.st_dev, info.st_ino, size, ModifiedTime(info), 0};
  const auto file = InputFile::Open(path);
  if (file.ok()) input.stamp->tail_checksum = TailChecksum(**file, size);
  if (path == "-") return input;
  Buffer<char> magic;
  FTRL_RETURN_IF_ERROR(WithContext(
      "cannot read " + input.Name(),
      file.ok() ? (*file)->ReadAt(0, kFileMagicBytes, magic) : file.status()));
  input.size = size;
  input.magic = std::string(View(magic));
  return input;
}

}  // namespace

// A cycle of symbolic links ends with the system's "too many levels" error.
// NOLINTNEXTLINE(misc-no-recursion): bounded by the depth of the folders.
absl::Status VisitFiles(
    const std::string& path,
    absl::FunctionRef<absl::Status(const std::string&, const struct stat&)>
        visit) {
  const std::string where = absl::StrCat("cannot read ", Printable(path));
  struct stat info = {};
  if (stat(path.c_str(), &info) != 0) return WithContext(where, SystemError());
  if (!S_ISDIR(info.st_mode)) return visit(path, info);
  std::vector<std::string> children;
  std::error_code error;
  for (fs::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    std::string name = entry->path().filename();
    if (!IsHiddenName(name)) children.push_back(std::move(name));
  }
  if (error) return WithContext(where, absl::UnavailableError(error.message()));
  std::sort(children.begin(), children.end(), NaturalLess);
  for (const std::string& child : children) {
    FTRL_RETURN_IF_ERROR(VisitFiles(fs::path(path) / child, visit));
  }
  return absl::OkStatus();
}

bool IsHiddenName(absl::string_view name) {
  return absl::StartsWith(name, ".") ||
         (absl::StartsWith(name, "_") && !absl::StrContains(name, '=')) ||
         absl::EndsWith(name, "._COPYING_");
}

std::string InputPath::Name() const {
  return path == "-" ? "standard input" : Printable(path);
}

absl::StatusOr<std::vector<InputPath>> ListInputs(
    const std::vector<std::string>& paths) {
  if (paths.empty()) return UsageError("no input file was named");
  if (std::count(paths.begin(), paths.end(), "-") > 1) {
    return UsageError("standard input (-) can be read only once");
  }
  std::vector<InputPath> inputs;
  const auto add = [&](const std::string& path,
                       const struct stat& info) -> absl::Status {
    FTRL_ASSIGN_OR_RETURN(inputs.emplace_back(), DescribeInput(path, info));
    return absl::OkStatus();
  };
  for (const std::string& path : paths) {
    const size_t before = inputs.size();
    if (path == "-") {
      struct stat info = {};
      if (fstat(STDIN_FILENO, &info) != 0)
        return WithContext("cannot read standard input", SystemError());
      FTRL_RETURN_IF_ERROR(add(path, info));
    } else {
      FTRL_RETURN_IF_ERROR(VisitFiles(path, add));
    }
    for (size_t i = before; i < inputs.size(); ++i)
      inputs[i].from_folder = inputs[i].path != path;
    if (inputs.size() == before) {
      return DataError(
          "the folder ", Printable(path),
          " holds no files (names that start with _ or . are left out)");
    }
  }
  return inputs;
}

absl::Status CheckRereadable(const std::vector<InputPath>& inputs,
                             absl::string_view who) {
  for (const InputPath& input : inputs) {
    if (!input.size)
      return UsageError(
          who, " needs regular files, but ", input.Name(),
          " can be read only once. Save the rows to a file first");
  }
  return absl::OkStatus();
}

absl::StatusOr<FileChange> CheckUnchanged(const InputPath& input,
                                          bool read_whole) {
  if (!input.stamp) return FileChange::kNone;
  const FileStamp& stamp = *input.stamp;
  struct stat info = {};
  // Standard input may be a regular file too.
  if (stat(input.path == "-" ? "/dev/stdin" : input.path.c_str(), &info) != 0) {
    // An open file can still be read to its end after it is removed.
    if (errno == ENOENT) return FileChange::kNone;
    return SystemError();
  }
  const bool renamed = info.st_ino != stamp.inode;
  if (renamed && read_whole) return FileChange::kNone;
  const auto size = static_cast<uint64_t>(info.st_size);
  if (size < stamp.size) {
    return DataError("it has shrunk during the run, from ",
                     WithCommas(stamp.size), " to ", Counted(size, "byte"));
  }
  const FileChange change = size > stamp.size ? FileChange::kGrown
                            : ModifiedTime(info) != stamp.modified
                                ? FileChange::kTouched
                                : FileChange::kNone;
  // Some network file systems give an unchanged file a new inode number, so a
  // new number alone is not an error.
  if (change == FileChange::kNone && !renamed) return change;
  const auto file = InputFile::Open(input.path);
  if (!file.ok() || TailChecksum(**file, stamp.size) != stamp.tail_checksum)
    return DataError("it has been rewritten or replaced during the run");
  return change;
}

}  // namespace ftrl
