#include "trainer/stream/pipeline.h"

#include <algorithm>
#include <utility>

#include "io/base/spin.h"
#include "io/base/stopwatch.h"

namespace ftrl {
namespace {

constexpr size_t kMostBatchesInLane = 64;

}  // namespace

Pipeline::Pipeline(BlockReader& reader, LaneOptions options, int workers,
                   Tap tap)
    : options_(std::move(options)), tap_(std::move(tap)), reader_(reader) {
  for (int i = 0; i <= workers; ++i) {
    tracks_.emplace_back(reader.shared_schema(), options_);
  }
  for (int i = 1; i <= workers; ++i) {
    if (!workers_.Start([this, i] { Work(tracks_[i]); })) break;
  }
  // Behind a worker that waits on an idle pipe, it would never get its turn.
  for (const InputPath& input : reader.inputs()) {
    if (!input.size && !input.source && workers_.size() > 0)
      consumer_reads_ = false;
  }
}

Pipeline::~Pipeline() { Close(); }

void Pipeline::Close() {
  {
    const std::lock_guard lock(mutex_);
    ended_ = closing_ = true;
    for (Track& track : tracks_) track.room.notify_one();
  }
  workers_.Join();
}

Flow Pipeline::Next(Batch*& batch) {
  std::unique_lock lock(mutex_);
  if (lent_) {
    lender_->spare.push_back(std::move(lent_));
    if (lender_->full.size() <= lender_->capacity / 2) {
      lender_->room.notify_one();
    }
  }
  const auto can_answer = [&] {
    return order_.empty() ? ended_.load() : !order_.front()->full.empty();
  };
  Track& own = tracks_.front();
  while (!can_answer()) {
    workers_.RethrowFailure();
    const bool can_help = own.full.size() < own.capacity &&
                          (own.lane.busy() || (consumer_reads_ && !ended_));
    const bool idle = can_help
                          ? Produce(own, lock) == Flow::kIdle
                          : !ready_.wait_for(lock, kLongestWait, can_answer);
    if (idle) return Flow::kIdle;
  }
  if (order_.empty()) return Flow::kEnd;
  lender_ = order_.front();
  lent_ = std::move(lender_->full.front());
  lender_->full.pop_front();
  if (lent_->part.ends_block) order_.pop_front();
  batch = lent_.get();
  return Flow::kData;
}

void Pipeline::Work(Track& track) {
  std::unique_lock lock(mutex_);
  do {
    track.room.wait(
        lock, [&] { return closing_ || track.full.size() < track.capacity; });
  } while (!closing_ && Produce(track, lock) != Flow::kEnd);
}

Flow Pipeline::Produce(Track& track, std::unique_lock<std::mutex>& lock) {
  if (track.spare.empty()) track.spare.push_back(std::make_unique<Batch>());
  std::unique_ptr<Batch> batch = std::move(track.spare.back());
  track.spare.pop_back();
  lock.unlock();
  const Flow flow = track.lane.busy() ? Flow::kData : Read(track);
  if (flow == Flow::kData) track.lane.Fill(*batch);
  lock.lock();
  if (flow != Flow::kData) {
    track.spare.push_back(std::move(batch));
    return flow;
  }
  // A lane runs beside the others only if it can hold a whole block.
  track.capacity = std::clamp(2 * ++track.batches_in_block, track.capacity,
                              kMostBatchesInLane);
  track.full.push_back(std::move(batch));
  if (order_.front() == &track) ready_.notify_one();
  return flow;
}

Flow Pipeline::Read(Track& track) {
  // A read from the page cache ends sooner than a sleeping thread wakes.
  std::unique_lock reading(read_mutex_, std::defer_lock);
  if (!SpinUntil([&] { return reading.try_lock(); })) reading.lock();
  if (ended_) return Flow::kEnd;
  if (std::exchange(lost_block_, true)) return Flow::kIdle;
  const Stopwatch watch;
  const absl::StatusOr<Flow> read = reader_.Next(track.lane.block());
  seconds_reading_ += watch.Seconds();
  const Flow flow = read.value_or(Flow::kData);
  if (flow == Flow::kData) {
    if (tap_ && read.ok()) tap_(track.lane.block());
    track.lane.Start(read.status());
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
    const std::vector<bool> own = track.lane.crosser()->Matched();
    for (size_t i = 0; i < matched.size(); ++i) {
      if (own[i]) matched[i] = true;
    }
  }
  return matched;
}

}  // namespace ftrl
