#include "trainer/stream/parse_worker.h"

#include <algorithm>
#include <utility>

#include "io/base/bytes.h"
#include "io/base/status_macros.h"
#include "io/schema/row_keys.h"

namespace ftrl {
namespace {

constexpr size_t kMaxSliceRows = 64;
constexpr size_t kBatchFeatures = size_t{1} << 15;
constexpr size_t kBatchRows = 4096;

// A recycled batch was last in the cache of the learner's core. Without a
// prefetch, each store would wait for its cache line to come back.
template <typename T>
void PrefetchForWriting(Buffer<T>& buffer, size_t count) {
  const char* const room = reinterpret_cast<const char*>(buffer.Room(count));
  for (size_t at = 0; at < count * sizeof(T); at += 64) {
#if defined(__x86_64__)
    asm("prefetchw %0" : : "m"(room[at]));
#else
    __builtin_prefetch(room + at, 1);
#endif
  }
}

ParseOptions ParseOptionsFor(const Schema& schema,
                             const WorkerOptions& options) {
  ParseOptions parse = options.parse;
  parse.fields |= !options.slots || options.keeps_features || parse.names ||
                  !schema.crosses().empty() || options.slots->factors.registry;
  return parse;
}

}  // namespace

SlotStage::SlotStage(const SharedSchema& schema, const FieldTable& fields,
                     const SlotOptions& options)
    : options_(options),
      finder_(options.bits),
      router_(options.bits, options.ranks) {
  if (!schema->crosses().empty()) crosser_.emplace(schema, fields);
  if (options.factors.registry) factor_finder_.emplace(options.factors, fields);
}

void SlotStage::Start(BatchSlots& out) const {
  out.whole.Clear();
  // Growing step by step would leave holes in the heap, which stay resident.
  constexpr size_t kUsualFeatures = kBatchFeatures + 4 * kSliceFeatures;
  out.whole.slots.Room(kUsualFeatures);
  if (factor_finder_) out.whole.factors.features.Room(kUsualFeatures);
  out.routed.resize(options_.ranks);
  for (SlotRows& part : out.routed) part.Clear();
}

absl::Status SlotStage::Add(FeatureRows& slice, RowBatch& rows,
                            BatchSlots& out) {
  if (factor_finder_)
    FTRL_RETURN_IF_ERROR(factor_finder_->Add(slice, out.whole.factors));
  if (crosser_) FTRL_RETURN_IF_ERROR(crosser_->Cross(slice, rows, crossed_));
  FeatureRows& features = crosser_ ? crossed_ : slice;
  if (options_.renumber) options_.renumber(features);
  out.routed.empty() ? finder_.Add(features, rows, out.whole)
                     : router_.Add(features, rows, out.routed);
  slice_rows_ = std::clamp<size_t>(
      kSliceFeatures * features.rows() / (features.hashes.size() + 1) + 1, 1,
      kMaxSliceRows);
  return absl::OkStatus();
}

ParseWorker::ParseWorker(const SharedSchema& schema,
                         const WorkerOptions& options)
    : options_(options), parsers_(*schema, ParseOptionsFor(*schema, options)) {
  if (options.slots) slots_.emplace(schema, parsers_.fields(), *options.slots);
  if (!ParseOptionsFor(*schema, options).fields && options.slots->ranks == 0 &&
      !options.slots->renumber)
    mapper_.emplace(options.slots->bits);
  if (options.make_finish) finish_ = options.make_finish();
}

void ParseWorker::Start(absl::Status read) {
  read_status_ = std::move(read);
  parser_ = nullptr;
  busy_ = true;
}

void ParseWorker::Fill(Batch& batch) {
  batch.part.place = block_.place;
  batch.part.starts_block = parser_ == nullptr;
  batch.rows.Clear();
  batch.features.rows.Clear();
  if (slots_) slots_->Start(batch.slots);
  batch.status = read_status_.ok() ? Parse(batch) : read_status_;
  batch.part.ends_block = !batch.status.ok() || parser_->done();
  busy_ = !batch.part.ends_block;
}

absl::Status ParseWorker::Parse(Batch& batch) {
  BlockPart& part = batch.part;
  if (part.starts_block) {
    FTRL_ASSIGN_OR_RETURN(parser_, parsers_.Start(block_));
    keeps_features_ = !slots_ || options_.keeps_features ||
                      options_.parse.names ||
                      block_.layout->HasKey(KeySource::Kind::kField);
    mapped_lead_ = mapper_ && !keeps_features_ ? 0 : -1;
    if (options_.checksums) checksum_ = Checksum(View(block_.bytes));
  }
  const auto features = [&] {
    return batch.features.rows.hashes.size() + batch.slots.size();
  };
  while (!parser_->done() && batch.rows.rows.size() < kBatchRows &&
         features() < kBatchFeatures) {
    FTRL_RETURN_IF_ERROR(AddSlice(batch));
  }

  part.layout = block_.layout;
  part.lines = parser_->lines();
  part.block_bytes = block_.bytes.size();
  part.block_checksum = checksum_;
  batch.slots.whole.Seal();
  const FieldTable& fields = parsers_.fields();
  FillKeys(*part.layout, fields, batch.features.rows, batch.rows);
  std::vector<std::string>& names = batch.features.field_names;
  while (keeps_features_ && names.size() < fields.size())
    names.push_back(fields[names.size()].name);
  if (finish_) finish_(batch);
  return absl::OkStatus();
}

absl::Status ParseWorker::AddSlice(Batch& batch) {
  if (!slots_) {
    parser_->Parse(kMaxSliceRows, batch.rows, batch.features.rows);
    return absl::OkStatus();
  }
  SlotRows& out = batch.slots.whole;
  // A whole tile of wider rows would overfill the batch.
  const bool maps =
      mapped_lead_ >= 0 && slots_->slice_rows() * ColumnMapper::kMaxFields >=
                               SlotStage::kSliceFeatures;
  PrefetchForWriting(batch.rows.rows,
                     maps ? kMaxSliceRows : slots_->slice_rows());
  const ColumnRows tile =
      maps ? parser_->ParseColumns(kMaxSliceRows, batch.rows) : ColumnRows();
  slice_.Clear();
  if (tile.size() > 0) {
    PrefetchForWriting(out.slots,
                       tile.size() * tile.columns->single_fields.size());
    const bool mapped = mapper_->Add(tile, out);
    mapped_lead_ += mapped ? 1 : -1;
    if (mapped) return absl::OkStatus();
    tile.AppendTo(false, slice_);
  } else {
    PrefetchForWriting(out.slots, SlotStage::kSliceFeatures);
    if (options_.slots->factors.registry)
      PrefetchForWriting(out.factors.features, SlotStage::kSliceFeatures);
    parser_->Parse(slots_->slice_rows(), batch.rows, slice_);
  }
  if (keeps_features_) batch.features.rows.AppendNamed(slice_);
  return slots_->Add(slice_, batch.rows, batch.slots);
}

}  // namespace ftrl
