#include "trainer/profile/input_counts.h"

#include <algorithm>
#include <string>
#include <tuple>
#include <vector>

#include "io/base/parallel.h"

namespace ftrl {
namespace {

constexpr size_t kMaxCountedColumns = 1000;
constexpr size_t kCommonValues = 32;

float ShareAsFloat(uint64_t part, uint64_t whole) {
  return static_cast<float>(part) /
         static_cast<float>(std::max<uint64_t>(whole, 1));
}

void CountColumn(const ColumnProfile& column, uint64_t rows,
                 ColumnCounts& counts) {
  constexpr uint64_t kLongRun = 50;
  struct Value {
    uint64_t hash;
    uint32_t number;
    uint32_t first_row;
    uint32_t uses = 0;
  };
  const std::vector<ColumnProfile::Cell>& cells = column.every_cell;
  std::vector<uint64_t> hashes(cells.size());
  std::ranges::transform(cells, hashes.begin(), &ColumnProfile::Cell::hash);
  const std::vector<uint32_t> numbers = NumberDistinct(hashes);
  std::vector<Value> values;
  uint64_t late = 0;
  uint64_t late_and_new = 0;
  for (size_t i = 0; i < cells.size(); ++i) {
    if (numbers[i] == values.size())
      values.push_back({hashes[i], numbers[i], cells[i].row});
    ++values[numbers[i]].uses;
    late += cells[i].row >= rows / 2;
    late_and_new += values[numbers[i]].first_row >= rows / 2;
  }
  counts.set_filled(ShareAsFloat(column.filled(), rows));
  counts.set_new_values(late == 0 ? 1 : ShareAsFloat(late_and_new, late));
  if (column.cells == column.filled() &&
      column.runs <= column.filled() / kLongRun)
    counts.set_runs(true);

  const size_t kept = std::min(kCommonValues, values.size());
  std::vector<uint8_t> is_common(values.size());
  std::ranges::partial_sort(
      values, values.begin() + static_cast<ptrdiff_t>(kept),
      [](const Value& a, const Value& b) {
        return std::tie(b.uses, a.hash) < std::tie(a.uses, b.hash);
      });
  values.resize(kept);
  std::ranges::sort(values, {}, &Value::hash);
  for (const Value& value : values) {
    counts.add_common(value.hash);
    is_common[value.number] = 1;
  }
  uint64_t common_rows = 0;
  uint64_t next_row = 0;
  for (size_t i = 0; i < cells.size(); ++i) {
    const bool is_counted =
        is_common[numbers[i]] != 0 && cells[i].row >= next_row;
    common_rows += is_counted;
    next_row = is_counted ? cells[i].row + 1 : next_row;
  }
  counts.set_common_share(ShareAsFloat(common_rows, rows));
}

}  // namespace

void CountColumns(const Profile& head, int threads, InputCounts& counts) {
  if (head.rows() < kMinRowsToCount) return;
  std::vector<std::string> names;
  names.reserve(head.columns.size());
  for (const auto& [name, column] : head.columns) names.push_back(name);
  if (names.size() > kMaxCountedColumns) {
    std::ranges::stable_sort(
        names, std::greater(),
        [&](const std::string& name) { return head.Of(name).filled(); });
    names.resize(kMaxCountedColumns);
    std::ranges::sort(names);
  }
  counts.set_rows(head.rows());
  counts.clear_columns();
  for (const std::string& name : names) counts.add_columns()->set_name(name);
  ForEachInParallel(names.size(), threads, [&](size_t k) {
    CountColumn(head.Of(names[k]), head.rows(),
                *counts.mutable_columns(static_cast<int>(k)));
  });
}

}  // namespace ftrl
