#include "io/schema/row_keys.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "io/base/globs.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/schema/history_spec.h"
#include "io/schema/roles.h"

namespace ftrl {
namespace {

using Kind = KeySource::Kind;

absl::Status NotPacked(const std::string& name) {
  return UsageError(
      "the text of ", Quoted(name),
      " is not stored in the packed file. Pack it again with that column in "
      "--group, or with --names if the model uses it as categories");
}

absl::StatusOr<KeySource> FindColumnKey(const std::string& name,
                                        const FileLayout& layout,
                                        const PackedHeader* packed) {
  const Names names = NamesOf(layout.columns);
  const auto cell =
      static_cast<uint32_t>(std::ranges::find(names, name) - names.begin());
  if (packed != nullptr && packed->has_group() &&
      ColumnName(packed->group()) == name)
    return KeySource{Kind::kGroup};
  for (const Column& column : layout.columns) {
    if (column.role() != Column::TIME ||
        (cell < names.size() && packed == nullptr))
      continue;
    for (const TimePart part :
         {TimePart::kHour, TimePart::kWeekday, TimePart::kDay}) {
      if (name == TimePartName(column.name(), part))
        return KeySource{Kind::kTime, 0, "", part};
    }
  }
  if (cell == names.size() && packed != nullptr && packed->has_names() &&
      layout.late_roles.Of(name) == Column::CATEGORY)
    return KeySource{Kind::kField, 0, name};
  if (cell == names.size()) {
    return UsageError("no column is called ", Quoted(name),
                      DidYouMean(name, names), ". The columns are ",
                      ShortList(names));
  }
  if (packed == nullptr) return KeySource{Kind::kCell, cell};
  if (packed->schema().columns(static_cast<int>(cell)).role() == Column::ID)
    return KeySource{Kind::kId};
  // Packing rounds a numeric value to a float, which could merge distinct ids.
  const Column::Role role = layout.columns[cell].role();
  if (!packed->has_names() || !IsFeature(role) || role == Column::NUMERIC)
    return NotPacked(name);
  return KeySource{Kind::kField, 0, name};
}

std::string FieldText(const std::string& field, const FieldTable& fields,
                      const FeatureRows& features, size_t row) {
  std::string text;
  for (size_t i = features.offsets[row]; i < features.offsets[row + 1]; ++i) {
    if (fields[features.fields[i]].name != field) continue;
    if (!text.empty()) text += ',';
    const absl::string_view name = features.names[i];
    name.empty() ? AppendFloat(features.value(i), text)
                 : absl::StrAppend(&text, name);
  }
  return text;
}

bool IsHistoryField(const std::string& name, const Schema& schema) {
  return std::ranges::count(HistoryFields(schema), ColumnName(name)) > 0;
}

absl::StatusOr<KeySource> FindKey(const std::string& name,
                                  const FileLayout& layout,
                                  const Schema& schema,
                                  const PackedHeader* packed) {
  if (IsHistoryField(name, schema))
    return KeySource{Kind::kHistory, 0, ColumnName(name)};
  if (layout.has_groups_beside && name == "qid") return KeySource{Kind::kGroup};
  if (layout.has_columns)
    return FindColumnKey(ColumnName(name), layout, packed);
  const bool regrouped = packed != nullptr && packed->has_group();
  if (regrouped ? name == packed->group()
                : name == "qid" && InfoOf(layout.format).has_groups)
    return KeySource{Kind::kGroup};
  if (packed != nullptr && !packed->has_names()) return NotPacked(name);
  for (const std::string& glob : schema.ignored_fields()) {
    if (MatchesGlob(glob, name))
      return UsageError("the field ", Quoted(name),
                        " is ignored, so it is not read");
  }
  return KeySource{Kind::kField, 0, name};
}

}  // namespace

absl::StatusOr<std::vector<KeySource>> FindKeys(const Names& names,
                                                const FileLayout& layout,
                                                const Schema& schema,
                                                const PackedHeader* packed) {
  const Names columns = NamesOf(layout.columns);
  std::vector<KeySource> keys(names.size());
  for (size_t k = 0; k < names.size(); ++k) {
    const Names halves = absl::StrSplit(names[k], ':');
    if (halves.size() != 2 || IsHistoryField(names[k], schema) ||
        std::ranges::count(columns, ColumnName(names[k])) > 0 ||
        (packed != nullptr && packed->group() == names[k])) {
      FTRL_ASSIGN_OR_RETURN(keys[k], FindKey(names[k], layout, schema, packed));
      continue;
    }
    keys[k] = {Kind::kPair, static_cast<uint32_t>(keys.size())};
    for (const std::string& half : halves) {
      FTRL_ASSIGN_OR_RETURN(keys.emplace_back(),
                            FindKey(half, layout, schema, packed));
    }
  }
  return keys;
}

void FillKeys(const FileLayout& layout, const FieldTable& fields,
              const FeatureRows& features, RowBatch& batch,
              Kind from_features) {
  batch.keys.resize(layout.keys.size());
  // Go backwards, because a pair needs its halves, which come after it.
  for (size_t k = layout.keys.size(); k-- > 0;) {
    const KeySource& key = layout.keys[k];
    if (key.kind == Kind::kCell) continue;
    std::optional<ZoneClock> clock;
    if (key.kind == Kind::kTime) clock.emplace(layout.time_zone);
    for (size_t r = 0; r < batch.rows.size(); ++r) {
      if (clock) {
        batch.keys[k].Set(r, clock->Text(batch.time(r), key.part));
      } else if (key.kind == Kind::kPair) {
        const absl::string_view first = batch.keys[key.cell][r];
        const absl::string_view second = batch.keys[key.cell + 1][r];
        if (!first.empty() || !second.empty())
          batch.keys[k].Set(r, absl::StrCat(first, kPairSeparator, second));
      } else if (key.kind == from_features) {
        batch.keys[k].Set(r, FieldText(key.field, fields, features, r));
      } else if (key.kind == Kind::kId || key.kind == Kind::kGroup) {
        batch.keys[k].Set(
            r, (key.kind == Kind::kId ? batch.ids : batch.groups)[r]);
      }
    }
  }
}

}  // namespace ftrl
