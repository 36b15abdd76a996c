#include "io/files/file_system.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "absl/strings/numbers.h"
#include "io/base/globs.h"
#include "io/base/status_macros.h"

namespace ftrl {
namespace {

namespace fs = std::filesystem;

// If the file name in `path` is a number, as a descriptor's is, sets `number`
// and returns the folder with its links resolved. Otherwise returns "".
std::string DescriptorFolder(const fs::path& path, int& number) {
  std::error_code error;
  if (!absl::SimpleAtoi(path.filename().string(), &number)) return "";
  return fs::weakly_canonical(path.parent_path(), error);
}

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
      if (written < 0 && errno == EAGAIN) {
        // Whoever gave us the descriptor made it non-blocking.
        pollfd writable = {.fd = descriptor_, .events = POLLOUT, .revents = 0};
        poll(&writable, 1, -1);
        continue;
      }
      if (written < 0) return SystemError();
      bytes.remove_prefix(written);
      unflushed_ += written;
    }
    // Starting write-back early overlaps it with our work and shortens Sync.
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
    // EINVAL means that this pipe, device or folder cannot be synced.
    if (fsync(descriptor_) == 0 || errno == EINVAL) return absl::OkStatus();
    return SystemError();
  }

  bool locked() const override { return locked_; }

  // Fails only if someone else holds the lock.
  absl::Status Lock() {
    locked_ = flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
    if (locked_ || errno != EWOULDBLOCK) return absl::OkStatus();
    return absl::AbortedError("another run is writing it");
  }

  void CopyAccess(const std::string& path, int extra) override {
    struct stat old = {};
    if (stat(path.c_str(), &old) != 0) return;
    mode_t mode = (old.st_mode & 0777) | extra;
    if (fchown(descriptor_, old.st_uid, old.st_gid) != 0 &&
        fchown(descriptor_, -1, old.st_gid) != 0) {
      // The group could not be kept, so the new group gets only the permissions
      // that other users had.
      mode = (mode & ~S_IRWXG) | (mode & S_IRWXO) << 3;
    }
    constexpr const char* kAcl = "system.posix_acl_access";
    std::string acl(XATTR_SIZE_MAX, '\0');
    const ssize_t size = getxattr(path.c_str(), kAcl, acl.data(), acl.size());
    size > 0 ? fsetxattr(descriptor_, kAcl, acl.data(), size, 0)
             : fremovexattr(descriptor_, kAcl);
    fchmod(descriptor_, mode);
  }

 private:
  int descriptor_;
  bool locked_ = false;
  size_t unflushed_ = 0;
};

class PosixFileSystem : public FileSystem {
 public:
  absl::StatusOr<std::unique_ptr<WritableFile>> Open(
      const std::string& path) override {
    while (true) {
      const int descriptor =
          OpenDescriptor(path, O_WRONLY | O_CREAT | O_APPEND);
      if (descriptor < 0) return SystemError();
      auto file = std::make_unique<PosixFile>(descriptor);
      struct stat opened = {};
      if (fstat(descriptor, &opened) != 0) return SystemError();
      if (!S_ISREG(opened.st_mode)) return file;
      FTRL_RETURN_IF_ERROR(file->Lock());
      if (!file->locked()) return file;
      // The previous holder may have renamed or removed the file before we got
      // the lock. In that case, open it again.
      struct stat named = {};
      const bool found = stat(path.c_str(), &named) == 0;
      if (found && named.st_ino == opened.st_ino) return file;
      if (!found && errno != ENOENT) return SystemError();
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
    const int descriptor = OpenDescriptor(folder, O_RDONLY);
    // A folder that may be written but not listed cannot be synced.
    if (descriptor < 0 && errno == EACCES) return absl::OkStatus();
    if (descriptor < 0) return SystemError();
    return PosixFile(descriptor).Sync();
  }
};

}  // namespace

FileSystem& Disk() {
  static auto* const disk = new PosixFileSystem;
  return *disk;
}

absl::StatusOr<std::unique_ptr<WritableFile>> WriteToDescriptor(
    int descriptor) {
  const int own = DuplicateDescriptor(descriptor);
  if (own < 0) return SystemError();
  auto file = std::make_unique<PosixFile>(own);
  if ((fcntl(own, F_GETFL) & O_ACCMODE) != O_RDONLY) return file;
  return absl::UnavailableError("it is not open for writing");
}

absl::Status SystemError() {
  const int code = errno;
  return {code == ENOENT ? absl::StatusCode::kNotFound
                         : absl::StatusCode::kUnavailable,
          std::generic_category().message(code)};
}

int OpenDescriptor(const std::string& path, int flags) {
  const int opened = open(path.c_str(), flags | O_CLOEXEC, 0666);
  if (opened < 0 || opened > STDERR_FILENO) return opened;
  const int moved = DuplicateDescriptor(opened);
  close(opened);
  return moved;
}

int DuplicateDescriptor(int descriptor) {
  return fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

fs::path FollowLinks(const std::string& path) {
  constexpr int kMaxLinks = 40;  // The same limit as Linux has.
  std::error_code error;
  fs::path reached = fs::current_path(error) / path;
  for (int links = 0; links < kMaxLinks; ++links) {
    int number = 0;
    if (MatchesGlob("/proc/*/fd", DescriptorFolder(reached, number))) break;
    const fs::path target = fs::read_symlink(reached, error);
    if (error) break;
    reached = reached.parent_path() / target;
  }
  return reached;
}

std::optional<int> OutputDescriptor(const std::string& path) {
  if (path == "-") return STDOUT_FILENO;
  int number = 0;
  const std::string folder = DescriptorFolder(FollowLinks(path), number);
  if (folder.empty()) return std::nullopt;
  for (const char* own : {"/dev/fd", "/proc/self/fd", "/proc/thread-self/fd"}) {
    std::error_code error;
    if (folder == fs::weakly_canonical(own, error)) return number;
  }
  return std::nullopt;
}

}  // namespace ftrl
