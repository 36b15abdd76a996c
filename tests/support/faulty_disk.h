// A file system for tests that simulates failed calls and power loss.

#ifndef FTRL_TESTS_SUPPORT_FAULTY_DISK_H_
#define FTRL_TESTS_SUPPORT_FAULTY_DISK_H_

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "io/files/file_system.h"

namespace ftrl {

// Writes through to the real disk, and tracks what has been synced.
class FaultyDisk : public FileSystem {
 public:
  // Makes call number `failing_call` fail, counting from 1. If `stays_down` is
  // set, all later calls fail too.
  explicit FaultyDisk(int failing_call = 0, bool stays_down = false)
      : failing_call_(failing_call), stays_down_(stays_down) {}

  absl::StatusOr<std::unique_ptr<WritableFile>> Open(
      const std::string& path) override;
  absl::Status Rename(const std::string& from, const std::string& to) override;
  absl::Status Remove(const std::string& path) override;
  absl::Status SyncFolder(const std::string& folder) override;

  // Truncates each file to its size at its last sync. If `undo_renames` is set,
  // also undoes each rename that was not followed by a folder sync.
  void LosePower(bool undo_renames);

  int calls() const { return calls_; }
  // Returns the name of the call that failed, or an empty string if none did.
  const std::string& failed() const { return failed_; }

  std::function<void()> after_folder_sync;
  bool has_locks = true;

 private:
  class File;

  absl::Status Count(const char* call);

  const int failing_call_;
  const bool stays_down_;
  int calls_ = 0;
  std::string failed_;
  std::map<std::string, uint64_t> synced_sizes_;
  // The previous contents of each path that a rename replaced.
  std::map<std::string, std::optional<std::string>> replaced_;
};

}  // namespace ftrl

#endif  // FTRL_TESTS_SUPPORT_FAULTY_DISK_H_
