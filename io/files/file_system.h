// The one interface through which anything is written to disk, so that tests
// can fail each call and drop what was never synced.

#ifndef FTRL_IO_FILES_FILE_SYSTEM_H_
#define FTRL_IO_FILES_FILE_SYSTEM_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace ftrl {

// Anything that bytes can be appended to.
class ByteSink {
 public:
  virtual ~ByteSink() = default;
  virtual absl::Status Append(absl::string_view bytes) = 0;
};

// An open file. Append does not buffer. Destruction closes it, and only Sync
// proves that the bytes arrived. Errors give the cause without the path.
class WritableFile : public ByteSink {
 public:
  virtual absl::Status Truncate(uint64_t size) = 0;
  virtual absl::Status Sync() = 0;

  // False on a file system that has no locks.
  virtual bool locked() const { return true; }

  // Takes the owner and permissions of the file at `path`, if there is one, as
  // far as the system allows. It adds the mode bits `extra`.
  virtual void CopyAccess(const std::string& /*path*/, int /*extra*/) {}
};

class FileSystem {
 public:
  virtual ~FileSystem() = default;

  // Opens `path` for appending, creating it if need be. A regular file stays
  // locked until it is closed; kAborted means that someone else holds it.
  virtual absl::StatusOr<std::unique_ptr<WritableFile>> Open(
      const std::string& path) = 0;
  virtual absl::Status Rename(const std::string& from,
                              const std::string& to) = 0;
  // A file that is not there is no error.
  virtual absl::Status Remove(const std::string& path) = 0;
  virtual absl::Status SyncFolder(const std::string& folder) = 0;
};

// The operating system's. It holds no state.
FileSystem& Disk();

// Writes to a descriptor that the process has open, and leaves it open.
absl::StatusOr<std::unique_ptr<WritableFile>> WriteToDescriptor(int descriptor);

// An error that holds the system's text for `errno`.
absl::Status SystemError();

// As open and dup, but never giving 0, 1 or 2: if one of those is closed, what
// is printed would land in the file. Both close on exec.
int OpenDescriptor(const std::string& path, int flags);
int DuplicateDescriptor(int descriptor);

// The absolute path that writing to `path` reaches, even if nothing is there
// yet. It stops at a link that stands for a process's descriptor.
std::filesystem::path FollowLinks(const std::string& path);

// The descriptor of this process that an output's path stands for: 1 for `-`,
// /dev/stdout, /dev/fd/1 or /proc/self/fd/1.
std::optional<int> OutputDescriptor(const std::string& path);

}  // namespace ftrl

#endif  // FTRL_IO_FILES_FILE_SYSTEM_H_
