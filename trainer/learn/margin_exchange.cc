#include "trainer/learn/margin_exchange.h"

#include <algorithm>
#include <array>
#include <vector>

#include "io/base/buffer.h"
#include "io/base/machine.h"
#include "io/base/parallel.h"

namespace ftrl {
namespace {

// Sums the parts over the threads of one process.
class ThreadExchange : public MarginExchange {
 public:
  explicit ThreadExchange(int shards)
      : shards_(shards), spin_(shards > 1 && shards <= UsableCores()) {}

  void Post(int shard, std::span<const MarginSum> parts) override {
    Shard& own = shards_[shard];
    Buffer<MarginSum>& post = own.posts[own.post_count % kRingSize];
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
      const MarginSum* const parts = other.posts[index % kRingSize].data();
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += parts[i];
    }
  }

  void Abandon(int shard) override { shards_[shard].published.Abandon(); }

 private:
  // A shard that makes post p has collected post p - kMaxOpenPosts. So the
  // others have made that post too, and have collected p - 2 * kMaxOpenPosts,
  // whose buffer can be reused.
  static constexpr size_t kRingSize = size_t{2} * kMaxOpenPosts;

  struct Shard {
    Counter published;
    alignas(128) std::array<Buffer<MarginSum>, kRingSize> posts;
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
      : team_(team), gather_(shards), broadcast_(shards) {}

  bool spans_processes() const override { return true; }

  void Post(int shard, std::span<const MarginSum> parts) override {
    gather_.Post(shard, parts);
    if (shard > 0) return;
    PendingSum& pending = pending_[posted_++ % pending_.size()];
    pending.sums.resize(parts.size());
    gather_.Collect(0, pending.sums);
    pending.operation = team_.StartSum(pending.sums);
  }

  // The totals reach the other shards as shard 0's part of a second sum.
  void Collect(int shard, std::span<MarginSum> sums) override {
    std::fill(sums.begin(), sums.end(), 0);
    if (shard == 0) {
      PendingSum& pending = pending_[collected_++ % pending_.size()];
      pending.operation->Wait();
      std::copy(pending.sums.begin(), pending.sums.end(), sums.begin());
    }
    broadcast_.Post(shard, sums);
    broadcast_.Collect(shard, sums);
  }

  void Abandon(int shard) override {
    gather_.Abandon(shard);
    broadcast_.Abandon(shard);
  }

 private:
  struct PendingSum {
    std::vector<MarginSum> sums;
    std::unique_ptr<Team::Operation> operation;
  };

  Team& team_;
  ThreadExchange gather_;
  ThreadExchange broadcast_;
  std::array<PendingSum, kMaxOpenPosts> pending_;
  uint64_t posted_ = 0;
  uint64_t collected_ = 0;
};

}  // namespace

std::unique_ptr<MarginExchange> MakeMarginExchange(int shards, Team* team) {
  if (team == nullptr) return std::make_unique<ThreadExchange>(shards);
  return std::make_unique<TeamExchange>(*team, shards);
}

}  // namespace ftrl
