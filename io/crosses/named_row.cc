#include "io/crosses/named_row.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "io/rows/feature_hash.h"

namespace ftrl {

absl::Status NamedRow::Read(const FeatureRows& rows,
                            std::span<const std::string> field_names,
                            size_t row) {
  names_ = &rows.names;
  first_name_ = rows.offsets[row];
  known_.resize(field_names.size());
  row_.Clear();
  by_hash_.clear();
  features_.clear();
  parts_.clear();
  for (size_t i = rows.offsets[row]; i < rows.offsets[row + 1]; ++i) {
    const std::string& field_name = field_names[rows.fields[i]];
    const FieldTable::Field*& known = known_[rows.fields[i]];
    if (known == nullptr || known->name != field_name)
      known = &fields_.Find(field_name);
    const FieldTable::Field& field = *known;
    const auto place = static_cast<uint32_t>(features_.size());
    const auto [found, is_new] = by_hash_.try_emplace(rows.hashes[i], place);
    if (is_new) {
      features_.push_back({rows.hashes[i], field.seed, 0, place, 1});
      parts_.push_back(static_cast<uint32_t>(row_.hashes.size()));
    }
    features_[found->second].value += rows.value(i);
    row_.Add(field.index, rows.hashes[i], rows.value(i));
  }
  row_.EndRow();
  if (!has_crosses_) return absl::OkStatus();
  return crosser_.List(
      row_, 0, [&](std::span<const uint64_t> hashes, float value) {
        Feature cross = {0, 0, value, static_cast<uint32_t>(parts_.size()),
                         static_cast<uint32_t>(hashes.size())};
        for (const uint64_t hash : hashes) {
          const Feature& part = features_[by_hash_[hash]];
          cross.hash += hash;
          cross.field_key += part.field_key;
          parts_.push_back(parts_[part.first_part]);
        }
        cross.hash = HashCross(cross.hash);
        features_.push_back(cross);
      });
}

std::string NamedRow::Name(const Feature& feature) const {
  const auto name_of = [&](uint32_t i) {
    const std::string& field = fields_[row_.fields[i]].name;
    const absl::string_view name = (*names_)[first_name_ + i];
    return absl::StrCat(field, field.empty() || name.empty() ? "" : "=", name);
  };
  if (feature.parts == 1) return name_of(parts_[feature.first_part]);
  std::vector<std::string> names;
  for (const uint32_t i :
       std::span(parts_).subspan(feature.first_part, feature.parts))
    names.push_back(name_of(i));
  std::sort(names.begin(), names.end());
  return absl::StrJoin(names, " & ");
}

std::string NamedRow::FieldName(const Feature& feature) const {
  std::vector<absl::string_view> names;
  for (const uint32_t i :
       std::span(parts_).subspan(feature.first_part, feature.parts)) {
    names.push_back(fields_[row_.fields[i]].name);
  }
  std::sort(names.begin(), names.end());
  return absl::StrJoin(names, ":");
}

}  // namespace ftrl
