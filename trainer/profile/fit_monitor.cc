#include "trainer/profile/fit_monitor.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "io/base/globs.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/rows/feature_hash.h"
#include "io/schema/open_schema.h"
#include "model/scorer.h"

namespace ftrl {
namespace {

constexpr uint32_t kUnwatched = ~uint32_t{0};
constexpr uint64_t kMinRowsToJudge = 100;
// When this many rows of a kind are expected, their absence is not chance.
constexpr double kMinExpectedRows = 20;

bool IsUsuallyKnown(const ColumnCounts& usual) {
  return !usual.runs() && !usual.changed() && usual.new_values() <= 0.03;
}

}  // namespace

void FitMonitor::Values::Add(uint64_t hash) {
  if (distinct_count < distinct.size() &&
      std::count(distinct.begin(), distinct.begin() + distinct_count, hash) ==
          0)
    distinct[distinct_count++] = hash;
}

void FitMonitor::OnSchema(const Schema& schema) {
  if (counts_.columns().empty()) return;
  const bool is_table = IsTable(schema.dialect().format());
  const LateRoles roles = RolesOfAll(schema);
  const GlobList ignored(schema.ignored_fields());
  for (const ColumnCounts& usual : counts_.columns()) {
    const Column::Role role =
        is_table ? roles.Of(usual.name()).value_or(Column::IGNORED)
        : ignored.Matches(usual.name()) ? Column::IGNORED
                                        : Column::MULTI;
    if (!IsFeature(role)) continue;
    column_numbers_[usual.name()] = static_cast<uint32_t>(columns_.size());
    columns_.push_back({usual, role});
    for (const uint64_t hash : usual.common()) common_.insert(hash);
  }
  parsers_ =
      std::make_unique<ParserCache>(schema, ParseOptions{.fields = true});
  keys_.emplace(schema, counts_, parsers_->fields());
}

void FitMonitor::OnBlock(const Block& block) {
  constexpr uint64_t kFirstRows = 4096;
  constexpr uint64_t kFirstCells = uint64_t{1} << 20;
  constexpr size_t kLaterRows = 256;
  constexpr size_t kRowsAtOnce = 64;
  const bool is_early =
      rows_parsed_ < kFirstRows && cells_parsed_ < kFirstCells;
  const uint64_t number = blocks_++;
  if (!parsers_ || block.place.pass > 0 || (!is_early && number < next_block_))
    return;
  // So some sample always lies in the last fifth of the blocks.
  next_block_ = number + 1 + number / 4;
  // The stream itself reports any error.
  const absl::StatusOr<Parser*> parser = parsers_->Start(block);
  if (!parser.ok()) return;
  ParsedSample sample;
  sample.place = {block.place.file, block.place.offset};
  RowBatch& rows = sample.rows;
  // --since may exclude most of a file, so a block that starts so is skipped.
  while (!(*parser)->done() && (is_early || rows.rows.size() < kLaterRows) &&
         rows.rows_outside_window < kLaterRows)
    (*parser)->Parse(kRowsAtOnce, rows, sample.features);
  rows_parsed_ += rows.rows.size();
  cells_parsed_ += sample.features.hashes.size();
  if (key_status_.ok() && keys_->is_active())
    key_status_ = keys_->Check(sample.features);

  const FieldTable& fields = parsers_->fields();
  while (column_of_field_.size() < fields.size()) {
    const auto found =
        column_numbers_.find(fields[column_of_field_.size()].name);
    column_of_field_.push_back(found == column_numbers_.end() ? kUnwatched
                                                              : found->second);
  }
  for (size_t i = 0; i < sample.features.hashes.size(); ++i)
    sample.features.fields[i] = column_of_field_[sample.features.fields[i]];
  const std::lock_guard lock(mutex_);
  pending_.push_back(std::move(sample));
}

void FitMonitor::OnBatch(const Batch& batch) {
  const BlockPlace& place = batch.part.place;
  if (!parsers_ || place.pass > 0) return;
  std::unique_lock lock(mutex_);
  while (!pending_.empty() &&
         pending_.front().place <= Place(place.file, place.offset)) {
    const ParsedSample sample = std::move(pending_.front());
    pending_.pop_front();
    lock.unlock();
    Count(sample);
    lock.lock();
  }
  rows_ += batch.rows.rows.size();
}

bool FitMonitor::IsUnknown(uint64_t hash) {
  constexpr size_t kMaxRemembered = size_t{1} << 16;
  if (unknown_.contains(hash)) return true;
  if (is_known_(hash)) return false;
  if (unknown_.size() < kMaxRemembered) unknown_.insert(hash);
  return true;
}

void FitMonitor::Count(const ParsedSample& sample) {
  // A column that fits never goes long without a common value, so this spares
  // nearly all lookups in the model.
  constexpr uint64_t kRowsBeforeTests = 8;
  const FeatureRows& features = sample.features;
  for (size_t r = 0; r < features.rows(); ++r) {
    if (sample.rows.bad_rows.contains(r)) continue;
    const Stretch after = {rows_ + r + 1, ++samples_};
    for (size_t i = features.offsets[r]; i < features.offsets[r + 1]; ++i) {
      if (features.fields[i] == kUnwatched) continue;
      WatchedColumn& column = columns_[features.fields[i]];
      const uint64_t hash = features.hashes[i];
      column.empty = after;
      column.whole.Add(hash);
      if (common_.contains(hash)) {
        ++column.whole.common_cells;
        column.since_common = {after};
        continue;
      }
      column.since_common.Add(hash);
      if (!is_known_ ||
          SamplesIn(column.since_common.stretch) < kRowsBeforeTests ||
          !IsUsuallyKnown(column.usual))
        continue;
      const bool is_unknown = IsUnknown(hash);
      for (Values* values : {&column.whole, &column.since_common}) {
        ++values->tested_cells;
        values->unknown_cells += is_unknown;
      }
    }
  }
}

double FitMonitor::ShareOf(const Stretch& stretch) const {
  return 1 -
         static_cast<double>(stretch.first_row) / static_cast<double>(rows_);
}

std::string FitMonitor::Extent(const Stretch& stretch) {
  return stretch.first_row == 0
             ? ""
             : absl::StrCat(" from about row ",
                            WithCommas(stretch.first_row + 1), " on");
}

bool FitMonitor::IsEmptied(const WatchedColumn& column) const {
  const ColumnCounts& usual = column.usual;
  // Training may have seen such a column go, and a flag such as "is a holiday"
  // is 0 for days on end.
  if ((usual.changed() && !usual.runs() && usual.common_share() > 0.5) ||
      (column.role == Column::NUMERIC && usual.runs()))
    return false;
  // Empty cells may come together, as in the rows of one user or a sorted file.
  const uint64_t min_rows =
      usual.filled() >= 0.9 ? kMinRowsToJudge : 10 * kMinRowsToJudge;
  return usual.filled() >= 0.5 && SamplesIn(column.empty) >= min_rows &&
         ShareOf(column.empty) >= std::min(0.2 + 2 * (1 - usual.filled()), 1.0);
}

bool FitMonitor::AreUnknown(const WatchedColumn& column,
                            const Values& values) const {
  const double expected = column.usual.common_share() *
                          static_cast<double>(SamplesIn(values.stretch));
  return SamplesIn(values.stretch) >= kMinRowsToJudge &&
         ShareOf(values.stretch) >= 0.2 && expected >= kMinExpectedRows &&
         static_cast<double>(values.common_cells) < expected / 10 &&
         static_cast<double>(values.tested_cells) >= expected / 2 &&
         10 * values.unknown_cells >= 9 * values.tested_cells;
}

bool FitMonitor::AreText(const WatchedColumn& column, const Values& values) {
  if (column.role != Column::NUMERIC && column.role != Column::BUCKET)
    return false;
  const uint64_t seed = FieldSeed(column.usual.name());
  const std::span hashes(values.distinct.data(), values.distinct_count);
  const auto has_bucket_of = [&](double number) {
    return std::ranges::count(hashes, HashFeature(seed, BucketName(number))) >
           0;
  };
  // Only the hashes of the values are known, so every bucket has to be tried.
  // Five numbers have buckets of their own, and the rest share powers of two.
  using Limits = std::numeric_limits<double>;
  for (int power = Limits::min_exponent; power < Limits::max_exponent;
       ++power) {
    const double number = std::ldexp(1.5, power);
    if (has_bucket_of(number) || has_bucket_of(-number)) return false;
  }
  return std::ranges::none_of(std::array{-2, -1, 0, 1, 2}, has_bucket_of);
}

bool FitMonitor::IsSubset(const Stretch& stretch) const {
  return std::ranges::any_of(columns_, [&](const WatchedColumn& column) {
    const Values& values =
        stretch.first_row == 0 ? column.whole : column.since_common;
    return !column.usual.runs() && column.usual.common_size() >= 3 &&
           values.distinct_count == 1 &&
           10 * SamplesIn(values.stretch) >= 9 * SamplesIn(stretch);
  });
}

std::vector<Misfit> FitMonitor::Finish() const {
  std::vector<Misfit> misfits;
  if (!key_status_.ok())
    misfits.push_back(
        {"", std::string(key_status_.message()), Misfit::Certainty::kInAnyRow});
  for (const WatchedColumn& column : columns_) {
    const std::string& name = column.usual.name();
    const std::string subject =
        name.empty() ? "the default field" : "the column " + Quoted(name);
    if (IsEmptied(column)) {
      misfits.push_back({name,
                         absl::StrFormat("%s is empty%s, but it was filled in "
                                         "%.0f%% of the training rows",
                                         subject, Extent(column.empty),
                                         100 * column.usual.filled()),
                         Misfit::Certainty::kInFiles, true});
      continue;
    }
    const Values& values =
        AreUnknown(column, column.whole) ? column.whole : column.since_common;
    if (!AreUnknown(column, values)) continue;
    if (AreText(column, values)) {
      misfits.push_back(
          {name,
           absl::StrCat(subject, " holds text that the model does not know",
                        Extent(values.stretch),
                        ", but it held numbers in training")});
      continue;
    }
    if (values.distinct_count < 2 || IsSubset(values.stretch)) continue;
    misfits.push_back(
        {name,
         absl::StrCat(
             subject, " holds values that the model does not know",
             Extent(values.stretch),
             ", as if they were spelt differently or came from another column"),
         values.distinct_count < values.distinct.size()
             ? Misfit::Certainty::kInDoubt
             : Misfit::Certainty::kInFiles});
  }
  return misfits;
}

std::optional<Misfit> JudgeClickRate(const InputCounts& counts,
                                     const LossSums& sums, bool are_scores) {
  const double weight = sums.positive_weight() + sums.negative_weight();
  if (!counts.has_click_rate() || weight == 0) return std::nullopt;
  const double rate = sums.positive_weight() / weight;
  const auto rows = static_cast<double>(sums.rows() + sums.extra_impressions());
  const auto is_off = [&](double usual, double factor) {
    const auto differs = [&](double a, double b) {
      return std::max(a, b) > factor * std::min(a, b) &&
             std::max(a, b) * rows >= kMinExpectedRows;
    };
    return differs(rate, usual) || differs(1 - rate, 1 - usual);
  };
  if (sums.rows() < kMinRowsToJudge || !is_off(counts.click_rate(), 10) ||
      (are_scores && !is_off(sums.predicted() / weight, 5)))
    return std::nullopt;
  return Misfit{
      "", absl::StrFormat(
              "the positive rate is %.3g%%, but it was %.3g%% in training",
              100 * rate, 100 * counts.click_rate())};
}

absl::Status ActOnMisfits(const std::vector<Misfit>& misfits,
                          const std::vector<InputPath>& inputs,
                          const RunOptions& run,
                          const Environment& environment) {
  const bool is_whole_log =
      environment.stops_on_drift &&
      std::ranges::all_of(inputs, [](const InputPath& input) {
        return input.size && input.stamp;
      });
  std::vector<std::string> certain;
  std::vector<std::string> others;
  for (const Misfit& misfit : misfits) {
    const bool stops =
        misfit.certainty == Misfit::Certainty::kInAnyRow ||
        (misfit.certainty == Misfit::Certainty::kInFiles && is_whole_log);
    (stops ? certain : others).push_back(misfit.reason);
  }
  const auto message = [](std::vector<std::string> reasons) {
    constexpr size_t kMaxReasons = 10;
    if (const size_t count = reasons.size(); count > kMaxReasons + 1) {
      reasons.resize(kMaxReasons);
      reasons.push_back(absl::StrCat("and ", count - kMaxReasons, " more"));
    }
    return absl::StrJoin(reasons, "; ");
  };
  if (run.allow_drift()) return absl::OkStatus();
  if (!others.empty())
    environment.observer.Warn("the rows may no longer fit the model: " +
                              message(others));
  if (certain.empty()) return absl::OkStatus();
  return StopError("the rows no longer fit the model: ", message(certain),
                   ". Fix the rows, or give --allow-drift if they are right");
}

std::shared_ptr<FitMonitor> MonitorOf(const Scorer& scorer) {
  return std::make_shared<FitMonitor>(
      scorer.header().counts(),
      [&scorer](uint64_t hash) { return scorer.Weight(hash) != 0; });
}

}  // namespace ftrl
