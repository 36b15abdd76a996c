#include "io/cross_spec.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_split.h"
#include "io/block.h"
#include "io/limits.h"
#include "io/schema.h"
#include "io/status_macros.h"
#include "io/text.h"

namespace ftrl {
namespace {

using Names = std::vector<std::string>;

Names SortedFeatures(const Schema& schema, bool only_lists) {
  Names names;
  for (const Column& column : schema.columns()) {
    if (only_lists ? column.role() == Column::MULTI
                   : IsFeature(column.role())) {
      names.push_back(column.name());
    }
  }
  std::sort(names.begin(), names.end());
  return names;
}

absl::Status ExpandOverColumns(const Names& globs, const Schema& schema,
                               std::set<Names>& crosses) {
  const Names features = SortedFeatures(schema, false);
  const Names lists = SortedFeatures(schema, true);
  std::vector<std::vector<uint32_t>> matches(globs.size());
  for (size_t g = 0; g < globs.size(); ++g) {
    const std::string glob = ColumnName(globs[g]);
    for (uint32_t i = 0; i < features.size(); ++i) {
      if (MatchesGlob(glob, features[i])) matches[g].push_back(i);
    }
    if (matches[g].empty()) {
      return UsageError(Quoted(glob), " matches no feature column",
                        DidYouMean(glob, features));
    }
  }
  std::set<std::vector<uint32_t>> tuples;
  FTRL_RETURN_IF_ERROR(AddCombinations(matches, tuples));
  bool any = false;
  for (const std::vector<uint32_t>& tuple : tuples) {
    Names names;
    for (const uint32_t index : tuple) {
      // Only a list has two features to pair within one column.
      if (!names.empty() && names.back() == features[index] &&
          !std::binary_search(lists.begin(), lists.end(), features[index])) {
        break;
      }
      names.push_back(features[index]);
    }
    if (names.size() < tuple.size()) continue;
    crosses.insert(std::move(names));
    any = true;
  }
  if (any) return absl::OkStatus();
  return UsageError("a column with one value cannot be crossed with itself");
}

absl::Status TooManyCrosses() {
  return UsageError("the crosses are past the limit of ",
                    WithCommas(kMaxCrosses));
}

}  // namespace

absl::Status ResolveCrosses(const InputOptions& options, Schema& schema) {
  const bool table = IsTable(schema.dialect().format());
  std::set<Names> crosses;
  if (options.cross().empty()) {
    const Names features = SortedFeatures(schema, false);
    const auto in_use = [&](const std::string& name) {
      return !table ||
             std::binary_search(features.begin(), features.end(), name);
    };
    for (const Cross& cross : schema.crosses()) {
      if (std::all_of(cross.fields().begin(), cross.fields().end(), in_use)) {
        crosses.emplace(cross.fields().begin(), cross.fields().end());
      }
    }
  }
  for (const std::string& text : options.cross()) {
    if (text == "none") continue;
    const std::string flag = "--cross " + Quoted(text);
    Names globs;
    for (const absl::string_view glob : absl::StrSplit(text, ':')) {
      globs.emplace_back(Trim(glob));
    }
    if (globs.size() < 2 || globs.size() > kMaxCrossFields) {
      return UsageError(flag, " must join 2 to ", kMaxCrossFields,
                        " fields with colons, as in site:device");
    }
    std::sort(globs.begin(), globs.end());
    if (table) {
      FTRL_RETURN_IF_ERROR(
          Located(flag, ExpandOverColumns(globs, schema, crosses)));
    } else {
      crosses.insert(globs);
    }
    if (crosses.size() > kMaxCrosses) return TooManyCrosses();
  }
  schema.clear_crosses();
  for (const Names& names : crosses) {
    schema.add_crosses()->mutable_fields()->Add(names.begin(), names.end());
  }
  return absl::OkStatus();
}

absl::Status AddCombinations(const std::vector<std::vector<uint32_t>>& lists,
                             std::set<std::vector<uint32_t>>& tuples) {
  if (std::any_of(lists.begin(), lists.end(),
                  [](const auto& list) { return list.empty(); })) {
    return absl::OkStatus();
  }
  std::set<std::vector<uint32_t>> partial = {{}};
  for (const std::vector<uint32_t>& list : lists) {
    std::set<std::vector<uint32_t>> longer;
    for (const std::vector<uint32_t>& start : partial) {
      for (const uint32_t item : list) {
        std::vector<uint32_t> tuple = start;
        tuple.insert(std::upper_bound(tuple.begin(), tuple.end(), item), item);
        longer.insert(std::move(tuple));
        if (longer.size() > kMaxCrosses) return TooManyCrosses();
      }
    }
    partial = std::move(longer);
  }
  tuples.merge(partial);
  return tuples.size() > kMaxCrosses ? TooManyCrosses() : absl::OkStatus();
}

}  // namespace ftrl
