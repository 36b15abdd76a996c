// The interface through which the processes (ranks) of a distributed training
// run communicate, and helpers to encode their messages. Every rank must make
// the same calls in the same order, from one thread.

#ifndef FTRL_IO_BASE_TEAM_H_
#define FTRL_IO_BASE_TEAM_H_

#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "absl/strings/string_view.h"
#include "io/base/buffer.h"

namespace ftrl {

// One message of 64-bit words for each rank, stored end to end.
struct RankBuffers {
  std::span<const uint64_t> From(int rank) const {
    return {words.data() + starts[rank], words.data() + starts[rank + 1]};
  }

  Buffer<uint64_t> words;
  std::vector<size_t> starts;  // Each rank's offset, and then the end.
};

class Team {
 public:
  // A collective operation in progress. The buffers that it was started with
  // must not be touched until Wait returns.
  class Operation {
   public:
    virtual ~Operation() = default;
    virtual void Wait() = 0;
  };

  virtual ~Team() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  // Returns how many bytes of memory this rank may use.
  virtual uint64_t memory() const = 0;

  // Starts replacing each number with its sum over all ranks, wrapping on
  // overflow. This call does not block.
  virtual std::unique_ptr<Operation> StartSum(std::span<int64_t> numbers) = 0;
  // Starts sending each rank its part of `out`, and receiving every rank's
  // message into `in`. It blocks until the other ranks have called it too.
  virtual std::unique_ptr<Operation> StartExchange(const RankBuffers& out,
                                                   RankBuffers& in) = 0;
};

// In the functions below, a null `team` means a single process.

// Returns whether this is rank 0, the only rank that writes files and prints.
inline bool IsLeader(const Team* team) {
  return team == nullptr || team->rank() == 0;
}
// Returns the sum of `own` over all ranks.
uint64_t SumOver(Team* team, uint64_t own);

// Replaces each number with its sum over all ranks.
inline void SumEachOver(Team* team, std::span<int64_t> numbers) {
  if (team != nullptr) team->StartSum(numbers)->Wait();
}
// Returns the `own` of rank 0 on every rank.
inline uint64_t FromLeader(Team* team, uint64_t own) {
  return SumOver(team, IsLeader(team) ? own : 0);
}
inline bool AnyRank(Team* team, bool own) { return SumOver(team, own) > 0; }
// Collects every rank's `own` into `in` on rank 0.
void GatherToLeader(Team& team, const Buffer<uint64_t>& own, RankBuffers& in);

// These append a length-prefixed list of bytes or of trivially copyable items
// to a message. Only another process of the same program may read it.
void PutBytes(absl::string_view bytes, Buffer<uint64_t>& out);
template <typename T>
void PutItems(const T* items, size_t count, Buffer<uint64_t>& out) {
  PutBytes({reinterpret_cast<const char*>(items), count * sizeof(T)}, out);
}

// These remove the first list from `words`. The result of TakeBytes points into
// the message.
absl::string_view TakeBytes(std::span<const uint64_t>& words);
template <typename T>
void TakeItems(std::span<const uint64_t>& words, Buffer<T>& append_to) {
  const absl::string_view bytes = TakeBytes(words);
  std::memcpy(append_to.Room(bytes.size() / sizeof(T)), bytes.data(),
              bytes.size());
  append_to.Keep(bytes.size() / sizeof(T));
}

}  // namespace ftrl

#endif  // FTRL_IO_BASE_TEAM_H_
