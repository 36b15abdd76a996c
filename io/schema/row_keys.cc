#include "io/schema/row_keys.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "io/base/globs.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/schema/roles.h"

namespace ftrl {
namespace {

using Kind = KeySource::Kind;

absl::Status NotPacked(const std::string& name) {
  return UsageError("the text of ", Quoted(name),
                    " was not packed; pack again with --group for it, or with "
                    "--names if the model uses it as categories");
}

absl::StatusOr<KeySource> FindColumnKey(const std::string& name,
                                        const FileLayout& layout,
                                        const PackedHeader* packed) {
  std::vector<std::string> names;
  names.reserve(layout.columns.size());
  for (const Column& column : layout.columns) names.push_back(column.name());
  const auto cell = static_cast<uint32_t>(
      std::find(names.begin(), names.end(), name) - names.begin());
  if (cell == names.size()) {
    return UsageError("no column is called ", Quoted(name),
                      DidYouMean(name, names), "; the columns are ",
                      ShortList(names));
  }
  if (packed == nullptr) return KeySource{Kind::kCell, cell};
  if (packed->has_group() && ColumnName(packed->group()) == name)
    return KeySource{Kind::kGroup};
  if (packed->schema().columns(static_cast<int>(cell)).role() == Column::ID)
    return KeySource{Kind::kId};
  // A value has been rounded to a float, which would join distinct ids.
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

}  // namespace

absl::StatusOr<KeySource> FindKey(const std::string& name,
                                  const FileLayout& layout,
                                  const Schema& schema,
                                  const PackedHeader* packed) {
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

void FillKeys(const FileLayout& layout, const FieldTable& fields,
              const FeatureRows& features, RowBatch& batch) {
  batch.keys.resize(layout.keys.size());
  for (size_t k = 0; k < layout.keys.size(); ++k) {
    const KeySource& key = layout.keys[k];
    if (key.kind == Kind::kCell) continue;
    for (size_t r = 0; r < batch.rows.size(); ++r) {
      if (key.kind == Kind::kField) {
        batch.keys[k].Set(r, FieldText(key.field, fields, features, r));
      } else {
        batch.keys[k].Set(
            r, (key.kind == Kind::kId ? batch.ids : batch.groups)[r]);
      }
    }
  }
}

}  // namespace ftrl
