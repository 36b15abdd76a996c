#include "trainer/ranks/peers.h"

#include "io/base/status_macros.h"
#include "io/base/team.h"
#include "trainer/ranks/batch_exchange.h"
#include "trainer/ranks/team_margins.h"
#include "trainer/ranks/team_table.h"
#include "trainer/stream/stream_place.h"

namespace ftrl {
namespace {

class TeamBlocks final : public BlockSharing {
 public:
  explicit TeamBlocks(Team& team) : team_(team) {}

  int index() const override { return team_.rank(); }
  int count() const override { return team_.size(); }
  std::unique_ptr<BatchSource> Exchange(BatchSource& own) override {
    return std::make_unique<BatchExchange>(own, team_);
  }
  void Sum(std::span<int64_t> numbers) override {
    team_.StartSum(numbers)->Wait();
  }

 private:
  Team& team_;
};

class Ranks final : public Peers {
 public:
  explicit Ranks(Team& team) : team_(team), table_(team), blocks_(team) {}

  bool writes() const override { return Leads(&team_); }
  uint64_t Agreed(uint64_t own) override { return FromLeader(&team_, own); }

  TableParts& table() override { return table_; }
  BlockSharing* blocks() override { return &blocks_; }
  std::unique_ptr<MarginExchange> MakeExchange(int shards) override {
    return MakeTeamExchange(team_, shards);
  }

  absl::Status CheckOutputs(const TrainRequest& request) const override {
    if (!request.has_validation() || request.checkpoint().has_path() ||
        !IsStream(request.output()))
      return absl::OkStatus();
    return UsageError(
        "--validation across ranks keeps the best model on disk, so -o must be "
        "a regular file, or give --checkpoint");
  }

  absl::Status CheckSettings(const LearningSettings& settings) const override {
    if (settings.has_factors())
      return UsageError("--factors cannot work across ranks; train with ftrl");
    if (settings.delay() > 0) return absl::OkStatus();
    return UsageError(
        "ranks need a delay in which to exchange margins; give --delay 256");
  }

  absl::Status CheckInputs(const std::vector<InputPath>& inputs) override {
    FTRL_RETURN_IF_ERROR(CheckRereadable(inputs, "every rank"));
    FTRL_ASSIGN_OR_RETURN(const uint64_t digest, DigestOf(inputs));
    if (Agreed(digest) == digest) return absl::OkStatus();
    return DataError(
        "it sees other input files than rank 0; they must lie on a shared file "
        "system");
  }

  void AdviseOn(const BlockReader& reader, Observer& observer) const override {
    if (reader.packed()) return;
    observer.Note(
        "every rank reads and decompresses all of a text file; ftrl pack would "
        "let each read only its share");
  }

 private:
  Team& team_;
  TeamTable table_;
  TeamBlocks blocks_;
};

}  // namespace

std::unique_ptr<Peers> Peers::Of(const Environment& environment) {
  if (environment.team == nullptr) return std::make_unique<Peers>();
  return std::make_unique<Ranks>(*environment.team);
}

}  // namespace ftrl
