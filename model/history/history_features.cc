#include "model/history/history_features.h"

#include "absl/strings/str_cat.h"
#include "io/base/bytes.h"
#include "io/rows/feature_hash.h"
#include "io/schema/history_spec.h"

namespace ftrl {

HistoryFeatures::HistoryFeatures(const Schema& schema, FieldTable& fields)
    : column_of_field_(1), is_dropped_(1) {
  const auto add_column = [&](const std::string& name) {
    const uint32_t field = fields.Find(name).index;
    column_of_field_.resize(
        std::max<size_t>(column_of_field_.size(), field + 2));
    if (column_of_field_[field] == 0) {
      column_of_field_[field] = static_cast<uint32_t>(is_dropped_.size());
      const auto column =
          std::ranges::find(schema.columns(), name, &Column::name);
      is_dropped_.push_back(column != schema.columns().end() &&
                            column->role() == Column::IGNORED);
      drops_any_ |= is_dropped_.back() != 0;
    }
    return column_of_field_[field];
  };
  for (const HistorySettings::Key& stored : schema.history().keys()) {
    Key& key = keys_.emplace_back();
    for (const std::string& name : stored.columns())
      key.columns.push_back(add_column(name));
    uint32_t shift = 0;
    for (size_t k = 0; k < kHistoryParts.size();
         shift += kHistoryCodeBits[k++]) {
      const std::string name = HistoryFieldName(stored, kHistoryParts[k]);
      if (std::ranges::count(schema.history().ignored_fields(), name) > 0)
        continue;
      const FieldTable::Field& own = fields.Find(name);
      Field& field = key.fields.emplace_back(
          Field{own.index, shift, (1U << kHistoryCodeBits[k]) - 1, k >= 4, {}});
      for (uint32_t code = 0; code <= field.mask; ++code)
        field.hashes[code] = HashFeature(own.seed, NameOfCode(field, code));
    }
  }
  context_sums_.resize(is_dropped_.size());
  sums_.resize(is_dropped_.size());
}

std::string HistoryFeatures::NameOfCode(const Field& field, uint32_t code) {
  if (code == field.mask) return "new";
  return absl::StrCat(static_cast<int>(code) -
                      (field.is_rate ? kRateCodeOffset : 0));
}

void HistoryFeatures::FindValues(const FeatureRows& rows, size_t r,
                                 uint64_t* values) {
  uint64_t* const sums = sums_.data();
  std::ranges::copy(context_sums_, sums);
  for (size_t i = rows.offsets[r], end = rows.offsets[r + 1]; i < end; ++i) {
    if (const uint32_t column = ColumnOf(rows.fields[i]); column != 0)
      sums[column] += rows.hashes[i];
  }
  for (const Key& key : keys_) {
    uint64_t sum = 0;
    bool is_whole = !key.is_in_context;
    for (const uint32_t column : key.columns) {
      sum += sums[column];
      is_whole &= sums[column] != 0;
    }
    *values++ = is_whole ? MixBits(sum) : 0;
  }
}

void HistoryFeatures::SetContext(const FeatureRows& context, uint64_t* values) {
  std::ranges::fill(context_sums_, 0);
  for (Key& key : keys_) key.is_in_context = false;
  FindValues(context, 0, values);
  context_sums_ = sums_;
  for (Key& key : keys_) key.is_in_context = *values++ != 0;
}

void HistoryFeatures::AppendColumns(const FeatureRows& rows, size_t r,
                                    bool with_names, FeatureRows& out) const {
  const size_t begin = rows.offsets[r];
  const size_t size = rows.offsets[r + 1] - begin;
  if (!drops_any_ && !with_names && rows.values.empty()) {
    out.hashes.Append({rows.hashes.data() + begin, size});
    out.fields.Append({rows.fields.data() + begin, size});
    return;
  }
  for (size_t i = begin; i < begin + size; ++i) {
    if (is_dropped_[ColumnOf(rows.fields[i])] != 0) continue;
    if (with_names) out.names.Set(out.hashes.size(), rows.names[i]);
    out.Add(rows.fields[i], rows.hashes[i], rows.value(i));
  }
}

void HistoryFeatures::AppendFields(const uint64_t* values,
                                   const HistoryCodes* codes, bool with_names,
                                   FeatureRows& out) const {
  const size_t room = keys_.size() * kHistoryParts.size();
  uint64_t* const hashes = out.hashes.Room(room);
  uint32_t* const fields = out.fields.Room(room);
  size_t count = 0;
  for (size_t k = 0; k < keys_.size(); ++k) {
    if (values[k] == 0) continue;
    const HistoryCodes own = codes[k];
    for (const Field& field : keys_[k].fields) {
      const uint32_t code = own >> field.shift & field.mask;
      if (with_names) [[unlikely]]
        out.names.Set(out.hashes.size() + count, NameOfCode(field, code));
      hashes[count] = field.hashes[code];
      fields[count++] = field.index;
    }
  }
  out.hashes.Keep(count);
  out.fields.Keep(count);
}

void HistoryFeatures::AppendRow(const History& history, const FeatureRows& rows,
                                size_t r, bool is_context, FeatureRows& out) {
  std::array<uint64_t, kMaxHistoryKeys> values;
  std::array<HistoryCodes, kMaxHistoryKeys> codes;
  is_context ? SetContext(rows, values.data())
             : FindValues(rows, r, values.data());
  history.Prefetch({values.data(), keys_.size()});
  AppendColumns(rows, r, false, out);
  for (size_t k = 0; k < keys_.size(); ++k) codes[k] = history.Next(values[k]);
  AppendFields(values.data(), codes.data(), false, out);
  out.EndRow();
}

}  // namespace ftrl
