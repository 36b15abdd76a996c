#include "trainer/profile/leaks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <iterator>

#include "io/base/bytes.h"
#include "io/base/parallel.h"

namespace ftrl {
namespace {

constexpr uint64_t kMinLeakRows = 20;

// A column's rows, grouped by what the column holds in them.
class LeakTest {
 public:
  explicit LeakTest(const Profile& head)
      : head_(head), is_held_out_(head.labels.size()) {
    // Each class is split in the order of its rows. Alternate rows would put
    // the rows of one visit, which may share a label, on both sides.
    ClassCounts seen = {};
    for (size_t r = 0; r < head.labels.size(); ++r) {
      const bool label = head.labels[r] > 0;
      is_held_out_[r] = 2 * seen[label]++ >= head.classes[label];
      ++all_[is_held_out_[r]][label];
    }
  }

  struct Result {
    // The normalized entropy of the best way to read the column on its own.
    double entropy = 1;
    bool marks_clicks = false;
  };
  Result Run(const ColumnProfile& column) const;

 private:
  // The rows with one value, by half and by label.
  using Group = std::array<std::array<uint32_t, 2>, 2>;
  struct Cells {
    std::vector<uint32_t> rows;
    std::vector<uint64_t> keys;
  };

  static double RowsOf(const Group& group, size_t label) {
    return group[0][label] + group[1][label];
  }
  static double SizeOf(const Group& group) {
    return RowsOf(group, 0) + RowsOf(group, 1);
  }
  static Group Without(Group whole, const Group& part) {
    for (const size_t half : {0, 1}) {
      for (const size_t label : {0, 1}) whole[half][label] -= part[half][label];
    }
    return whole;
  }

  std::vector<Group> GroupsOf(const Cells& cells) const;
  // Fits a click rate to each group on one half, and scores the other half.
  double Entropy(const std::vector<Group>& groups) const;
  // Returns whether the group has nearly only clicks, beyond chance, and at
  // least `share` of all clicks.
  bool IsAllClicks(const Group& group, double share) const;

  const Profile& head_;
  std::vector<uint8_t> is_held_out_;
  Group all_ = {};
};

std::vector<LeakTest::Group> LeakTest::GroupsOf(const Cells& cells) const {
  std::vector<Group> groups;
  const std::vector<uint32_t> numbers = NumberDistinct(cells.keys);
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] == groups.size()) groups.emplace_back();
    ++groups[numbers[i]][is_held_out_[cells.rows[i]]]
            [head_.labels[cells.rows[i]] > 0];
  }
  return groups;
}

double LeakTest::Entropy(const std::vector<Group>& groups) const {
  const double rate = RowsOf(all_, 1) / SizeOf(all_);
  const auto loss = [](const Group& group, double p) {
    return -(group[1][1] * std::log(p) + group[1][0] * std::log(1 - p));
  };
  double total = 0;
  Group unseen = {};
  for (const Group& group : groups) {
    const double fitted = group[0][0] + group[0][1];
    if (fitted == 0) {
      unseen[1] = {unseen[1][0] + group[1][0], unseen[1][1] + group[1][1]};
    } else if (group[1][0] + group[1][1] > 0) {
      total += loss(group, (group[0][1] + rate) / (fitted + 1));
    }
  }
  return (total + loss(unseen, rate)) / loss(all_, rate);
}

bool LeakTest::IsAllClicks(const Group& group, double share) const {
  const double rate = RowsOf(all_, 1) / SizeOf(all_);
  const double clicks = RowsOf(group, 1);
  return SizeOf(group) >= kMinLeakRows && clicks >= 0.98 * SizeOf(group) &&
         rate < 0.8 && clicks >= share * RowsOf(all_, 1) &&
         std::pow(rate, clicks) < 1e-6;
}

