#include "server/cell_counter.h"

#include <algorithm>
#include <utility>

#include "io/base/globs.h"
#include "io/formats/format_table.h"
#include "io/rows/block.h"
#include "io/schema/history_spec.h"
#include "io/schema/open_schema.h"
#include "model/weights/weights.h"

namespace ftrl {

CountedColumns::CountedColumns(const Scorer& scorer) {
  const Schema& schema = scorer.schema();
  const auto find_or_add = [&](const std::string& name) -> Entry& {
    const auto [place, is_new] =
        by_name.try_emplace(name, static_cast<uint32_t>(entries.size()));
    if (is_new) entries.push_back({name});
    return entries[place->second];
  };
  for (const Column& column : schema.columns()) {
    if (IsFeature(RoleToRead(schema, column)) && column.source() != Column::MAP)
      find_or_add(column.name()).has_weights = IsFeature(column.role());
  }
  const bool is_table = IsTable(schema.dialect().format());
  const LateRoles roles = RolesOfAll(schema);
  const GlobList ignored(schema.ignored_fields());
  for (const ColumnCounts& usage : scorer.header().counts().columns()) {
    // A later run may have begun to ignore the column.
    if (is_table ? !IsFeature(roles.Of(usage.name()).value_or(Column::IGNORED))
                 : ignored.Matches(usage.name()))
      continue;
    Entry& entry = find_or_add(usage.name());
    entry.is_usually_filled = usage.filled() >= 0.9F;
    entry.is_usually_known = usage.filled() > 0 &&
                             usage.new_values() <= 0.02F && !usage.runs() &&
                             !usage.changed();
    for (const uint64_t hash : usage.common()) common.insert(hash);
  }
}

CellCounter::CellCounter(Scorer scorer, const CountedColumns& columns,
                         const FieldTable& fields)
    : scorer_(std::move(scorer)), columns_(columns), fields_(fields) {}

void CellCounter::AddNewFields() {
  const auto& keys = scorer_.header().counts().keys();
  while (tallies_.size() < fields_.size()) {
    const std::string& name = fields_[tallies_.size()].name;
    const auto found = columns_.by_name.find(name);
    Tally& tally = tallies_.emplace_back();
    if (found != columns_.by_name.end()) {
      tally.column = found->second;
    } else {
      tally.column = static_cast<uint32_t>(columns_.entries.size());
      tally.is_new_key =
          !keys.empty() && !std::binary_search(keys.begin(), keys.end(), name);
    }
  }
}

void CellCounter::Start(const FeatureRows& context) {
  for (const uint32_t field : touched_) {
    Tally& tally = tallies_[field];
    tally = {.column = tally.column, .is_new_key = tally.is_new_key};
  }
  touched_.Clear();
  Add(context);
  context_row_ = row_;
  for (const uint32_t field : touched_) {
    Tally& tally = tallies_[field];
    tally.is_filled_by_context = true;
    tally.is_known_by_context = tally.known > 0;
  }
}

void CellCounter::Add(const FeatureRows& rows) {
  AddNewFields();
  const uint64_t* const hashes = rows.hashes.data();
  const uint32_t* const fields = rows.fields.data();
  float* const weights = weights_.Room(rows.hashes.size());
  scorer_.weights().OfEach({hashes, rows.hashes.size()}, weights);
  Tally* const tallies = tallies_.data();
  for (size_t r = 0; r < rows.rows(); ++r) {
    const uint64_t row = ++row_;
    for (size_t i = rows.offsets[r], end = rows.offsets[r + 1]; i < end; ++i) {
      Tally& tally = tallies[fields[i]];
      if (tally.filled_row != row) {
        tally.filled_row = row;
        if (tally.filled++ == 0) touched_.Add(fields[i]);
      }
      if (tally.known_row != row &&
          (weights[i] != 0 || columns_.common.contains(hashes[i]))) {
        tally.known_row = row;
        ++tally.known;
      }
    }
  }
}

std::span<const CellCounts> CellCounter::Finish() {
  const uint64_t rows = row_ - context_row_;
  counts_.assign(columns_.entries.size(), {.missing = rows});
  counts_.emplace_back();
  for (const uint32_t field : touched_) {
    const Tally& tally = tallies_[field];
    const uint64_t filled = tally.is_filled_by_context ? rows : tally.filled;
    const uint64_t known = tally.is_known_by_context ? rows : tally.known;
    CellCounts& counts = counts_[tally.column];
    if (tally.column < columns_.entries.size()) {
      counts.missing -= filled;
      if (!columns_.entries[tally.column].has_weights) continue;
    }
    // Any weight that a new key finds belongs to another feature.
    counts.unknown += tally.is_new_key ? filled : filled - known;
  }
  return counts_;
}

}  // namespace ftrl
