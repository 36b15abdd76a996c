#include "trainer/stream/total_finder.h"

#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "io/base/text.h"

namespace ftrl {
namespace {

// Smaller counts often add up by chance.
constexpr double kMinTotal = 50;

// Allows for rounding, since a Row stores its counts as floats.
bool IsSameCount(double a, double b) { return std::abs(a - b) <= 4e-7 * b; }

std::string TotalMessage(double clicks, double impressions,
                         absl::string_view where) {
  return absl::StrCat("its ", Counted(std::llrint(clicks), "click"), " and ",
                      Counted(std::llrint(impressions), "impression"),
                      " are the sums of the rows ", where,
                      ", so it is a total; remove it");
}

}  // namespace

bool TotalFinder::Counts::Equals(const Counts& other) const {
  return IsSameCount(clicks, other.clicks) &&
         IsSameCount(impressions, other.impressions);
}

bool TotalFinder::Counts::HasRateOf(const Counts& other) const {
  return IsSameCount(clicks * other.impressions, other.clicks * impressions);
}

bool TotalFinder::IsConclusive(const Counts& total, uint64_t rows,
                               bool at_edge) {
  const int signs =
      int{at_edge} + int{rows >= 3} + int{total.impressions >= 1000};
  return rows >= 2 && total.impressions >= kMinTotal && signs >= 2;
}

bool TotalFinder::IsTotalOfRowsAbove(const Counts& counts, size_t row,
                                     const Batch& batch) {
  const FileSums& sums = *sums_;
  const bool sums_all = sums.rows > 0 && counts.Equals(sums.all);
  // A file that has had one total is a report, so more are expected.
  if (sums.section)
    return counts.impressions > 0 && (sums_all || counts.Equals(*sums.section));
  if (!sums_all) return false;
  const bool at_edge =
      batch.part.ends_block && row + 1 == batch.rows.rows.size();
  // A few rows with the same click rate may add up by design.
  if (IsConclusive(counts, sums.rows, at_edge) &&
      (!counts.HasRateOf(sums.last) || sums.rows >= 10))
    return true;
  if (sums.rows >= 2 && counts.impressions >= kMinTotal &&
      !std::exchange(has_warned_, true))
    observer_.Warn(place_.Where(batch.rows.rows[row].line) +
                   ": its counts are the sums of the rows above; if it is a "
                   "total, remove it");
  return false;
}

bool TotalFinder::IsFirstRowTotal() const {
  const FileSums& sums = *sums_;
  const Counts rest = {sums.all.clicks - sums.first.clicks,
                       sums.all.impressions - sums.first.impressions};
  return sums.first.Equals(rest) && IsConclusive(rest, sums.rows - 1, true) &&
         (!rest.HasRateOf(sums.last) || sums.rows > 10);
}

std::map<size_t, BadRow> TotalFinder::Find(const Batch& batch) {
  const BlockPart& part = batch.part;
  const Buffer<Row>& rows = batch.rows.rows;
  std::map<size_t, BadRow> totals;
  if (part.layout->packed || rows.empty()) return totals;
  if (!sums_ || sums_->pass != part.place.pass ||
      sums_->file != part.place.file)
    sums_ = {part.place.pass, part.place.file};
  FileSums& sums = *sums_;

  std::optional<size_t> first_row;
  for (size_t r = 0; r < rows.size(); ++r) {
    if (batch.rows.bad_rows.contains(r)) continue;
    const Counts counts = {
        std::rint(double{rows[r].label} * rows[r].impressions),
        rows[r].impressions};
    if (IsTotalOfRowsAbove(counts, r, batch)) {
      totals[r] = {"",
                   TotalMessage(counts.clicks, counts.impressions, "above")};
      sums.section = Counts();
      continue;
    }
    if (sums.rows++ == 0) {
      sums.first = counts;
      sums.first_place = place_.Where(rows[r].line);
      first_row = r;
    }
    sums.all.Add(counts);
    if (sums.section) sums.section->Add(counts);
    sums.last = counts;
  }

  if (part.ends_block && IsFirstRowTotal()) {
    const std::string why =
        TotalMessage(sums.first.clicks, sums.first.impressions, "below");
    // If the first row was in an earlier batch, it is too late to skip it, so
    // the error is fatal.
    totals[first_row.value_or(rows.size() - 1)] =
        first_row
            ? BadRow{"", why}
            : BadRow{"", absl::StrCat("see ", sums.first_place, ": ", why),
                     true};
    sums_.reset();
  }
  return totals;
}

}  // namespace ftrl
