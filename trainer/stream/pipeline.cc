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
  for (const InputPath& input : reader.inputs())
    has_pipe_ |= !input.size && !input.source;
  crew_.Start(workers, [this](int worker) { Work(worker); });
}

Pipeline::~Pipeline() { Close(); }

void Pipeline::Close() {
  {
    const std::lock_guard lock(mutex_);
    ended_ = closing_ = true;
  }
  crew_.Close();
}

bool Pipeline::HasWork(const Track& track) const {
  return !closing_ && track.has_room() && (track.lane.busy() || !ended_);
}

void Pipeline::DismissWorkers(bool all) {
  for (int k = 1; k <= crew_.helpers(); ++k) {
    const Track& track = tracks_[k];
    if (crew_.on_call(k) && HasWork(track) &&
        (all || track.full.size() <= track.capacity / 2))
      crew_.Dismiss(k);
  }
}

Flow Pipeline::Next(Batch*& batch) {
  std::unique_lock lock(mutex_);
  if (lent_) lender_->spare.push_back(std::move(lent_));
  if (!crew_.insists()) DismissWorkers(false);
  const auto can_answer = [&] {
    return order_.empty() ? ended_.load() : !order_.front()->full.empty();
  };
  Track& own = tracks_.front();
  // A consumer that needs the workers parses too, until their queues are full.
  while (!can_answer() || (crew_.short_handed() && HasWork(own))) {
    crew_.RethrowFailure();
    if (!can_answer()) DismissWorkers(true);
    const Flow flow = HasWork(own) ? Produce(own, lock) : Flow::kIdle;
    if (flow != Flow::kIdle) continue;
    if (crew_.helpers() == 0 ? can_answer()
                             : ready_.wait_for(lock, kLongestWait, can_answer))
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
    const bool may_go_on = !crew_.summoned(worker);
    if (may_go_on && !ended_ && !track.lane.busy() && reader_.Help()) continue;
    std::unique_lock lock(mutex_);
    if (!may_go_on || !HasWork(track)) return crew_.Report(worker);
    Produce(track, lock);
  }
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

bool Pipeline::LockToRead(const Track& track,
                          std::unique_lock<std::mutex>& reading) {
  // Waiting on an idle pipe, it would hold back the batches that are ready.
  const bool shy =
      has_pipe_ && &track == &tracks_.front() && crew_.helpers() > 0;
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
  const absl::StatusOr<Flow> read = reader_.Next(track.lane.block());
  seconds_reading_ += watch.Seconds();
  const Flow flow = read.value_or(Flow::kData);
  flowing_ = flow == Flow::kData && !track.lane.block().place.paused;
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
