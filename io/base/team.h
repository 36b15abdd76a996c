// The processes that share one training run, and all that passes between them.
// Every rank makes the same calls in the same order, from one thread.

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

// One run of words for each rank, one after the other.
struct RankBuffers {
  std::span<const uint64_t> From(int rank) const {
    return {words.data() + starts[rank], words.data() + starts[rank + 1]};
  }

  Buffer<uint64_t> words;
  std::vector<size_t> starts;  // One more than there are ranks.
};

class Team {
 public:
  // What it was started with must not be touched until Wait returns.
  class Operation {
   public:
    virtual ~Operation() = default;
    virtual void Wait() = 0;
  };

  virtual ~Team() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  // The bytes that this rank may take.
  virtual uint64_t memory() const = 0;

  // Replaces each number with its wrapping sum over the ranks. Never waits.
  virtual std::unique_ptr<Operation> StartSum(std::span<int64_t> numbers) = 0;
  // Gives each rank its parcel of `out`. Waits for the others to call it too.
  virtual std::unique_ptr<Operation> StartExchange(const RankBuffers& out,
                                                   RankBuffers& in) = 0;
};

// In these, a null team is one process on its own.

// Rank 0 alone writes files and speaks to the user.
inline bool Leads(const Team* team) {
  return team == nullptr || team->rank() == 0;
}
uint64_t SumOver(Team* team, uint64_t own);
// The value of rank 0.
inline uint64_t FromLeader(Team* team, uint64_t own) {
  return SumOver(team, Leads(team) ? own : 0);
}
inline bool AnyRank(Team* team, bool own) { return SumOver(team, own) > 0; }
// Gives rank 0 the `own` of each rank.
void GatherToLeader(Team& team, const Buffer<uint64_t>& own, RankBuffers& in);

// Lists of plain items as words, for a process of the same program to read.
void PutBytes(absl::string_view bytes, Buffer<uint64_t>& out);
template <typename T>
void PutItems(const T* items, size_t count, Buffer<uint64_t>& out) {
  PutBytes({reinterpret_cast<const char*>(items), count * sizeof(T)}, out);
}

// Each takes the first list off `words`.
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
