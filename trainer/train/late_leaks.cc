#include "trainer/train/late_leaks.h"

#include <algorithm>
#include <utility>

#include "io/base/status_macros.h"
#include "trainer/defaults/head.h"
#include "trainer/profile/leaks.h"

namespace ftrl {
namespace {

void CopyBlock(const Block& from, Block& to) {
  to.bytes.Clear();
  to.bytes.Append({from.bytes.data(), from.bytes.size()});
  to.memory = from.memory;
  to.place = from.place;
  to.layout = from.layout;
}

// Profiles the last of a known number of rows. Where clicks are rare, it takes
// a longer span, and only some of the rows in it that are not clicks.
class LastRowsProfiler {
 public:
  LastRowsProfiler(uint64_t rows, uint64_t clicks) {
    constexpr uint64_t kWantedClicks = 200;
    const uint64_t span =
        std::min(rows, std::max(kHeadRows, rows * kWantedClicks /
                                               std::max<uint64_t>(clicks, 1)));
    first_ = rows - span;
    stride_ = std::max<uint64_t>(span / kHeadRows, 1);
  }

  bool is_full() const { return profiler_.counts().cells >= kMaxHeadCells; }

  // Returns the number of the first row that is needed.
  uint64_t first() const { return first_; }
  void SkipTo(uint64_t number) { next_ = number; }

  // Call it for each of the rows that are not skipped, in order.
  void Add(const Batch& batch, size_t r) {
    const uint64_t number = next_++;
    if (number >= first_ && !is_full() &&
        (batch.rows.rows[r].label > 0 || number % stride_ == 0))
      profiler_.Add(batch, {r, r + 1});
  }

  std::vector<std::string> LeaksAmong(const std::vector<std::string>& columns) {
    const Profile last = profiler_.Finish();
    // Any column that moves with the rows would predict labels that are sorted.
    if (last.AreLabelsGrouped()) return {};
    return FindLeaksAmong(last, columns);
  }

 private:
  uint64_t first_;
  uint64_t stride_;
  uint64_t next_ = 0;
  Profiler profiler_ = Profiler::ForHead();
};

WorkerOptions OptionsForText() {
  return {.parse = {.names = true}, .keeps_features = true};
}

}  // namespace

uint64_t LastBlocks::BytesHeldBy(const Block& block) const {
  // Arrow does not give the sizes of its buffers, so they are estimated.
  constexpr uint64_t kMinBytesInRow = 256;
  constexpr uint64_t kBytesInCell = 8;
  return kBufferSlack + block.bytes.size() +
         std::max(kMinBytesInRow, kBytesInCell * columns_) *
             (block.memory.end - block.memory.begin);
}

void LastBlocks::OnBlock(const Block& block) {
  constexpr uint64_t kMaxBytesKept = uint64_t{32} << 20;
  // The blocks that are kept then span about the last fifth of a long input.
  constexpr uint64_t kStretchesOfInput = 1024;
  const uint64_t start = bytes_seen_;
  bytes_seen_ += block.bytes.size();
  if (start < next_byte_) return;
  next_byte_ = start + start / kStretchesOfInput;

  Block copy;
  for (bytes_kept_ += BytesHeldBy(block);
       bytes_kept_ > kMaxBytesKept && !blocks_.empty(); blocks_.pop_front()) {
    bytes_kept_ -= BytesHeldBy(blocks_.front());
    copy = std::move(blocks_.front());
  }
  CopyBlock(block, copy);
  blocks_.push_back(std::move(copy));
}

void LastBlocks::Replay(
    const SharedSchema& schema,
    absl::FunctionRef<void(const Batch&, size_t row)> take) const {
  const WorkerOptions options = OptionsForText();
  ParseWorker worker(schema, options);
  Batch batch;
  for (const Block& block : blocks_) {
    CopyBlock(block, worker.block());
    for (worker.Start(absl::OkStatus()); worker.busy();) {
      worker.Fill(batch);
      for (size_t r = 0; batch.status.ok() && r < batch.rows.rows.size(); ++r) {
        if (!batch.rows.bad_rows.contains(r)) take(batch, r);
      }
    }
  }
}

void Bookmarks::Add(const StreamItem& item, const RowStream& stream) {
  constexpr uint64_t kStretchesOfPass = 256;
  // The features of a history depend on all the rows before them.
  if (item.kind != StreamItem::Kind::kRows || stream.place().pass() > 0 ||
      stream.history() != nullptr)
    return;
  rows_ += item.range.size();
  const uint64_t last = bookmarks_.empty() ? 0 : bookmarks_.back().rows_before;
  if (rows_ - last < std::max(kHeadRows, rows_ / kStretchesOfPass)) return;
  StreamPosition position = *stream.place().position();
  // Only a run with checkpoints computes these.
  position.clear_block_checksum();
  position.clear_checksum_above();
  bookmarks_.push_back({rows_, std::move(position)});
}

const Bookmarks::Bookmark* Bookmarks::Before(uint64_t number,
                                             uint64_t rows) const {
  const auto next =
      std::ranges::upper_bound(bookmarks_, number, {}, &Bookmark::rows_before);
  return rows != rows_ || next == bookmarks_.begin() ? nullptr
                                                     : &*std::prev(next);
}

absl::StatusOr<std::vector<std::string>> FindLateLeaks(
    const std::vector<std::string>& columns, const LossSums& first_pass,
    const Bookmarks& bookmarks, const std::vector<InputPath>& inputs,
    StreamOptions options) {
  LastRowsProfiler last(first_pass.rows(), first_pass.positives());
  if (const auto* const bookmark =
          bookmarks.Before(last.first(), first_pass.rows())) {
    last.SkipTo(bookmark->rows_before);
    options.resume = bookmark->position;
  }
  const auto take = [&](const RowStream& /*stream*/, const Batch& batch,
                        RowRange range) {
    for (size_t r = range.begin; r < range.end; ++r) last.Add(batch, r);
    return !last.is_full();
  };
  options.worker = OptionsForText();
  const StopFlag never = false;
  FTRL_RETURN_IF_ERROR(
      PreviewRows(inputs, std::move(options), never, take).status());
  return last.LeaksAmong(columns);
}

std::vector<std::string> FindLateLeaks(const std::vector<std::string>& columns,
                                       const LastBlocks& blocks,
                                       const SharedSchema& schema) {
  uint64_t rows = 0;
  uint64_t clicks = 0;
  blocks.Replay(schema, [&](const Batch& batch, size_t r) {
    ++rows;
    clicks += batch.rows.rows[r].label > 0;
  });
  LastRowsProfiler last(rows, clicks);
  blocks.Replay(schema,
                [&](const Batch& batch, size_t r) { last.Add(batch, r); });
  return last.LeaksAmong(columns);
}

}  // namespace ftrl
