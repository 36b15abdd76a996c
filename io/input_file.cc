#include "io/input_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "absl/memory/memory.h"
#include "io/file_system.h"
#include "io/status_macros.h"
#include "io/text.h"

namespace ftrl {
namespace {

namespace fs = std::filesystem;

// A link that leads back up ends in the system's "too many levels" error.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the folders.
absl::Status AddInputs(const std::string& path, std::vector<InputPath>& out) {
  const std::string where = absl::StrCat("cannot read ", Printable(path));
  struct stat info = {};
  if (stat(path.c_str(), &info) != 0) return Located(where, SystemError());
  if (!S_ISDIR(info.st_mode)) {
    out.push_back({path, std::nullopt});
    if (S_ISREG(info.st_mode)) out.back().size = info.st_size;
    return absl::OkStatus();
  }
  std::vector<std::string> children;
  std::error_code error;
  for (fs::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    const char first = entry->path().filename().string()[0];
    if (first != '_' && first != '.') children.push_back(entry->path());
  }
  if (error) return Located(where, absl::UnavailableError(error.message()));
  std::sort(children.begin(), children.end(), NaturalLess);
  for (const std::string& child : children) {
    FTRL_RETURN_IF_ERROR(AddInputs(child, out));
  }
  return absl::OkStatus();
}

}  // namespace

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
  for (const std::string& path : paths) {
    const size_t before = inputs.size();
    if (path == "-") {
      inputs.push_back({path, std::nullopt});
    } else {
      FTRL_RETURN_IF_ERROR(AddInputs(path, inputs));
    }
    if (inputs.size() == before) {
      return DataError("the folder ", Printable(path),
                       " holds no files (names that start with _ or . are "
                       "left out)");
    }
  }
  return inputs;
}

absl::Status CheckRereadable(const std::vector<InputPath>& inputs,
                             absl::string_view who) {
  for (const InputPath& input : inputs) {
    if (!input.size)
      return UsageError(who, " needs files: ", input.Name(),
                        " can be read only once");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<InputFile>> InputFile::Open(
    const std::string& path) {
  // O_NONBLOCK: opening a named pipe would wait for its writer.
  const int descriptor =
      path == "-" ? dup(STDIN_FILENO)
                  : open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return SystemError();
  auto file = absl::WrapUnique(new InputFile(descriptor));
  struct stat info = {};
  if (fstat(descriptor, &info) != 0) return SystemError();
  if (S_ISREG(info.st_mode) && path != "-") file->size_ = info.st_size;
  // A larger pipe means fewer switches between its writer and us.
  if (S_ISFIFO(info.st_mode)) fcntl(descriptor, F_SETPIPE_SZ, 1 << 20);
  return file;
}

InputFile::~InputFile() { close(descriptor_); }

absl::StatusOr<Flow> InputFile::Read(size_t most, Buffer<char>& out) {
  if (offset_ >= end_) return Flow::kEnd;
  most = std::min<uint64_t>(most, end_ - offset_);
  if (!size_) {
    pollfd readable = {.fd = descriptor_, .events = POLLIN, .revents = 0};
    const int ready = poll(&readable, 1, kLongestWait.count());
    if (ready < 0 && errno != EINTR) return SystemError();
    if (ready <= 0) return Flow::kIdle;
  }
  const ssize_t count = read(descriptor_, out.Room(most), most);
  if (count < 0 && (errno == EINTR || errno == EAGAIN)) return Flow::kIdle;
  if (count < 0) return SystemError();
  out.Resize(out.size() + count);
  offset_ += count;
  return count == 0 ? Flow::kEnd : Flow::kData;
}

bool InputFile::Seek(uint64_t offset) {
  if (!size_ || lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET) < 0) {
    return false;
  }
  offset_ = offset;
  return true;
}

absl::Status InputFile::ReadAt(uint64_t offset, size_t count,
                               Buffer<char>& out) const {
  out.Clear();
  while (out.size() < count) {
    const size_t wanted = count - out.size();
    const ssize_t got = pread(descriptor_, out.Room(wanted), wanted,
                              static_cast<off_t>(offset + out.size()));
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) return SystemError();
    if (got == 0) break;
    out.Resize(out.size() + got);
  }
  return absl::OkStatus();
}

}  // namespace ftrl
