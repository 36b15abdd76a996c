#include "trainer/margin_exchange.h"

#include <algorithm>
#include <array>
#include <vector>

#include "io/buffer.h"
#include "trainer/spin.h"

namespace ftrl {
namespace {

class ThreadExchange : public MarginExchange {
 public:
  ThreadExchange(int shards, bool spin) : shards_(shards), spin_(spin) {}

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
  // To make post p, a shard has collected p - kMostOpenPosts. So the others
  // have made that post, and have collected p - 2 kMostOpenPosts.
  static constexpr size_t kRing = size_t{2} * kMostOpenPosts;

  struct Shard {
    Counter published;
    alignas(128) std::array<Buffer<MarginSum>, kRing> posts;
    alignas(128) uint64_t post_count = 0;
    uint64_t collect_count = 0;
  };

  std::vector<Shard> shards_;
  const bool spin_;
};

class TeamExchange : public MarginExchange {
 public:
  TeamExchange(Team& team, int shards, bool spin)
      : team_(team), inward_(shards, spin), outward_(shards, spin) {}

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
  std::array<Flight, kMostOpenPosts> flights_;
  uint64_t posted_ = 0;
  uint64_t collected_ = 0;
};

}  // namespace

std::unique_ptr<MarginExchange> MakeTeamExchange(Team& team, int shards,
                                                 bool spin) {
  return std::make_unique<TeamExchange>(team, shards, spin);
}

std::unique_ptr<MarginExchange> MakeThreadExchange(int shards, bool spin) {
  return std::make_unique<ThreadExchange>(shards, spin);
}

}  // namespace ftrl
