#include "io/memory/arrow_fields.h"

#include <array>
#include <span>
#include <utility>

#include "absl/strings/match.h"
#include "io/base/limits.h"
#include "io/base/text.h"

namespace ftrl {
namespace {

using ChildPath = std::vector<int>;

ChildPath Below(ChildPath path, std::initializer_list<int> steps) {
  path.insert(path.end(), steps);
  return path;
}

absl::string_view NameOf(const ArrowSchema& type) {
  return type.name != nullptr ? type.name : "";
}

bool IsSparkVector(const ArrowSchema& type) {
  constexpr std::array<absl::string_view, 4> kNames = {"type", "size",
                                                       "indices", "values"};
  return std::ranges::equal(
             std::span(type.children, type.n_children), kNames,
             [](const ArrowSchema* child, absl::string_view name) {
               return NameOf(*child) == name;
             }) &&
         IsArrowList(type.children[2]->format) &&
         IsArrowList(type.children[3]->format);
}

struct FieldFinder {
  // NOLINTNEXTLINE(misc-no-recursion): at most kMaxDepth deep.
  void Add(const ArrowSchema& type, const std::string& name,
           const ChildPath& path, bool in_list) {
    const absl::string_view format = type.format;
    const bool opens =
        format[0] == '+' && path.size() < kMaxDepth && !name.empty() &&
        ((format != "+s" && format != "+m") || !is_left_out(name));
    if (opens && IsArrowList(format) && format != "+m" && !in_list)
      return Add(*type.children[0], name, Below(path, {0}), true);
    ArrowField field = {name};
    if (opens && format == "+m") {
      field = {name, ArrowField::Shape::kMap, At(Below(path, {0, 1})),
               At(Below(path, {0, 0}))};
    } else if (opens && format == "+s" && IsSparkVector(type)) {
      field = {name, ArrowField::Shape::kVector, At(Below(path, {3, 0})),
               At(Below(path, {2, 0}))};
    } else if (opens && format == "+s" && type.n_children > 0) {
      for (int i = 0; i < type.n_children; ++i)
        Add(*type.children[i], NestedName(name, NameOf(*type.children[i])),
            Below(path, {i}), in_list);
      return;
    } else {
      field.values = At(path);
    }
    if (!field.values ||
        (field.shape != ArrowField::Shape::kColumn && !field.keys))
      field = {.name = name, .unreadable = DescribeType(type)};
    fields.push_back(std::move(field));
  }

  std::optional<ArrowColumn> At(ChildPath path) const {
    return ArrowColumn::OfType(table, std::move(path));
  }

  const ArrowSchema& table;
  absl::FunctionRef<bool(const std::string&)> is_left_out;
  std::vector<ArrowField> fields = {};
};

}  // namespace

std::vector<ArrowField> FieldsOf(
    const ArrowSchema& table,
    absl::FunctionRef<bool(const std::string&)> is_left_out) {
  FieldFinder finder = {table, is_left_out};
  for (int i = 0; i < table.n_children; ++i) {
    const absl::string_view name = NameOf(*table.children[i]);
    // That is how pandas stores an index with no name.
    finder.Add(*table.children[i],
               absl::StartsWith(name, "__index_level_") ? "" : ColumnName(name),
               {i}, false);
  }
  return std::move(finder.fields);
}

}  // namespace ftrl
