#include "io/schema/cross_spec.h"

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "io/base/globs.h"
#include "io/base/hash_tables.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/crosses/cross_plan.h"
#include "io/formats/format_table.h"
#include "io/rows/block.h"
#include "io/schema/history_spec.h"
#include "io/schema/roles.h"

namespace ftrl {
namespace {

// Expands globs into crosses of a table's feature columns.
class ColumnCrosses {
 public:
  explicit ColumnCrosses(const Schema& schema)
      : features_(FeatureFields(schema)) {
    for (const Column& column : schema.columns()) {
      if (column.role() == Column::MULTI) lists_.insert(column.name());
    }
  }

  absl::Status Add(const Names& globs) {
    std::vector<std::vector<uint32_t>> matches;
    for (const std::string& text : globs) {
      const std::string glob = ColumnName(text);
      if (matches.emplace_back(MatchingNames(glob, features_)).empty()) {
        return UsageError(Quoted(glob), " matches no feature column",
                          DidYouMean(glob, features_));
      }
    }
    const std::vector<std::span<const uint32_t>> lists(matches.begin(),
                                                       matches.end());
    const size_t before = crosses_.size();
    FTRL_RETURN_IF_ERROR(AddCombinations(lists, crosses_));
    crosses_.erase(std::remove_if(crosses_.begin() + before, crosses_.end(),
                                  [&](const Combination& one) {
                                    return !IsPossible(one);
                                  }),
                   crosses_.end());
    if (crosses_.size() == before)
      return UsageError(
          "a column with one value cannot be crossed with itself");
    return crosses_.size() > 2 * kMaxCrosses ? KeepDistinct(crosses_)
                                             : absl::OkStatus();
  }

  // Adds the distinct crosses to `schema`, sorted by their column names.
  absl::Status Store(Schema& schema) {
    FTRL_RETURN_IF_ERROR(KeepDistinct(crosses_));
    std::ranges::sort(crosses_, [](const auto& a, const auto& b) {
      return std::ranges::lexicographical_compare(a.items(), b.items());
    });
    for (const Combination& columns : crosses_) {
      Cross& cross = *schema.add_crosses();
      for (const uint32_t i : columns.items()) cross.add_fields(features_[i]);
    }
    return absl::OkStatus();
  }

 private:
  // A column can be crossed with itself only if it holds lists.
  bool IsPossible(const Combination& columns) const {
    for (uint32_t k = 1; k < columns.size; ++k) {
      const uint32_t column = columns.places[k];
      if (column == columns.places[k - 1] &&
          !lists_.contains(features_[column]))
        return false;
    }
    return true;
  }

  Names features_;  // Sorted.
  HashSet<std::string> lists_;
  std::vector<Combination> crosses_;
};

void DropUnusableCrosses(Schema& schema) {
  const Names features = FeatureFields(schema);
  const auto is_unusable = [&](const Cross& cross) {
    return !std::ranges::all_of(cross.fields(), [&](const auto& name) {
      return std::ranges::binary_search(features, name);
    });
  };
  auto& crosses = *schema.mutable_crosses();
  crosses.erase(std::remove_if(crosses.begin(), crosses.end(), is_unusable),
                crosses.end());
}

// Splits a cross at its colons, except for those within the name of one of
// `columns`, such as `user_id:token`, or of a history field, such as
// `user:article.age`. The latter alone is a cross of two fields.
Names SplitCross(absl::string_view text, const HashSet<std::string>& columns,
                 const Names& history_fields) {
  const Names parts = absl::StrSplit(text, ':');
  Names globs;
  for (auto first = parts.begin(); first != parts.end();) {
    const auto name_up_to = [&](auto end) {
      return absl::StrJoin(first, end, ":");
    };
    const auto find_last = [&](const auto& is_known) {
      auto last = first;
      while (last != parts.end() && !is_known(ColumnName(name_up_to(last + 1))))
        ++last;
      return last;
    };
    auto last = find_last([&](const std::string& name) {
      return name != ColumnName(text) &&
             std::ranges::count(history_fields, name) > 0;
    });
    if (last == parts.end())
      last = find_last(
          [&](const std::string& name) { return columns.contains(name); });
    const auto end = (last == parts.end() ? first : last) + 1;
    globs.emplace_back(Trim(name_up_to(end)));
    first = end;
  }
  return globs;
}

}  // namespace

absl::Status ResolveCrosses(const InputOptions& options, Schema& schema) {
  const bool table = HasFixedFields(schema);
  if (options.cross().empty()) {
    if (table) DropUnusableCrosses(schema);
    return absl::OkStatus();
  }

  ColumnCrosses column_crosses(schema);
  std::set<Names> field_crosses;
  const Names names = table ? ColumnNames(schema) : Names();
  const HashSet<std::string> columns(names.begin(), names.end());
  const Names history_fields = HistoryFields(schema);
  for (const std::string& text : options.cross()) {
    if (text == "none") continue;
    const std::string flag = "--cross " + Quoted(text);
    Names globs = SplitCross(text, columns, history_fields);
    if (schema.open()) std::ranges::transform(globs, globs.begin(), ColumnName);
    if (globs.size() < 2 || globs.size() > kMaxCrossFields) {
      return UsageError(flag, " must join 2 to ", kMaxCrossFields,
                        " fields with colons, as in site:device");
    }
    std::ranges::sort(globs);
    if (table) {
      FTRL_RETURN_IF_ERROR(WithContext(flag, column_crosses.Add(globs)));
    } else {
      field_crosses.insert(globs);
    }
    if (field_crosses.size() > kMaxCrosses) return TooManyCrosses();
  }

  schema.clear_crosses();
  for (const Names& globs : field_crosses)
    schema.add_crosses()->mutable_fields()->Add(globs.begin(), globs.end());
  return column_crosses.Store(schema);
}

}  // namespace ftrl
