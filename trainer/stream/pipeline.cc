#include "trainer/stream/pipeline.h"

#include <algorithm>
#include <utility>

#include "io/base/machine.h"
#include "io/base/parallel.h"

namespace ftrl {
namespace {

constexpr size_t kMaxBatchesPerWorker = 64;

}  // namespace

Pipeline::Pipeline(BlockReader& reader, WorkerOptions options, int workers,
                   BlockCallback on_block)
    : options_(std::move(options)),
      on_block_(std::move(on_block)),
      reader_(reader) {
  for (int i = 0; i <= workers; ++i)
    states_.emplace_back(reader.shared_schema(), options_);
  for (const InputPath& input : reader.inputs())
    has_pipe_ |= !input.size && !input.source;
  pool_.Start(workers, [this](int worker) { Work(worker); });
}

void Pipeline::Close() {
  {
    const std::lock_guard lock(mutex_);
    ended_ = closing_ = true;
  }
  pool_.Close();
}

bool Pipeline::HasWork(const WorkerState& state) const {
  return !closing_ && state.queue.size() < state.capacity &&
         (state.worker.busy() || !ended_);
}

void Pipeline::DismissWorkers(bool all) {
  for (int k = 1; k <= pool_.helpers(); ++k) {
    const WorkerState& state = states_[k];
    if (pool_.is_available(k) && HasWork(state) &&
        (all || state.queue.size() <= state.capacity / 2))
      pool_.Dismiss(k);
  }
}

Flow Pipeline::Next(Batch*& batch) {
  std::unique_lock lock(mutex_);
  if (current_) current_owner_->spare.push_back(std::move(current_));
  if (!pool_.is_required()) DismissWorkers(false);
  const auto can_answer = [&] {
    return order_.empty() ? ended_.load() : !order_.front()->queue.empty();
  };
  WorkerState& own = states_.front();
  // If the consumer's next job needs the helpers, it parses too until their
  // queues are full and they become available.
  while (!can_answer() || (pool_.lacks_helpers() && HasWork(own))) {
    pool_.RethrowFailure();
    if (!can_answer()) DismissWorkers(true);
    const Flow flow = HasWork(own) ? Produce(own, lock) : Flow::kIdle;
    if (flow != Flow::kIdle) continue;
    if (pool_.helpers() == 0 ? can_answer()
                             : ready_.wait_for(lock, kMaxWait, can_answer))
      break;
    return Flow::kIdle;
  }
  if (order_.empty()) return Flow::kEnd;
  current_owner_ = order_.front();
  current_ = std::move(current_owner_->queue.front());
  current_owner_->queue.pop_front();
  if (current_->part.ends_block) order_.pop_front();
  batch = current_.get();
  return Flow::kData;
}

void Pipeline::Work(int worker) {
  WorkerState& state = states_[worker];
  while (true) {
    const bool may_continue = !pool_.is_requested(worker);
    if (may_continue && !ended_ && !state.worker.busy() &&
        reader_.DecompressAhead())
      continue;
    // Decompression goes first, since often only one thread can do it.
    if (may_continue) pool_.TakeOffer();
    std::unique_lock lock(mutex_);
    if (!may_continue || !HasWork(state)) return pool_.MarkAvailable(worker);
    Produce(state, lock);
  }
}

Flow Pipeline::Produce(WorkerState& state, std::unique_lock<std::mutex>& lock) {
  if (state.spare.empty()) state.spare.push_back(std::make_unique<Batch>());
  std::unique_ptr<Batch> batch = std::move(state.spare.back());
  state.spare.pop_back();
  lock.unlock();
  const Flow flow = state.worker.busy() ? Flow::kData : Read(state);
  if (flow == Flow::kData) state.worker.Fill(*batch);
  lock.lock();
  if (flow != Flow::kData) {
    state.spare.push_back(std::move(batch));
    return flow;
  }
  // Workers run in parallel only if each queue can hold a whole block.
  state.capacity = std::clamp(2 * ++state.batches_in_block, state.capacity,
                              kMaxBatchesPerWorker);
  state.queue.push_back(std::move(batch));
  if (order_.front() == &state) ready_.notify_one();
  return flow;
}

bool Pipeline::LockToRead(const WorkerState& state,
                          std::unique_lock<std::mutex>& reading) {
  // If the consumer waited on an idle pipe, it would delay the batches that are
  // ready.
  const bool must_not_wait =
      has_pipe_ && &state == &states_.front() && pool_.helpers() > 0;
  // Spin first, since a read from the page cache takes less time than waking a
  // thread.
  if (SpinUntil([&] { return reading.try_lock(); }))
    return !must_not_wait || input_is_flowing_;
  if (!must_not_wait) reading.lock();
  return !must_not_wait;
}

Flow Pipeline::Read(WorkerState& state) {
  std::unique_lock reading(read_mutex_, std::defer_lock);
  if (!LockToRead(state, reading)) return Flow::kIdle;
  if (ended_) return Flow::kEnd;
  if (std::exchange(lost_block_, true)) return Flow::kIdle;
  const Stopwatch watch;
  const absl::StatusOr<Flow> read = reader_.Next(state.worker.block());
  seconds_reading_ += watch.Seconds();
  const Flow flow = read.value_or(Flow::kData);
  input_is_flowing_ = flow == Flow::kData && !state.worker.block().place.paused;
  if (flow == Flow::kData) {
    if (on_block_ && read.ok()) on_block_(state.worker.block());
    state.worker.Start(read.status());
    state.batches_in_block = 0;
  }
  const std::lock_guard lock(mutex_);
  if (flow == Flow::kData) order_.push_back(&state);
  if (flow == Flow::kEnd || !read.ok()) {
    ended_ = true;
    ready_.notify_one();
  }
  lost_block_ = false;
  return flow;
}

std::vector<int64_t> Pipeline::MatchedCrosses() const {
  std::vector<int64_t> matched(reader_.schema().crosses_size());
  // A stream with no slots makes no crosses, so it cannot say that any is
  // absent.
  if (!options_.slots) std::ranges::fill(matched, 1);
  if (matched.empty() || !options_.slots) return matched;
  for (const WorkerState& state : states_) {
    const std::vector<bool> own = state.worker.crosser()->Matched();
    for (size_t i = 0; i < matched.size(); ++i) matched[i] += own[i];
  }
  return matched;
}

}  // namespace ftrl
