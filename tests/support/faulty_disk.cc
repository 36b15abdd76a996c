#include "tests/support/faulty_disk.h"

#include <filesystem>
#include <utility>

#include "io/base/status_macros.h"
#include "tests/support/command_test.h"

namespace ftrl {

namespace fs = std::filesystem;

class FaultyDisk::File : public WritableFile {
 public:
  File(FaultyDisk& disk, std::string path, std::unique_ptr<WritableFile> real)
      : disk_(disk), path_(std::move(path)), real_(std::move(real)) {}

  absl::Status Append(absl::string_view bytes) override {
    // A failing append writes half of the bytes, as a full disk might.
    absl::Status status = disk_.Count("append");
    FTRL_RETURN_IF_ERROR(
        real_->Append(bytes.substr(0, bytes.size() / (status.ok() ? 1 : 2))));
    return status;
  }
  absl::Status Truncate(uint64_t size) override {
    FTRL_RETURN_IF_ERROR(disk_.Count("truncate"));
    disk_.synced_sizes_[path_] = size;
    return real_->Truncate(size);
  }
  absl::Status Sync() override {
    FTRL_RETURN_IF_ERROR(disk_.Count("sync"));
    disk_.synced_sizes_[path_] = fs::file_size(path_);
    return absl::OkStatus();
  }

  bool locked() const override { return disk_.has_locks; }

 private:
  FaultyDisk& disk_;
  std::string path_;
  std::unique_ptr<WritableFile> real_;
};

absl::Status FaultyDisk::Count(const char* call) {
  if (++calls_ == failing_call_) failed_ = call;
  if (calls_ == failing_call_ || (stays_down_ && !failed_.empty())) {
    return absl::UnavailableError("injected fault");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<WritableFile>> FaultyDisk::Open(
    const std::string& path) {
  FTRL_RETURN_IF_ERROR(Count("open"));
  FTRL_ASSIGN_OR_RETURN(auto real, Disk().Open(path));
  return std::make_unique<File>(*this, fs::absolute(path), std::move(real));
}

absl::Status FaultyDisk::Rename(const std::string& from,
                                const std::string& to) {
  FTRL_RETURN_IF_ERROR(Count("rename"));
  replaced_.try_emplace(
      to, fs::exists(to) ? std::optional(ReadFile(to)) : std::nullopt);
  synced_sizes_[to] = synced_sizes_[from];
  synced_sizes_.erase(from);
  return Disk().Rename(from, to);
}

absl::Status FaultyDisk::Remove(const std::string& path) {
  FTRL_RETURN_IF_ERROR(Count("remove"));
  synced_sizes_.erase(fs::absolute(path));
  return Disk().Remove(path);
}

absl::Status FaultyDisk::SyncFolder(const std::string& /*folder*/) {
  FTRL_RETURN_IF_ERROR(Count("sync folder"));
  replaced_.clear();
  if (after_folder_sync) after_folder_sync();
  return absl::OkStatus();
}

void FaultyDisk::LosePower(bool undo_renames) {
  for (const auto& [path, size] : synced_sizes_) fs::resize_file(path, size);
  if (!undo_renames) return;
  for (const auto& [path, bytes] : replaced_) {
    fs::remove(path);
    if (bytes) WriteFile(path, *bytes);
  }
}

}  // namespace ftrl