LeakTest::Result LeakTest::Run(const ColumnProfile& column) const {
  // A row's value is its whole list. Magnitudes are in quarters of a doubling.
  Cells values;
  Cells magnitudes;
  size_t numbers = 0;
  bool has_fractions = false;
  for (const auto [hash, row, number] : column.every_cell) {
    if (!values.rows.empty() && values.rows.back() == row) {
      values.keys.back() += hash;
      continue;
    }
    const bool is_number = !std::isnan(number);
    const uint32_t bits = is_number ? std::bit_cast<uint32_t>(number) : 0;
    values.rows.push_back(row);
    values.keys.push_back(is_number ? hash + MixBits(bits) : hash);
    magnitudes.keys.push_back(is_number ? MixBits(bits >> 21) : hash);
    numbers += is_number;
    has_fractions |= is_number && number != std::floor(number);
  }
  Group empty = all_;
  std::vector<Group> groups = GroupsOf(values);
  for (const Group& group : groups) empty = Without(empty, group);
  // Whole numbers that never repeat are ids, whose size no model would use.
  const bool are_ids = !has_fractions && groups.size() == values.rows.size();
  groups.push_back(empty);

  const Group& commonest = *std::ranges::max_element(groups, {}, SizeOf);
  Result result = {
      std::min(Entropy(groups), Entropy({empty, Without(all_, empty)})),
      IsAllClicks(Without(all_, commonest), 0) || IsAllClicks(empty, 0.25)};
  if (column.cells > column.filled()) {
    Cells items;
    for (const ColumnProfile::Cell& cell : column.every_cell) {
      items.rows.push_back(cell.row);
      items.keys.push_back(cell.hash);
    }
    result.marks_clicks |= std::ranges::any_of(
        GroupsOf(items),
        [&](const Group& item) { return IsAllClicks(item, 0.5); });
  } else if (2 * numbers > values.rows.size() && !are_ids) {
    magnitudes.rows = std::move(values.rows);
    groups = GroupsOf(magnitudes);
    groups.push_back(empty);
    result.entropy = std::min(result.entropy, Entropy(groups));
  }
  return result;
}

// Returns whether the numbers of a column are the click rates of aggregated
// rows, on any scale.
bool HoldsClickRates(const Profile& head, const ColumnProfile& column) {
  constexpr double kMinCorrelation = 0.995;
  double count = 0;
  double x = 0;
  double y = 0;
  double xx = 0;
  double yy = 0;
  double xy = 0;
  for (const ColumnProfile::Cell& cell : column.every_cell) {
    if (!std::isfinite(cell.number)) continue;
    const double number = cell.number;
    const double rate = head.labels[cell.row];
    ++count;
    x += number;
    y += rate;
    xx += number * number;
    yy += rate * rate;
    xy += number * rate;
  }
  const double spread_x = count * xx - x * x;
  const double spread_y = count * yy - y * y;
  // The spread of a constant is only rounding.
  return count >= kMinLeakRows && spread_x > 1e-6 * count * xx &&
         spread_y > 1e-6 * count * yy &&
         count * xy - x * y > kMinCorrelation * std::sqrt(spread_x * spread_y);
}

}  // namespace

bool CanShowLeaks(const Profile& head) {
  return std::min(head.classes[0], head.classes[1]) >= kMinLeakRows &&
         head.aggregated_rows == 0;
}

std::vector<std::string> FindLeaks(const Profile& head,
                                   const std::vector<std::string>& columns,
                                   int threads) {
  constexpr double kCertain = 0.1;
  constexpr double kLeak = 0.35;
  constexpr double kHonest = 0.5;
  std::vector<std::string> leaks;
  if (head.aggregated_rows > 0)
    std::ranges::copy_if(columns, std::back_inserter(leaks),
                         [&](const std::string& name) {
                           return HoldsClickRates(head, head.Of(name));
                         });
  if (!CanShowLeaks(head)) return leaks;
  const LeakTest test(head);
  std::vector<LeakTest::Result> results(columns.size());
  ForEachInParallel(columns.size(), threads, [&](size_t k) {
    const ColumnProfile& column = head.Of(columns[k]);
    if (column.cells >= kMinLeakRows) results[k] = test.Run(column);
  });
  // A leak stands out. Where other columns come close, the task is just easy.
  const bool is_easy =
      std::ranges::count_if(results, [](const LeakTest::Result& result) {
        return !result.marks_clicks && result.entropy >= kLeak &&
               result.entropy < kHonest;
      }) >= 2;
  for (size_t k = 0; k < columns.size(); ++k) {
    if (results[k].marks_clicks ||
        results[k].entropy < (is_easy ? kCertain : kLeak))
      leaks.push_back(columns[k]);
  }
  return leaks;
}

std::vector<std::string> FindLeaksAmong(
    const Profile& head, const std::vector<std::string>& columns) {
  std::vector<std::string> leaks = FindLeaks(head, head.Names());
  std::erase_if(leaks, [&](const std::string& name) {
    return std::ranges::count(columns, name) == 0;
  });
  return leaks;
}

}  // namespace ftrl
