// The interface through which all files are written, so that tests can fail any
// call and drop unsynced data. It also has helpers for file descriptors and for
// the paths that refer to them.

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

// A destination that bytes can be appended to.
class ByteSink {
 public:
  virtual ~ByteSink() = default;
  virtual absl::Status Append(absl::string_view bytes) = 0;
};

// A file that is open for writing. Append does not buffer. The destructor
// closes the file, but only a successful Sync guarantees that the data is on
// disk. Error messages do not include the path.
class WritableFile : public ByteSink {
 public:
  virtual absl::Status Truncate(uint64_t size) = 0;
  virtual absl::Status Sync() = 0;

  // Returns false if the file system does not support locks.
  virtual bool locked() const { return true; }

  // Copies the owner and permissions of the file at `path`, if it exists, as
  // far as the system allows. The mode bits `extra` are added.
  virtual void CopyAccess(const std::string& /*path*/, int /*extra*/) {}
};

class FileSystem {
 public:
  virtual ~FileSystem() = default;

  // Opens `path` for appending, creating it if necessary. A regular file stays
  // locked until it is closed. Returns kAborted if it is already locked.
  virtual absl::StatusOr<std::unique_ptr<WritableFile>> Open(
      const std::string& path) = 0;
  virtual absl::Status Rename(const std::string& from,
                              const std::string& to) = 0;
  // Removes a file. Succeeds if the file does not exist.
  virtual absl::Status Remove(const std::string& path) = 0;
  virtual absl::Status SyncFolder(const std::string& folder) = 0;
};

// Returns the real file system, which is stateless and thread-safe.
FileSystem& Disk();

// Returns a file that writes to a duplicate of `descriptor`, so the original
// stays open.
absl::StatusOr<std::unique_ptr<WritableFile>> WriteToDescriptor(int descriptor);

// Returns an error with the system's message for the current `errno`.
absl::Status SystemError();

// These work like open() and dup(), but set close-on-exec and never return 0, 1
// or 2. Otherwise, if a standard stream were closed, printed text would end up
// in the file.
int OpenDescriptor(const std::string& path, int flags);
int DuplicateDescriptor(int descriptor);

// Returns the absolute path that a write to `path` would reach, even if no file
// exists there yet. It does not follow the links in /proc/PID/fd.
std::filesystem::path FollowLinks(const std::string& path);

// Returns the descriptor of this process that the output `path` refers to, if
// any. For example, `-`, /dev/stdout, /dev/fd/1 and /proc/self/fd/1 all give 1.
std::optional<int> OutputDescriptor(const std::string& path);

}  // namespace ftrl

#endif  // FTRL_IO_FILES_FILE_SYSTEM_H_
