// How the shards of a table sum their parts of each row's margin. It is all
// that they share while they learn.

#ifndef FTRL_TRAINER_LEARN_MARGIN_EXCHANGE_H_
#define FTRL_TRAINER_LEARN_MARGIN_EXCHANGE_H_

#include <memory>
#include <span>

#include "io/base/team.h"
#include "model/margin.h"

namespace ftrl {

// Every shard makes the same sequence of calls, with the same sizes, from one
// thread at a time.
class MarginExchange {
 public:
  static constexpr int kMaxOpenPosts = 4;

  virtual ~MarginExchange() = default;

  // Whether other processes hold shards too.
  virtual bool spans_processes() const { return false; }

  // Never waits. A shard may have kMaxOpenPosts that it has not collected.
  virtual void Post(int shard, std::span<const MarginSum> parts) = 0;

  // Waits for all shards' parts of this shard's oldest open post, and sums
  // them.
  virtual void Collect(int shard, std::span<MarginSum> sums) = 0;

  // For a shard that has failed. The others wait for it no more, and their sums
  // are worthless.
  virtual void Abandon(int shard) = 0;
};

// Returns an exchange for `shards` threads in each rank of `team`, or in this
// process alone if `team` is null.
std::unique_ptr<MarginExchange> MakeMarginExchange(int shards, Team* team);

}  // namespace ftrl

#endif  // FTRL_TRAINER_LEARN_MARGIN_EXCHANGE_H_
