#include "trainer/follow/followed_folder.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/time/time.h"
#include "io/base/bytes.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/input_file.h"
#include "io/files/input_path.h"

namespace ftrl {
namespace {

// Writers give a file such a name until it is whole.
bool IsUnfinished(absl::string_view path) {
  return std::ranges::any_of(
      std::array{".tmp", ".part", ".partial", ".inprogress"},
      [&](const char* end) { return absl::EndsWith(path, end); });
}

bool IsSameVersion(const FollowedFile& a, const FollowedFile& b) {
  return a.size() == b.size() && a.changed() == b.changed();
}

}  // namespace

FollowedFolder::FollowedFolder(std::string path, const FollowState& saved)
    : path_(std::move(path)) {
  for (const FollowedFile& file : saved.learned())
    entries_[file.name()] = {file, true, false};
  for (const FollowedFile& file : saved.skipped())
    entries_[file.name()] = {file, false, false};
}

std::string FollowedFolder::PathOf(const std::string& name) const {
  return std::filesystem::path(path_) / name;
}

absl::Status FollowedFolder::ReadChecksum(WaitingFile& file) {
  constexpr size_t kPieceBytes = size_t{1} << 20;
  FTRL_ASSIGN_OR_RETURN(const auto input, InputFile::Open(file.path));
  Buffer<char> bytes;
  uint64_t checksum = 0;
  for (uint64_t at = 0; at < file.record.size(); at += kPieceBytes) {
    FTRL_RETURN_IF_ERROR(input->ReadAt(at, kPieceBytes, bytes));
    checksum = Checksum(View(bytes), checksum);
  }
  file.record.set_checksum(checksum);
  return absl::OkStatus();
}

absl::Status FollowedFolder::CheckSame(const FollowedFile& found,
                                       Entry& learned) {
  if (IsSameVersion(found, learned.record)) return absl::OkStatus();
  // A copy of the folder, or a change of owner, gives the same bytes new times.
  WaitingFile file = {PathOf(found.name()), found};
  if (found.size() == learned.record.size()) {
    // It may just have been deleted. If not, the next listing tries again.
    if (!ReadChecksum(file).ok()) return absl::OkStatus();
    if (file.record.checksum() == learned.record.checksum()) {
      learned.record = file.record;
      has_changed_ = true;
      return absl::OkStatus();
    }
  }
  return DataError(Printable(file.path),
                   " has changed since it was learned. Write each file under a "
                   "name that starts with a dot or ends in .tmp, and rename it "
                   "when it is complete. To continue, move this file out of "
                   "the folder, and deliver any new rows under a new name");
}

absl::StatusOr<std::vector<WaitingFile>> FollowedFolder::List(
    absl::Status& trouble) {
  const size_t prefix = PathOf("").size();
  std::vector<FollowedFile> found;
  trouble = VisitFiles(path_, [&](const std::string& path,
                                  const struct stat& info) {
    if (!S_ISREG(info.st_mode) || IsUnfinished(path)) return absl::OkStatus();
    FollowedFile& file = found.emplace_back();
    file.set_name(path.substr(std::min(prefix, path.size())));
    file.set_size(info.st_size);
    file.set_changed(absl::ToUnixNanos(absl::TimeFromTimespec(info.st_ctim)));
    return absl::OkStatus();
  });
  std::vector<WaitingFile> waiting;
  if (!trouble.ok()) return waiting;

  std::set<absl::string_view> present;
  for (const FollowedFile& file : found) {
    present.insert(file.name());
    const auto known = entries_.find(file.name());
    if (known != entries_.end() && known->second.is_learned) {
      FTRL_RETURN_IF_ERROR(CheckSame(file, known->second));
      continue;
    }
    const bool was_skipped =
        known != entries_.end() && IsSameVersion(file, known->second.record);
    if (!was_skipped || !known->second.is_from_this_run)
      waiting.push_back({PathOf(file.name()), file, was_skipped});
  }
  has_changed_ |= std::erase_if(entries_, [&](const auto& entry) {
                    return !present.contains(entry.first);
                  }) > 0;
  return waiting;
}

void FollowedFolder::MarkLearned(const WaitingFile& file) {
  entries_[file.record.name()] = {file.record, true, true};
  has_changed_ = true;
}

void FollowedFolder::MarkSkipped(const WaitingFile& file) {
  entries_[file.record.name()] = {file.record, false, true};
  has_changed_ |= !file.was_skipped;
}

std::optional<WaitingFile> FollowedFolder::FindSkipped(
    const std::string& name) const {
  const auto known = entries_.find(name);
  if (known == entries_.end() || known->second.is_learned) return std::nullopt;
  return WaitingFile{PathOf(name), known->second.record, true};
}

void FollowedFolder::Save(FollowState& state) {
  state.clear_learned();
  state.clear_skipped();
  for (const auto& [name, entry] : entries_)
    *(entry.is_learned ? state.add_learned() : state.add_skipped()) =
        entry.record;
  has_changed_ = false;
}

}  // namespace ftrl
