// A table of which each rank holds a share. Rank 0 writes its file.

#ifndef FTRL_TRAINER_RANKS_TEAM_TABLE_H_
#define FTRL_TRAINER_RANKS_TEAM_TABLE_H_

#include "io/base/team.h"
#include "model/files/table_parts.h"

namespace ftrl {

class TeamTable final : public TableParts {
 public:
  // `team` must outlive it.
  explicit TeamTable(Team& team) : team_(team) {}

  TableShare share() const override {
    return {team_.rank(), team_.size(), team_.memory()};
  }
  void Sum(std::span<int64_t> numbers) override {
    team_.StartSum(numbers)->Wait();
  }
  absl::Status RelayChunks(const Model& model, std::vector<ChunkCodec>& codecs,
                           RecordWriter& records) override;
  std::vector<PendingRow> WholePendingRows(const Model& model) override;

 private:
  absl::Status RelayFrom(int sender, const Model& model,
                         std::vector<ChunkCodec>& codecs,
                         RecordWriter& records);

  Team& team_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_RANKS_TEAM_TABLE_H_
