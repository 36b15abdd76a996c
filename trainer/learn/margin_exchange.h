// Adds up the parts of each row's margin that the shards of a table compute.
// The shards share nothing else while they learn with a delay.

#ifndef FTRL_TRAINER_LEARN_MARGIN_EXCHANGE_H_
#define FTRL_TRAINER_LEARN_MARGIN_EXCHANGE_H_

#include <memory>
#include <span>

#include "io/base/team.h"
#include "model/margin.h"

namespace ftrl {

// Every shard must make the same sequence of calls with the same sizes. Shards
// may call concurrently, but each from only one thread at a time.
class MarginExchange {
 public:
  static constexpr int kMaxOpenPosts = 4;

  virtual ~MarginExchange() = default;

  // Returns whether other processes hold shards too.
  virtual bool spans_processes() const { return false; }

  // Publishes this shard's parts of some margins. A shard may have up to
  // kMaxOpenPosts posts that it has not collected. Post never waits, except
  // that shard 0 of a team waits for the other shards of its process.
  virtual void Post(int shard, std::span<const MarginSum> parts) = 0;

  // Waits until all shards have made this shard's oldest uncollected post, and
  // sets `sums` to the sums of their parts.
  virtual void Collect(int shard, std::span<MarginSum> sums) = 0;

  // Marks a shard as failed. The others stop waiting for it, and their sums are
  // meaningless from then on.
  virtual void Abandon(int shard) = 0;
};

// Returns an exchange for `shards` threads in each rank of `team`, or in this
// process alone if `team` is null.
std::unique_ptr<MarginExchange> MakeMarginExchange(int shards, Team* team);

}  // namespace ftrl

#endif  // FTRL_TRAINER_LEARN_MARGIN_EXCHANGE_H_
