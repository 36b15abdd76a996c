#include "trainer/stream/total_finder.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "io/base/text.h"

namespace ftrl {
namespace {

// Smaller counts add up by chance.
constexpr double kLeastTotal = 50;

// A Row holds its counts as floats.
bool IsSameCount(double a, double b) { return std::abs(a - b) <= 4e-7 * b; }

std::string WhyTotal(double clicks, double shown, absl::string_view where) {
  return absl::StrCat("its ", Counted(std::llrint(clicks), "click"), " and ",
                      Counted(std::llrint(shown), "impression"),
                      " are the sums of the rows ", where,
                      ", so it is a total; remove it");
}

}  // namespace

bool TotalFinder::Counts::Equals(const Counts& other) const {
  return IsSameCount(clicks, other.clicks) && IsSameCount(shown, other.shown);
}

bool TotalFinder::Counts::HasRateOf(const Counts& other) const {
  return IsSameCount(clicks * other.shown, other.clicks * shown);
}

bool TotalFinder::IsTelling(const Counts& total, uint64_t rows, bool at_edge) {
  const int signs = int{at_edge} + int{rows >= 3} + int{total.shown >= 1000};
  return rows >= 2 && total.shown >= kLeastTotal && signs >= 2;
}

void TotalFinder::Doubt(absl::string_view why, size_t row, const Batch& batch) {
  if (std::exchange(has_warned_, true)) return;
  observer_.Warn(absl::StrCat(place_.Where(batch.rows.rows[row].line), ": ",
                              why, "; if it is a total, remove it"));
}

bool TotalFinder::JudgeRow(const Counts& counts, size_t row, Batch& batch) {
  FileSums& sums = *sums_;
  const std::vector<size_t>& called = batch.rows.called_totals;
  const bool is_called = std::binary_search(called.begin(), called.end(), row);
  const bool at_edge =
      batch.part.ends_block && row + 1 == batch.rows.rows.size();
  const bool adds_up =
      sums.rows > 0 &&
      (counts.Equals(sums.all) || (is_called && counts.Equals(sums.section)));
  // A few rows of one rate may well add up by design.
  const bool is_sure =
      adds_up &&
      (is_called || (IsTelling(counts, sums.rows, at_edge) &&
                     (!counts.HasRateOf(sums.last) || sums.rows >= 10)));
  if (is_called) sums.section = {};
  if (is_sure) {
    batch.rows.bad_rows[row] = {"",
                                WhyTotal(counts.clicks, counts.shown, "above")};
  } else if (adds_up && sums.rows >= 2 && counts.shown >= kLeastTotal) {
    Doubt("its counts are the sums of the rows above", row, batch);
  }
  return is_sure || (is_called && sums.rows > 0);
}

void TotalFinder::JudgeFirstRow(std::optional<size_t> row, Batch& batch) {
  const FileSums& sums = *sums_;
  const Counts rest = {sums.all.clicks - sums.first.clicks,
                       sums.all.shown - sums.first.shown};
  if (!sums.first.Equals(rest) || !IsTelling(rest, sums.rows - 1, true) ||
      (rest.HasRateOf(sums.last) && sums.rows <= 10))
    return;
  const std::string why = WhyTotal(rest.clicks, rest.shown, "below");
  // Once it has been learned, it is too late to skip it.
  batch.rows.bad_rows[row.value_or(batch.rows.rows.size() - 1)] =
      row ? BadRow{"", why}
          : BadRow{"", absl::StrCat("see ", sums.first_place, ": ", why), true};
  sums_.reset();
}

void TotalFinder::Look(Batch& batch) {
  const BlockPart& part = batch.part;
  const Buffer<Row>& rows = batch.rows.rows;
  if (part.layout->packed || rows.empty()) return;
  if (!sums_ || sums_->pass != part.place.pass ||
      sums_->file != part.place.file)
    sums_ = {part.place.pass, part.place.file};
  FileSums& sums = *sums_;
  auto& bad_rows = batch.rows.bad_rows;
  std::optional<size_t> first_row;
  for (size_t r = 0; r < rows.size(); ++r) {
    const Counts counts = {
        std::rint(double{rows[r].label} * rows[r].impressions),
        rows[r].impressions};
    if (bad_rows.contains(r) || JudgeRow(counts, r, batch)) continue;
    if (sums.rows++ == 0) {
      sums.first = counts;
      sums.first_place = place_.Where(rows[r].line);
      first_row = r;
    }
    sums.all.Add(counts);
    sums.section.Add(counts);
    sums.last = counts;
  }
  if (part.ends_block) JudgeFirstRow(first_row, batch);
  for (const size_t r : batch.rows.called_totals) {
    if (!bad_rows.contains(r))
      Doubt(
          "it is called a total, but is learned, since its counts are not the "
          "sums of the others",
          r, batch);
  }
}

}  // namespace ftrl
