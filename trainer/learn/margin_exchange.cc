#include "trainer/learn/margin_exchange.h"

#include <algorithm>
#include <array>
#include <vector>

#include "io/base/buffer.h"
#include "io/base/machine.h"
#include "io/base/parallel.h"

namespace ftrl {
namespace {

class ThreadExchange : public MarginExchange {
 public:
  explicit ThreadExchange(int shards)
      : shards_(shards), spin_(shards > 1 && shards <= UsableCores()) {}

  void Post(int shard, std::span<const MarginSum> parts) override {
    Shard& own = shards_[shard];
    Buffer<MarginSum>& post = own.posts[own.post_count % kRing];
    if (post.size() < parts.size()) post.Resize(parts.size());
    std::copy(parts.begin(), parts.end(), post.data());
    own.published.Raise(++own.post_count);
  }

  void Collect(int shard, std::span<MarginSum> sums) override {
    const uint64_t index = shards_[shard].collect_count++;
    std::fill(sums.begin(), sums.end(), 0);
    for (Shard& other : shards_) {
      other.published.Await(index + 1, spin_);
      if (other.published.abandoned()) continue;
      const MarginSum* const parts = other.posts[index % kRing].data();
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += parts[i];
    }
  }

  void Abandon(int shard) override { shards_[shard].published.Abandon(); }

 private:
  // To make post p, a shard has collected p - kMaxOpenPosts. So the others
  // have made that post, and have collected p - 2 kMaxOpenPosts.
  static constexpr size_t kRing = size_t{2} * kMaxOpenPosts;

  struct Shard {
    Counter published;
    alignas(128) std::array<Buffer<MarginSum>, kRing> posts;
    alignas(128) uint64_t post_count = 0;
    uint64_t collect_count = 0;
  };

  std::vector<Shard> shards_;
  const bool spin_;
};

// Sums the parts over the threads of this process, and then over the ranks.
// Shard 0 runs on the thread that calls the team.
class TeamExchange : public MarginExchange {
 public:
  TeamExchange(Team& team, int shards)
      : team_(team), inward_(shards), outward_(shards) {}

  bool spans_processes() const override { return true; }

  void Post(int shard, std::span<const MarginSum> parts) override {
    inward_.Post(shard, parts);
    if (shard > 0) return;
    Flight& flight = flights_[posted_++ % flights_.size()];
    flight.sums.resize(parts.size());
    inward_.Collect(0, flight.sums);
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
    outward_.Post(shard, sums);
    outward_.Collect(shard, sums);
  }

  void Abandon(int shard) override {
    inward_.Abandon(shard);
    outward_.Abandon(shard);
  }

 private:
  struct Flight {
    std::vector<MarginSum> sums;
    std::unique_ptr<Team::Operation> operation;
  };

  Team& team_;
  ThreadExchange inward_;
  ThreadExchange outward_;
  std::array<Flight, kMaxOpenPosts> flights_;
  uint64_t posted_ = 0;
  uint64_t collected_ = 0;
};

}  // namespace

std::unique_ptr<MarginExchange> MakeMarginExchange(int shards, Team* team) {
  if (team == nullptr) return std::make_unique<ThreadExchange>(shards);
  return std::make_unique<TeamExchange>(*team, shards);
}

}  // namespace ftrl
