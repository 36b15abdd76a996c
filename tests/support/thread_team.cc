#include "tests/support/thread_team.h"

#include <barrier>
#include <thread>
#include <vector>

namespace ftrl {
namespace {

struct Meeting {
  explicit Meeting(int ranks)
      : barrier(ranks), numbers(ranks), buffers(ranks) {}

  std::barrier<> barrier;
  std::vector<std::vector<int64_t>> numbers;
  std::vector<const RankBuffers*> buffers;
};

// A result appears only at Wait, as it may under MPI.
struct Deferred : Team::Operation {
  explicit Deferred(std::function<void()> own) : deliver(std::move(own)) {}
  void Wait() override { deliver(); }

  std::function<void()> deliver;
};

class ThreadTeam : public Team {
 public:
  ThreadTeam(Meeting& meeting, int rank, uint64_t memory)
      : meeting_(meeting), rank_(rank), memory_(memory) {}

  int rank() const override { return rank_; }
  int size() const override {
    return static_cast<int>(meeting_.numbers.size());
  }
  uint64_t memory() const override { return memory_; }

  std::unique_ptr<Operation> StartSum(std::span<int64_t> numbers) override {
    meeting_.numbers[rank_].assign(numbers.begin(), numbers.end());
    meeting_.barrier.arrive_and_wait();
    std::vector<uint64_t> sums(numbers.size());
    for (const std::vector<int64_t>& other : meeting_.numbers) {
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += other.at(i);
    }
    meeting_.barrier.arrive_and_wait();
    return std::make_unique<Deferred>(
        [=] { std::copy(sums.begin(), sums.end(), numbers.begin()); });
  }

  std::unique_ptr<Operation> StartExchange(const RankBuffers& out,
                                           RankBuffers& in) override {
    meeting_.buffers[rank_] = &out;
    meeting_.barrier.arrive_and_wait();
    const auto received = std::make_shared<RankBuffers>();
    received->starts = {0};
    for (const RankBuffers* other : meeting_.buffers) {
      received->words.Append(other->From(rank_));
      received->starts.push_back(received->words.size());
    }
    meeting_.barrier.arrive_and_wait();
    return std::make_unique<Deferred>(
        [received, &in] { in = std::move(*received); });
  }

 private:
  Meeting& meeting_;
  const int rank_;
  const uint64_t memory_;
};

}  // namespace

void RunAsTeam(int ranks, uint64_t memory,
               const std::function<void(Team&)>& work) {
  Meeting meeting(ranks);
  std::vector<std::jthread> threads;
  threads.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    threads.emplace_back([&, rank] {
      ThreadTeam team(meeting, rank, memory);
      work(team);
    });
  }
}

}  // namespace ftrl
