#include "io/file_system.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace ftrl {
namespace {

absl::Status Checked(int result) {
  return result == 0 ? absl::OkStatus() : SystemError();
}

class PosixFile : public WritableFile {
 public:
  explicit PosixFile(int descriptor) : descriptor_(descriptor) {}
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;
  ~PosixFile() override { close(descriptor_); }

  absl::Status Append(absl::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
      if (written < 0 && errno == EINTR) continue;
      if (written < 0) return SystemError();
      bytes.remove_prefix(written);
      unflushed_ += written;
    }
    // Starting the disk early overlaps it with our work and shortens Sync.
    constexpr size_t kFlushBytes = size_t{4} << 20;
    if (unflushed_ >= kFlushBytes) {
      sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
      unflushed_ = 0;
    }
    return absl::OkStatus();
  }

  absl::Status Truncate(uint64_t size) override {
    return Checked(ftruncate(descriptor_, static_cast<off_t>(size)));
  }

  absl::Status Sync() override {
    // EINVAL: a pipe, a device or a folder that has nothing to sync.
    if (fsync(descriptor_) == 0 || errno == EINVAL) return absl::OkStatus();
    return SystemError();
  }

 private:
  int descriptor_;
  size_t unflushed_ = 0;
};

class PosixFileSystem : public FileSystem {
 public:
  absl::StatusOr<std::unique_ptr<WritableFile>> Open(
      const std::string& path) override {
    while (true) {
      const int descriptor =
          open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
      if (descriptor < 0) return SystemError();
      auto file = std::make_unique<PosixFile>(descriptor);
      struct stat opened = {};
      if (fstat(descriptor, &opened) != 0) return SystemError();
      if (!S_ISREG(opened.st_mode)) return file;
      if (flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK) return SystemError();
        return absl::AbortedError("another run is writing it");
      }
      // The last holder may have renamed or removed it before we got the lock.
      struct stat named = {};
      if (stat(path.c_str(), &named) == 0 && named.st_ino == opened.st_ino) {
        return file;
      }
    }
  }

  absl::Status Rename(const std::string& from, const std::string& to) override {
    return Checked(std::rename(from.c_str(), to.c_str()));
  }

  absl::Status Remove(const std::string& path) override {
    if (unlink(path.c_str()) == 0 || errno == ENOENT) return absl::OkStatus();
    return SystemError();
  }

  absl::Status SyncFolder(const std::string& folder) override {
    const int descriptor = open(folder.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return SystemError();
    return PosixFile(descriptor).Sync();
  }
};

}  // namespace

FileSystem& Disk() {
  static auto* const disk = new PosixFileSystem;
  return *disk;
}

std::unique_ptr<WritableFile> StandardOutput() {
  return std::make_unique<PosixFile>(dup(STDOUT_FILENO));
}

absl::Status SystemError() {
  const int code = errno;
  return {code == ENOENT ? absl::StatusCode::kNotFound
                         : absl::StatusCode::kUnavailable,
          std::generic_category().message(code)};
}

}  // namespace ftrl
