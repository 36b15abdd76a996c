#include "io/crosses/named_row.h"

#include <algorithm>
#include <bit>

#include "absl/strings/str_join.h"
#include "io/rows/feature_hash.h"

namespace ftrl {

inline uint32_t& NamedRow::IndexOf(uint64_t hash) {
  for (size_t at = hash;; ++at) {
    uint32_t& index = by_hash_[at & (by_hash_.size() - 1)];
    if (index == kEmpty || features_[index].hash == hash) return index;
  }
}

absl::Status NamedRow::Read(const FeatureRows& rows,
                            std::span<const std::string> field_names,
                            size_t row) {
  if (row == 0 || names_ != &rows.names) ++batches_;
  names_ = &rows.names;
  first_name_ = rows.offsets[row];
  known_.resize(field_names.size());
  const size_t size = rows.offsets[row + 1] - first_name_;
  row_.Clear();
  by_hash_.assign(std::bit_ceil(4 * size + 1), kEmpty);
  features_.clear();
  parts_.clear();
  for (size_t i = first_name_; i < first_name_ + size; ++i) {
    KnownField& known = known_[rows.fields[i]];
    if (known.batch != batches_)
      known = {&fields_.Find(field_names[rows.fields[i]]), batches_};
    uint32_t& index = IndexOf(rows.hashes[i]);
    if (index == kEmpty) {
      index = static_cast<uint32_t>(features_.size());
      features_.push_back(
          {rows.hashes[i], known.field->seed, rows.value(i), index, 1});
      parts_.push_back(static_cast<uint32_t>(i - first_name_));
    } else {
      features_[index].value += rows.value(i);
    }
    row_.Add(known.field->index, rows.hashes[i], rows.value(i));
  }
  row_.EndRow();
  if (!has_crosses_) return absl::OkStatus();
  return crosser_.List(
      row_, 0, [&](std::span<const uint64_t> hashes, float value) {
        Feature cross = {0, 0, value, static_cast<uint32_t>(parts_.size()),
                         static_cast<uint32_t>(hashes.size())};
        for (const uint64_t hash : hashes) {
          const Feature& part = features_[IndexOf(hash)];
          cross.hash += hash;
          cross.field_key += part.field_key;
          parts_.push_back(parts_[part.first_part]);
        }
        cross.hash = HashCross(cross.hash);
        features_.push_back(cross);
      });
}

void NamedRow::AppendPart(const Feature& feature, uint32_t k,
                          std::string& out) const {
  const auto [field, name] = Part(feature, k);
  out.append(field.data(), field.size());
  if (!field.empty() && !name.empty()) out += '=';
  out.append(name.data(), name.size());
}

void NamedRow::AppendName(const Feature& feature, std::string& out) const {
  if (feature.parts == 1) return AppendPart(feature, 0, out);
  std::vector<std::string> names(feature.parts);
  for (uint32_t k = 0; k < feature.parts; ++k) AppendPart(feature, k, names[k]);
  std::sort(names.begin(), names.end());
  out += absl::StrJoin(names, " & ");
}

std::string NamedRow::FieldName(const Feature& feature) const {
  std::vector<absl::string_view> names(feature.parts);
  for (uint32_t k = 0; k < feature.parts; ++k)
    names[k] = Part(feature, k).first;
  std::sort(names.begin(), names.end());
  return absl::StrJoin(names, ":");
}

}  // namespace ftrl
