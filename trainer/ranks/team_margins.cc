#include "trainer/ranks/team_margins.h"

#include <algorithm>
#include <array>
#include <vector>

namespace ftrl {
namespace {

class TeamExchange : public MarginExchange {
 public:
  TeamExchange(Team& team, int shards)
      : team_(team),
        inward_(MakeThreadExchange(shards)),
        outward_(MakeThreadExchange(shards)) {}

  bool spans_processes() const override { return true; }

  void Post(int shard, std::span<const MarginSum> parts) override {
    inward_->Post(shard, parts);
    if (shard > 0) return;
    Flight& flight = flights_[posted_++ % flights_.size()];
    flight.sums.resize(parts.size());
    inward_->Collect(0, flight.sums);
    flight.operation = team_.StartSum(flight.sums);
  }

  // The totals reach the other shards as shard 0's part of a second sum.
  void Collect(int shard, std::span<MarginSum> sums) override {
    std::fill(sums.begin(), sums.end(), 0);
    if (shard == 0) {
      Flight& flight = flights_[collected_++ % flights_.size()];
      flight.operation->Wait();
      std::copy(flight.sums.begin(), flight.sums.end(), sums.begin());
    }
    outward_->Post(shard, sums);
    outward_->Collect(shard, sums);
  }

  void Abandon(int shard) override {
    inward_->Abandon(shard);
    outward_->Abandon(shard);
  }

 private:
  struct Flight {
    std::vector<MarginSum> sums;
    std::unique_ptr<Team::Operation> operation;
  };

  Team& team_;
  const std::unique_ptr<MarginExchange> inward_;
  const std::unique_ptr<MarginExchange> outward_;
  std::array<Flight, kMaxOpenPosts> flights_;
  uint64_t posted_ = 0;
  uint64_t collected_ = 0;
};

}  // namespace

std::unique_ptr<MarginExchange> MakeTeamExchange(Team& team, int shards) {
  return std::make_unique<TeamExchange>(team, shards);
}

}  // namespace ftrl
