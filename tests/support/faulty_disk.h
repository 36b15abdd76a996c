// A disk that fails one call, or loses power.

#ifndef FTRL_TESTS_SUPPORT_FAULTY_DISK_H_
#define FTRL_TESTS_SUPPORT_FAULTY_DISK_H_

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "io/files/file_system.h"

namespace ftrl {

// It writes through to the real disk, and tracks what has been synced.
class FaultyDisk : public FileSystem {
 public:
  // Call `failing_call`, from 1, fails. With `stays_down`, so do all later
  // ones.
  explicit FaultyDisk(int failing_call = 0, bool stays_down = false)
      : failing_call_(failing_call), stays_down_(stays_down) {}

  absl::StatusOr<std::unique_ptr<WritableFile>> Open(
      const std::string& path) override;
  absl::Status Rename(const std::string& from, const std::string& to) override;
  absl::Status Remove(const std::string& path) override;
  absl::Status SyncFolder(const std::string& folder) override;

  // Cuts each file back to its last sync. With `undo_renames`, a rename that no
  // folder sync followed is lost too.
  void LosePower(bool undo_renames);

  int calls() const { return calls_; }
  // What the failing call was; empty if it was never made.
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
  // What each renamed-over path held before.
  std::map<std::string, std::optional<std::string>> replaced_;
};

}  // namespace ftrl

#endif  // FTRL_TESTS_SUPPORT_FAULTY_DISK_H_
