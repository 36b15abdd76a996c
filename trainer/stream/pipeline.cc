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
                   Tap tap)
    : options_(std::move(options)), tap_(std::move(tap)), reader_(reader) {
  for (int i = 0; i <= workers; ++i) {
    tracks_.emplace_back(reader.shared_schema(), options_);
  }
  for (const InputPath& input : reader.inputs())
    has_pipe_ |= !input.size && !input.source;
  pool_.Start(workers, [this](int worker) { Work(worker); });
}

Pipeline::~Pipeline() { Close(); }

void Pipeline::Close() {
  {
    const std::lock_guard lock(mutex_);
    ended_ = closing_ = true;
  }
  pool_.Close();
}

bool Pipeline::HasWork(const Track& track) const {
  return !closing_ && track.has_room() && (track.worker.busy() || !ended_);
}

void Pipeline::DismissWorkers(bool all) {
  for (int k = 1; k <= pool_.helpers(); ++k) {
    const Track& track = tracks_[k];
    if (pool_.is_available(k) && HasWork(track) &&
        (all || track.full.size() <= track.capacity / 2))
      pool_.Dismiss(k);
  }
}

Flow Pipeline::Next(Batch*& batch) {
  std::unique_lock lock(mutex_);
  if (lent_) lender_->spare.push_back(std::move(lent_));
  if (!pool_.is_required()) DismissWorkers(false);
  const auto can_answer = [&] {
    return order_.empty() ? ended_.load() : !order_.front()->full.empty();
  };
  Track& own = tracks_.front();
  // A consumer that needs the workers parses too, until their queues are full.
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
  lender_ = order_.front();
  lent_ = std::move(lender_->full.front());
  lender_->full.pop_front();
  if (lent_->part.ends_block) order_.pop_front();
  batch = lent_.get();
  return Flow::kData;
}

void Pipeline::Work(int worker) {
  Track& track = tracks_[worker];
  while (true) {
    const bool may_continue = !pool_.is_requested(worker);
    if (may_continue && !ended_ && !track.worker.busy() && reader_.Help())
      continue;
    std::unique_lock lock(mutex_);
    if (!may_continue || !HasWork(track)) return pool_.MarkAvailable(worker);
    Produce(track, lock);
  }
}

Flow Pipeline::Produce(Track& track, std::unique_lock<std::mutex>& lock) {
  if (track.spare.empty()) track.spare.push_back(std::make_unique<Batch>());
  std::unique_ptr<Batch> batch = std::move(track.spare.back());
  track.spare.pop_back();
  lock.unlock();
  const Flow flow = track.worker.busy() ? Flow::kData : Read(track);
  if (flow == Flow::kData) track.worker.Fill(*batch);
  lock.lock();
  if (flow != Flow::kData) {
    track.spare.push_back(std::move(batch));
    return flow;
  }
  // A lane runs beside the others only if it can hold a whole block.
  track.capacity = std::clamp(2 * ++track.batches_in_block, track.capacity,
                              kMaxBatchesPerWorker);
  track.full.push_back(std::move(batch));
  if (order_.front() == &track) ready_.notify_one();
  return flow;
}

bool Pipeline::LockToRead(const Track& track,
                          std::unique_lock<std::mutex>& reading) {
  // Waiting on an idle pipe, it would hold back the batches that are ready.
  const bool shy =
      has_pipe_ && &track == &tracks_.front() && pool_.helpers() > 0;
  // A read from the page cache ends sooner than a sleeping thread wakes.
  if (SpinUntil([&] { return reading.try_lock(); })) return !shy || flowing_;
  if (!shy) reading.lock();
  return !shy;
}

Flow Pipeline::Read(Track& track) {
  std::unique_lock reading(read_mutex_, std::defer_lock);
  if (!LockToRead(track, reading)) return Flow::kIdle;
  if (ended_) return Flow::kEnd;
  if (std::exchange(lost_block_, true)) return Flow::kIdle;
  const Stopwatch watch;
  const absl::StatusOr<Flow> read = reader_.Next(track.worker.block());
  seconds_reading_ += watch.Seconds();
  const Flow flow = read.value_or(Flow::kData);
  flowing_ = flow == Flow::kData && !track.worker.block().place.paused;
  if (flow == Flow::kData) {
    if (tap_ && read.ok()) tap_(track.worker.block());
    track.worker.Start(read.status());
    track.batches_in_block = 0;
  }
  const std::lock_guard lock(mutex_);
  if (flow == Flow::kData) order_.push_back(&track);
  if (flow == Flow::kEnd || !read.ok()) {
    ended_ = true;
    ready_.notify_one();
  }
  lost_block_ = false;
  return flow;
}

std::vector<bool> Pipeline::MatchedCrosses() const {
  std::vector<bool> matched(reader_.schema().crosses_size());
  for (const Track& track : tracks_) {
    if (matched.empty()) break;
    const std::vector<bool> own = track.worker.crosser()->Matched();
    for (size_t i = 0; i < matched.size(); ++i) {
      if (own[i]) matched[i] = true;
    }
  }
  return matched;
}

}  // namespace ftrl
