#include "trainer/profile/profile.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "io/base/bytes.h"
#include "io/base/text.h"
#include "io/rows/feature_hash.h"
#include "io/rows/numbers.h"
#include "model/weights/weights.h"

namespace ftrl {
namespace {

constexpr double kPredictionScale = 0x1p30;
constexpr float kLargeValue = 100;
constexpr float kRawValue = 5;

constexpr size_t kMaxCellBytes = 256;

void Keep(ColumnProfile::Cell cell, std::vector<ColumnProfile::Cell>& cells) {
  // Fresh pages cost more than the counting does, and doubling would touch
  // twice as many.
  if (cells.size() == cells.capacity()) [[unlikely]]
    cells.reserve(std::max<size_t>(4, 16 * cells.size()));
  cells.push_back(cell);
}

}  // namespace

const ColumnProfile& Profile::Of(const std::string& column) const {
  static const auto* const empty = new ColumnProfile();
  const auto found = columns.find(column);
  return found == columns.end() ? *empty : found->second;
}

std::vector<std::string> Profile::Names() const {
  std::vector<std::string> names(columns.size());
  for (const auto& [name, column] : columns) names[column.number] = name;
  return names;
}

bool Profile::HasSameRowsAs(const Profile& other) const {
  const auto counts = [](const ValueSample::Entry& entry) {
    return std::pair(entry.hash, entry.uses());
  };
  return rows() == other.rows() && predicted == other.predicted &&
         std::ranges::equal(columns, other.columns,
                            [&](const auto& a, const auto& b) {
                              return a.first == b.first &&
                                     std::ranges::equal(a.second.values.entries,
                                                        b.second.values.entries,
                                                        {}, counts, counts);
                            });
}

void KeepEveryOther(std::vector<std::string>& texts) {
  for (size_t i = 1; i < texts.size() / 2; ++i) texts[i].swap(texts[2 * i]);
  texts.resize(texts.size() / 2);
}

std::vector<uint32_t> NumberDistinct(std::span<const uint64_t> keys) {
  // An entry is one more than the index of a key's first use, or 0 if it is
  // free.
  std::vector<uint32_t> table(std::bit_ceil(2 * keys.size() + 1));
  std::vector<uint32_t> numbers(keys.size());
  uint32_t distinct = 0;
  for (uint32_t i = 0; i < keys.size(); ++i) {
    size_t at = keys[i] & (table.size() - 1);
    while (table[at] != 0 && keys[table[at] - 1] != keys[i])
      at = (at + 1) & (table.size() - 1);
    if (table[at] == 0) {
      table[at] = i + 1;
      numbers[i] = distinct++;
    } else {
      numbers[i] = numbers[table[at] - 1];
    }
  }
  return numbers;
}

Profiler::Tally& Profiler::TallyOf(const std::string& name) {
  const auto [found, is_new] = profile_.columns.try_emplace(name);
  if (is_new) {
    found->second.number = tallies_.size();
    tallies_.push_back(
        {found->first, found->second, HashFeature(FieldSeed(name), "")});
  }
  return tallies_[found->second.number];
}

void Profiler::FindTallies(const BatchFeatures& features, size_t first,
                           size_t last) {
  // Each thread numbers the fields in its own way, so the names are checked.
  const std::vector<std::string>& names = features.field_names;
  tallies_by_field_.resize(std::max(tallies_by_field_.size(), names.size()));
  const auto check = [&](size_t field) {
    Tally*& tally = tallies_by_field_[field];
    if (tally != nullptr && tally->name != names[field]) tally = nullptr;
  };
  if (names.size() <= last - first) {
    for (size_t field = 0; field < names.size(); ++field) check(field);
    if (std::ranges::count(tallies_by_field_, nullptr) == 0) return;
  } else {
    for (size_t i = first; i < last; ++i) check(features.rows.fields[i]);
  }
  for (size_t i = first; i < last; ++i) {
    const uint32_t field = features.rows.fields[i];
    if (tallies_by_field_[field] == nullptr) [[unlikely]]
      tallies_by_field_[field] = &TallyOf(names[field]);
  }
}

float Profiler::AddText(absl::string_view text, Tally& tally) const {
  std::vector<std::string>& texts = tally.column.texts;
  if ((tally.cells_with_text++ & (tally.text_step - 1)) == 0) {
    if (texts.size() == ColumnProfile::kMaxTexts) {
      KeepEveryOther(texts);
      tally.text_step *= 2;
    }
    texts.emplace_back(text.substr(0, kMaxCellBytes));
  }
  if (text.size() > 1 && text.back() == '%') text.remove_suffix(1);
  if (!keeps_cells_ || !(IsDigit(text.back()) && text[0] <= '9')) return NAN;
  return static_cast<float>(ParseNumber(text).value_or(NAN));
}

template <bool kHasWeights>
Profiler::SampledCell* Profiler::CountCells(const FeatureRows& features,
                                            size_t r, bool label,
                                            const float* weights,
                                            SampledCell* out) {
  const uint64_t number = profile_.rows();
  const size_t first = features.offsets[r];
  const size_t size = features.offsets[r + 1] - first;
  for (size_t k = 0; k < size; ++k) {
    const size_t i = first + k;
    Tally& tally = *tallies_by_field_[features.fields[i]];
    ColumnProfile& column = tally.column;
    const float amount = features.value(i);
    const auto bits = std::bit_cast<uint32_t>(amount);
    const uint64_t value = features.hashes[i] == tally.numeric_hash
                               ? MixBits(bits >> 22)
                               : features.hashes[i];
    *out = {&tally.sampler, value, static_cast<uint32_t>(number), label};
    out += (kHasWeights || !keeps_cells_) && tally.sampler.Wants(value);
    column.filled_rows[label] += tally.next_row <= number;
    ++column.cells;
    if constexpr (kHasWeights) {
      column.unknown += weights[k] == 0;
      column.terms += ClampMargin(ToTerm(weights[k] * amount));
      column.exponents += bits >> 23 & 0xFF;
    } else {
      column.runs += (value != tally.last_value) | (tally.next_row < number);
      tally.last_value = value;
      column.large_cells += std::abs(amount) > kLargeValue;
      column.raw_cells += std::abs(amount) > kRawValue;
      column.plain_cells += (amount == 1) & (value == features.hashes[i]);
      float magnitude = features.hashes[i] == tally.numeric_hash ? amount : NAN;
      if (!features.names.empty() && !features.names[i].empty())
        magnitude = AddText(features.names[i], tally);
      if (keeps_cells_)
        Keep({features.hashes[i], static_cast<uint32_t>(number), magnitude},
             column.every_cell);
    }
    tally.next_row = number + 1;
  }
  return out;
}

void Profiler::Add(const Batch& batch, RowRange range) {
  const FeatureRows& features = batch.features.rows;
  const size_t first = features.offsets[range.begin];
  const size_t count = features.offsets[range.end] - first;
  FindTallies(batch.features, first, first + count);
  if (weights_ != nullptr) {
    feature_weights_.Resize(count);
    weights_->OfEach({features.hashes.data() + first, count},
                     feature_weights_.data());
  }

  sampled_.Clear();
  SampledCell* const sampled = sampled_.Room(count);
  SampledCell* end = sampled;
  for (size_t r = range.begin; r < range.end; ++r) {
    const Row& row = batch.rows.rows[r];
    const bool label = row.label > 0;
    if (weights_ == nullptr) {
      end = CountCells<false>(features, r, label, nullptr, end);
    } else {
      end = CountCells<true>(
          features, r, label,
          feature_weights_.data() + (features.offsets[r] - first), end);
      predicted_ +=
          std::llrint(Probability(batch.scores.margins[r]) * kPredictionScale);
    }
    profile_.label_runs +=
        std::exchange(last_label_, label) != label || profile_.rows() == 0;
    ++profile_.classes[label];
    if (keeps_cells_) profile_.labels.push_back(row.label);
    profile_.aggregated_rows += row.aggregated();
  }
  profile_.cells += count;

  // Together the samples are larger than the cache, so their entries are
  // prefetched.
  constexpr ptrdiff_t kAhead = 16;
  for (const SampledCell* cell = sampled; cell != end; ++cell) {
    if (end - cell > kAhead) cell[kAhead].sampler->Prefetch(cell[kAhead].value);
    cell->sampler->Add(cell->value, cell->row, cell->label);
  }
}

void Profiler::Merge(const Profiler& other) {
  for (const size_t label : {0, 1})
    profile_.classes[label] += other.profile_.classes[label];
  profile_.cells += other.profile_.cells;

  profile_.aggregated_rows += other.profile_.aggregated_rows;
  predicted_ += other.predicted_;
  for (const auto& [name, more] : other.profile_.columns) {
    Tally& tally = TallyOf(name);
    ColumnProfile& column = tally.column;
    for (const size_t label : {0, 1})
      column.filled_rows[label] += more.filled_rows[label];
    column.cells += more.cells;
    column.unknown += more.unknown;
    column.terms += more.terms;
    column.exponents += more.exponents;
    tally.sampler.Merge(other.tallies_[more.number].sampler);
  }
}

Profile Profiler::Finish() {
  Profile profile = std::move(profile_);
  profile.predicted = static_cast<double>(predicted_) / kPredictionScale;
  for (auto& [name, column] : profile.columns)
    column.values = tallies_[column.number].sampler.Sample();
  return profile;
}

}  // namespace ftrl
