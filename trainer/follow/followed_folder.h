// Keeps the record of which files of a folder were learned or skipped, and
// finds those that are waiting.

#ifndef FTRL_TRAINER_FOLLOW_FOLLOWED_FOLDER_H_
#define FTRL_TRAINER_FOLLOW_FOLLOWED_FOLDER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "trainer/checkpoint.pb.h"

namespace ftrl {

// A version of a file that has not been learned.
struct WaitingFile {
  std::string path;
  FollowedFile record;
  // Set if an earlier run skipped this version. Other flags may now accept it.
  bool was_skipped = false;
};

// Not thread-safe.
class FollowedFolder {
 public:
  // Continues from the record in `saved`.
  FollowedFolder(std::string path, const FollowState& saved);

  // Returns the waiting files in the natural order of their names, and forgets
  // those that are gone. If the folder cannot be listed, which may pass, it
  // sets `trouble` and changes nothing. Fails if a learned file has changed.
  absl::StatusOr<std::vector<WaitingFile>> List(absl::Status& trouble);

  // Sets the checksum of `file`, which MarkLearned needs.
  static absl::Status ReadChecksum(WaitingFile& file);
  void MarkLearned(const WaitingFile& file);
  void MarkSkipped(const WaitingFile& file);
  // Returns the skipped file with this name, or nullopt if there is none.
  std::optional<WaitingFile> FindSkipped(const std::string& name) const;

  // Returns whether the record has changed since the last call of Save.
  bool has_changed() const { return has_changed_; }
  void Save(FollowState& state);

 private:
  struct Entry {
    FollowedFile record;
    bool is_learned;
    bool is_from_this_run;
  };

  std::string PathOf(const std::string& name) const;
  absl::Status CheckSame(const FollowedFile& found, Entry& learned);

  const std::string path_;
  std::map<std::string, Entry> entries_;  // By name.
  bool has_changed_ = false;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_FOLLOW_FOLLOWED_FOLDER_H_
