#include "trainer/stream/batch_exchange.h"

#include <utility>

#include "io/base/bytes.h"
#include "io/base/status_macros.h"

namespace ftrl {
namespace {

// A block with more features than this is sent in several rounds.
constexpr size_t kMaxRoundFeatures = size_t{4} << 20;

// The fixed-size part of a serialized batch.
struct BatchHeader {
  bool is_end = false;
  absl::StatusCode status = {};
  BlockPlace place = {};
  bool starts_block = false;
  bool ends_block = false;
  uint32_t lines = 0;
  uint64_t block_bytes = 0;
  uint64_t block_checksum = 0;
  uint32_t delimiter_only_rows = 0;
  uint32_t rows_outside_window = 0;
  size_t bad_rows = 0;
  bool has_ids = false;
  // The parts of the FileLayout that messages and predictions need.
  bool has_columns = false;
  bool is_text = false;
  bool packed = false;
  bool has_header = false;
  bool has_id_column = false;
};

struct SparseValue {
  uint32_t index;
  float value;
};

void PutRows(const Batch& batch, Buffer<uint64_t>& out) {
  const RowBatch& rows = batch.rows;
  const FileLayout none;
  const FileLayout& layout = batch.status.ok() ? *batch.part.layout : none;
  const BatchHeader header = {.status = batch.status.code(),
                              .place = batch.part.place,
                              .starts_block = batch.part.starts_block,
                              .ends_block = batch.part.ends_block,
                              .lines = batch.part.lines,
                              .block_bytes = batch.part.block_bytes,
                              .block_checksum = batch.part.block_checksum,
                              .delimiter_only_rows = rows.delimiter_only_rows,
                              .rows_outside_window = rows.rows_outside_window,
                              .bad_rows = rows.bad_rows.size(),
                              .has_ids = !rows.ids.empty(),
                              .has_columns = layout.has_columns,
                              .is_text = layout.is_text,
                              .packed = layout.packed,
                              .has_header = layout.has_header,
                              .has_id_column = layout.has_id_column};
  PutItems(&header, 1, out);
  if (!batch.status.ok()) return PutBytes(batch.status.message(), out);
  PutItems(rows.rows.data(), rows.rows.size(), out);
  PutItems(rows.times.data(), rows.times.size(), out);
  for (const auto& [row, bad] : rows.bad_rows) {
    const size_t row_and_fatal = 2 * row + bad.fatal;
    PutItems(&row_and_fatal, 1, out);
    PutBytes(bad.column, out);
    PutBytes(bad.cause, out);
  }
  for (size_t r = 0; header.has_ids && r < rows.rows.size(); ++r)
    PutBytes(rows.ids[r], out);
}

void TakeRows(const BatchHeader& header, std::span<const uint64_t>& words,
              RowBatch& rows) {
  const size_t first = rows.rows.size();
  TakeItems(words, rows.rows);
  Buffer<Timestamp> times;
  TakeItems(words, times);
  if (!times.empty()) rows.times.Fill(first, Timestamp());
  rows.times.Append(times);
  rows.delimiter_only_rows += header.delimiter_only_rows;
  rows.rows_outside_window += header.rows_outside_window;

  for (size_t i = 0; i < header.bad_rows; ++i) {
    const auto row_and_fatal = LoadBytes<size_t>(TakeBytes(words).data());
    rows.bad_rows[first + row_and_fatal / 2] = {std::string(TakeBytes(words)),
                                                std::string(TakeBytes(words)),
                                                row_and_fatal % 2 == 1};
  }
  for (size_t r = first; header.has_ids && r < rows.rows.size(); ++r)
    rows.ids.Set(r, TakeBytes(words));
}

void PutFeatures(const SlotRows& part, Buffer<uint64_t>& out) {
  PutItems(part.offsets.data() + 1, part.rows(), out);
  PutItems(part.slots.data(), part.slots.size(), out);
  // Most values are 1, except after a rare collision, so only the others are
  // sent.
  Buffer<SparseValue> values;
  for (uint32_t i = 0; i < part.values.size(); ++i) {
    if (part.values[i] != 1) values.Add({i, part.values[i]});
  }
  PutItems(values.data(), values.size(), out);
}

void TakeFeatures(std::span<const uint64_t>& words, SlotRows& part) {
  const auto before = static_cast<uint32_t>(part.slots.size());
  const size_t first = part.offsets.size();
  TakeItems(words, part.offsets);
  for (size_t r = first; r < part.offsets.size(); ++r)
    part.offsets[r] += before;
  TakeItems(words, part.slots);
  const absl::string_view values = TakeBytes(words);
  if (!values.empty() || !part.values.empty())
    part.values.Fill(part.slots.size(), 1);
  for (size_t at = 0; at < values.size(); at += sizeof(SparseValue)) {
    const auto entry = LoadBytes<SparseValue>(&values[at]);
    part.values[before + entry.index] = entry.value;
  }
}

}  // namespace

BatchExchange::BatchExchange(Pipeline& pipeline, Team& team)
    : pipeline_(pipeline),
      team_(team),
      packed_(team.size()),
      queues_(team.size()) {}

Flow BatchExchange::Next(Batch*& batch) {
  if (current_) spare_.push_back(std::move(current_));
  std::deque<std::unique_ptr<Batch>>& queue = queues_[turn_];
  while (queue.empty()) {
    if (!round_) StartRound();
    FinishRound();
  }
  if (!queue.front()) return Flow::kEnd;
  current_ = std::move(queue.front());
  queue.pop_front();
  if (current_->part.ends_block) turn_ = (turn_ + 1) % team_.size();
  CheckContiguous(*current_);
  if (!round_ && current_->status.ok()) StartRound();
  batch = current_.get();
  return Flow::kData;
}

void BatchExchange::Close() {
  if (round_) std::exchange(round_, nullptr)->Wait();
}

void BatchExchange::CheckContiguous(Batch& batch) {
  if (!batch.status.ok() || !batch.part.starts_block) return;
  const BlockPlace& place = batch.part.place;
  if (next_place_ && next_place_->pass == place.pass &&
      next_place_->file == place.file && next_place_->offset != place.offset) {
    batch.status = DataError(
        "the ranks read different contents from this file. Make sure that all "
        "of them see the same copy");
  }
  next_place_ = place;
  next_place_->offset += batch.part.block_bytes;
}

void BatchExchange::StartRound() {
  for (Buffer<uint64_t>& words : packed_) words.Clear();
  if (!sent_end_ && queues_[team_.rank()].size() < 2) PackBlock();
  out_.words.Clear();
  out_.starts = {0};
  for (int rank = 0; rank < team_.size(); ++rank) {
    if (rank != team_.rank()) out_.words.Append(packed_[rank]);
    out_.starts.push_back(out_.words.size());
  }
  round_ = team_.StartExchange(out_, in_);
}

void BatchExchange::PackBlock() {
  for (size_t features = 0; features < kMaxRoundFeatures;) {
    Batch* batch = nullptr;
    const Flow flow = pipeline_.Next(batch);
    if (flow == Flow::kIdle) continue;
    if (flow == Flow::kEnd) {
      const BatchHeader header = {.is_end = true};
      for (Buffer<uint64_t>& words : packed_) PutItems(&header, 1, words);
      sent_end_ = true;
      return;
    }
    for (int rank = 0; rank < team_.size(); ++rank) {
      PutRows(*batch, packed_[rank]);
      if (!batch->status.ok()) continue;
      PutFeatures(batch->slots.routed[rank], packed_[rank]);
      features += batch->slots.routed[rank].slots.size();
    }
    if (batch->part.ends_block) return;
  }
}

void BatchExchange::FinishRound() {
  std::exchange(round_, nullptr)->Wait();
  for (int rank = 0; rank < team_.size(); ++rank) {
    const bool own = rank == team_.rank();
    std::span<const uint64_t> words = own ? packed_[rank] : in_.From(rank);
    if (words.empty()) continue;
    std::unique_ptr<Batch>& batch = queues_[rank].emplace_back();
    if (std::span<const uint64_t> peek = words;
        LoadBytes<BatchHeader>(TakeBytes(peek).data()).is_end)
      continue;
    if (spare_.empty()) spare_.push_back(std::make_unique<Batch>());
    batch = std::move(spare_.back());
    spare_.pop_back();
    Unpack(words, *batch);
  }
}

// Merges a rank's batches of one round into one batch, because the ranks
// synchronize at the end of each batch.
void BatchExchange::Unpack(std::span<const uint64_t> words, Batch& batch) {
  batch.rows.Clear();
  batch.slots.whole.Clear();
  batch.status = absl::OkStatus();
  batch.part.starts_block = false;
  BatchHeader header;
  while (!words.empty()) {
    header = LoadBytes<BatchHeader>(TakeBytes(words).data());
    batch.part.starts_block |= header.starts_block;
    if (header.status != absl::StatusCode::kOk) {
      batch.status = {header.status, TakeBytes(words)};
      break;
    }
    TakeRows(header, words, batch.rows);
    TakeFeatures(words, batch.slots.whole);
  }
  batch.slots.whole.Seal();
  batch.part.place = header.place;
  batch.part.ends_block = header.ends_block;
  batch.part.lines = header.lines;
  batch.part.block_bytes = header.block_bytes;
  batch.part.block_checksum = header.block_checksum;
  const auto layout = std::make_shared<FileLayout>();
  layout->has_columns = header.has_columns;
  layout->is_text = header.is_text;
  layout->packed = header.packed;
  layout->has_header = header.has_header;
  layout->has_id_column = header.has_id_column;
  batch.part.layout = layout;
}

}  // namespace ftrl
