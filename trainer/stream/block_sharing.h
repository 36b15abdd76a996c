// How several processes share the blocks of one input: each parses one in turn,
// and all get all the rows, with the features that they own.

#ifndef FTRL_TRAINER_STREAM_BLOCK_SHARING_H_
#define FTRL_TRAINER_STREAM_BLOCK_SHARING_H_

#include <cstdint>
#include <memory>
#include <span>

#include "trainer/stream/batch.h"

namespace ftrl {

// Every process makes the same calls in the same order.
class BlockSharing {
 public:
  virtual ~BlockSharing() = default;

  virtual int index() const = 0;
  virtual int count() const = 0;

  // `own` gives this process's blocks, routed to all, and must outlive the
  // result.
  virtual std::unique_ptr<BatchSource> Exchange(BatchSource& own) = 0;

  // Replaces each number with its sum over the processes.
  virtual void Sum(std::span<int64_t> numbers) = 0;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_BLOCK_SHARING_H_
