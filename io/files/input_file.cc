#include "io/files/input_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "absl/memory/memory.h"
#include "io/base/status_macros.h"
#include "io/files/file_system.h"

namespace ftrl {

absl::StatusOr<std::unique_ptr<InputFile>> InputFile::Open(
    const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for its writer.
  const int descriptor = path == "-"
                             ? DuplicateDescriptor(STDIN_FILENO)
                             : OpenDescriptor(path, O_RDONLY | O_NONBLOCK);
  if (descriptor < 0) return SystemError();
  auto file = absl::WrapUnique(new InputFile(descriptor));
  struct stat info = {};
  if (fstat(descriptor, &info) != 0) return SystemError();
  if (S_ISREG(info.st_mode) && path != "-") file->size_ = info.st_size;
  if (!S_ISREG(info.st_mode)) file->origin_ = Origin::kPipe;
  // A larger pipe buffer means fewer context switches with the writer.
  if (S_ISFIFO(info.st_mode)) fcntl(descriptor, F_SETPIPE_SZ, 1 << 20);
  return file;
}

InputFile::~InputFile() { close(descriptor_); }

absl::StatusOr<Flow> InputFile::Read(size_t max_bytes, Buffer<char>& out) {
  if (offset_ >= end_) return Flow::kEnd;
  max_bytes = std::min<uint64_t>(max_bytes, end_ - offset_);
  if (origin_ == Origin::kPipe) {
    // A writer that pauses may be waiting for predictions for the rows that it
    // has sent, so we report the first pause almost immediately.
    constexpr std::chrono::microseconds kPause(100);
    const std::chrono::nanoseconds wait =
        std::exchange(flowing_, false) ? kPause : kMaxWait;
    const timespec timeout = {.tv_sec = 0, .tv_nsec = wait.count()};
    pollfd readable = {.fd = descriptor_, .events = POLLIN, .revents = 0};
    const int ready = ppoll(&readable, 1, &timeout, nullptr);
    if (ready < 0 && errno != EINTR) return SystemError();
    if (ready <= 0) return Flow::kIdle;
  }
  const ssize_t count = read(descriptor_, out.Room(max_bytes), max_bytes);
  if (count < 0 && (errno == EINTR || errno == EAGAIN)) return Flow::kIdle;
  if (count < 0) return SystemError();
  out.Keep(count);
  offset_ += count;
  flowing_ = true;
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
    out.Keep(got);
  }
  return absl::OkStatus();
}

}  // namespace ftrl
