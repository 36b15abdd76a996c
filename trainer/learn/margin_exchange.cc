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

}  // namespace

std::unique_ptr<MarginExchange> MakeThreadExchange(int shards) {
  return std::make_unique<ThreadExchange>(shards);
}

}  // namespace ftrl
