#include "trainer/follow/file_check.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <set>
#include <utility>

#include "absl/strings/str_join.h"
#include "io/base/bytes.h"
#include "io/base/hash_tables.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "trainer/metrics/metrics.h"
#include "trainer/profile/fit_monitor.h"
#include "trainer/stream/minute_counter.h"

namespace ftrl {
namespace {

constexpr size_t kSketchRows = 16;

// The hash covers the features, the time and the label, in any column order.
uint64_t HashOfRow(const Batch& batch, size_t r) {
  const FeatureRows& features = batch.features.rows;
  uint64_t sum = MixBits(batch.rows.time(r).code) +
                 std::bit_cast<uint32_t>(batch.rows.rows[r].label);
  for (size_t i = features.offsets[r]; i < features.offsets[r + 1]; ++i)
    sum += features.hashes[i] * std::bit_cast<uint32_t>(features.value(i));
  return MixBits(sum);
}

// Sketches the rows of a file, and looks in them for those of earlier sketches.
class RepeatSearch {
 public:
  explicit RepeatSearch(const FollowState& state) : state_(state) {
    for (const RowSketch& sketch : state.sketches()) {
      for (const uint64_t hash : sketch.lowest()) {
        is_found_[hash] = false;
        highest_wanted_ = std::max(highest_wanted_, hash);
      }
    }
  }

  void Add(const Batch& batch, RowRange range) {
    has_times_ |= !batch.rows.times.empty();
    for (size_t r = range.begin; r < range.end; ++r) {
      const uint64_t hash = HashOfRow(batch, r);
      digest_ += hash;
      if (lowest_.size() < kSketchRows || hash < *lowest_.rbegin())
        lowest_.insert(hash);
      if (lowest_.size() > kSketchRows) lowest_.erase(std::prev(lowest_.end()));
      if (hash > highest_wanted_) continue;
      if (const auto wanted = is_found_.find(hash); wanted != is_found_.end())
        wanted->second = true;
    }
  }

  RowSketch Sketch() const {
    RowSketch sketch;
    // A few rows with no time may well come again.
    if (has_times_ || lowest_.size() == kSketchRows) sketch.set_digest(digest_);
    if (lowest_.size() == kSketchRows &&
        std::ranges::adjacent_find(lowest_) == lowest_.end())
      sketch.mutable_lowest()->Add(lowest_.begin(), lowest_.end());
    return sketch;
  }

  // The parts of one period's log share their minutes, so those alone show no
  // repeat. With them, fewer shared rows are enough.
  std::string Verdict(const std::string& overlap) const {
    const RowSketch own = Sketch();
    const ptrdiff_t enough = overlap.empty() ? 12 : 2;
    for (const RowSketch& earlier : state_.sketches()) {
      if (own.has_digest() && earlier.digest() == own.digest())
        return "it has the same rows as a file that was already learned";
      if (!own.lowest().empty() &&
          std::ranges::count_if(earlier.lowest(), [&](uint64_t hash) {
            return is_found_.at(hash);
          }) >= enough)
        return overlap.empty() ? "it has most of the rows of a file that was "
                                 "already learned"
                               : overlap;
    }
    return "";
  }

 private:
  const FollowState& state_;
  HashMap<uint64_t, bool> is_found_;
  uint64_t highest_wanted_ = 0;
  bool has_times_ = false;
  uint64_t digest_ = 0;
  std::multiset<uint64_t> lowest_;
};

void DescribeDrift(std::vector<Misfit> misfits, CheckedFile& file) {
  std::erase_if(misfits, [](const Misfit& misfit) {
    return misfit.certainty == Misfit::Certainty::kInDoubt;
  });
  Names reasons;
  Names columns;
  bool may_be_meant = file.labels.positives() > 0;
  for (const Misfit& misfit : misfits) {
    reasons.push_back(misfit.reason);
    columns.push_back(Quoted(misfit.column));
    may_be_meant &= !misfit.is_emptied;
  }
  file.drift = absl::StrJoin(reasons, "; ");
  if (may_be_meant) file.drift_kind = absl::StrJoin(columns, " ");
}

}  // namespace

absl::StatusOr<CheckedFile> CheckFile(const InputPath& input,
                                      StreamOptions options, const Model& model,
                                      const FollowState& state,
                                      const StopFlag& stop) {
  const double negative_weight =
      1 / options.input.options.presampled_negatives();
  // Finding the slots and the factors shows the rows that are past their
  // limits.
  options.worker = {.parse = {.times = true},
                    .slots = SlotOptions{model.settings.bits()},
                    .keeps_features = true};
  options.factors = [&](const Schema& schema) {
    return model.factors.OptionsFor(model.settings, schema,
                                    FieldRegistry::NewFields::kJoin);
  };
  options.history.is_off = true;
  const auto monitor = std::make_shared<FitMonitor>(
      model.counts,
      [&](uint64_t hash) { return HasTouched(model, {&hash, 1}); });
  options.listener = monitor;
  Observer silent;
  FTRL_ASSIGN_OR_RETURN(
      const auto stream,
      RowStream::Open({input}, std::move(options), silent, stop));

  CheckedFile file = {input, stream->reader().shared_schema()};
  RepeatSearch repeats(state);
  LearnedMinutes before;
  before.ParseFromString(state.minutes_before());
  const std::vector<InputPath>& inputs = stream->reader().inputs();
  MinuteCounter of_init(before, "the model", inputs);
  MinuteCounter of_all(model.minutes, "the model", inputs);
  Buffer<Margin> no_margins;
  const auto take = [&](const StreamItem& item) {
    if (item.kind != StreamItem::Kind::kRows) return absl::OkStatus();
    const Batch& batch = *item.batch;
    no_margins.Fill(item.range.end, 0);
    AddLosses(batch.rows.rows.data(), no_margins.data(), item.range,
              negative_weight, file.labels);
    repeats.Add(batch, item.range);
    FTRL_RETURN_IF_ERROR(of_init.Add(batch, item.range));
    return of_all.Add(batch, item.range);
  };
  FTRL_RETURN_IF_ERROR(stream->Drain(take).status());
  of_init.EndFile();
  of_all.EndFile();
  file.sketch = repeats.Sketch();
  file.repeat = of_init.overlap().empty() ? repeats.Verdict(of_all.overlap())
                                          : of_init.overlap();
  std::vector<Misfit> misfits = monitor->Finish();
  if (std::optional<Misfit> rate =
          JudgeClickRate(model.counts, file.labels, false))
    misfits.push_back(*std::move(rate));
  DescribeDrift(std::move(misfits), file);
  return file;
}

void RememberRows(const RowSketch& sketch, FollowState& state) {
  constexpr int kMaxSketches = 4096;
  auto& sketches = *state.mutable_sketches();
  if (sketch.has_digest()) *sketches.Add() = sketch;
  if (sketches.size() > kMaxSketches) sketches.DeleteSubrange(0, 1);
}

}  // namespace ftrl
