#include "trainer/stream/total_finder.h"

#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "io/base/text.h"

namespace ftrl {
namespace {

// Smaller counts often add up by chance.
constexpr double kMinTotal = 50;

// A platform computes its total apart from its rows, so they may differ a
// little.
constexpr double kTotalTolerance = 0.02;

bool IsClose(double a, double b, double tolerance) {
  return std::abs(a - b) <= tolerance * b;
}

std::string TotalMessage(double clicks, double impressions,
                         absl::string_view where) {
  return absl::StrCat("its ", Counted(std::llrint(clicks), "click"), " and ",
                      Counted(std::llrint(impressions), "impression"),
                      " are the sums of the rows ", where,
                      ", so it is a total; remove it");
}

}  // namespace

TotalFinder::TotalFinder(StreamPlace& place,
                         const std::optional<StreamPosition>& resume,
                         Observer& observer)
    : place_(place), observer_(observer) {
  if (resume)
    sums_ = {resume->pass(),
             resume->file(),
             resume->rows_above(),
             {resume->clicks_above(), resume->impressions_above()}};
}

bool TotalFinder::Counts::Equals(const Counts& other, double tolerance) const {
  return IsClose(clicks, other.clicks, tolerance) &&
         IsClose(impressions, other.impressions, tolerance);
}

bool TotalFinder::Counts::HasRateOf(const Counts& other) const {
  return IsClose(clicks * other.impressions, other.clicks * impressions, 4e-7);
}

bool TotalFinder::IsConclusive(const Counts& total, uint64_t rows,
                               bool at_edge) {
  if (rows < 3) return rows == 2 && at_edge && total.impressions >= 10000;
  return total.impressions >= (at_edge ? kMinTotal : 1000);
}

bool TotalFinder::IsFinalTotal(const Counts& counts) const {
  const FileSums& sums = *sums_;
  // Small counts come near their sums by chance, and a few rows with the same
  // click rate may add up by design.
  const bool may_be_off = sums.rows >= 3 && counts.impressions >= 1000;
  return (may_be_off ? counts.Equals(sums.all, kTotalTolerance)
                     : counts.Equals(sums.all)) &&
         IsConclusive(counts, sums.rows, true) &&
         (!counts.HasRateOf(sums.last) || sums.rows >= 10);
}

bool TotalFinder::IsSubtotal(const Counts& counts, const Row& row) {
  const FileSums& sums = *sums_;
  const bool sums_all = sums.rows > 0 && counts.Equals(sums.all);
  // A file that has had one total is a report, so more are expected.
  if (sums.section)
    return counts.impressions > 0 && (sums_all || counts.Equals(*sums.section));
  if (!sums_all) return false;
  if (IsConclusive(counts, sums.rows, false) &&
      (!counts.HasRateOf(sums.last) || sums.rows >= 10))
    return true;
  if (sums.rows >= 2 && counts.impressions >= kMinTotal &&
      !std::exchange(has_warned_, true))
    observer_.Warn(place_.Where(row.line) +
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
  if (part.layout->packed) return totals;
  if (!sums_ || sums_->pass != part.place.pass ||
      sums_->file != part.place.file)
    sums_ = {part.place.pass, part.place.file};
  FileSums& sums = *sums_;

  if (part.starts_block) {
    StreamPosition& position = place_.mutable_position();
    position.set_rows_above(sums.rows);
    position.set_clicks_above(sums.all.clicks);
    position.set_impressions_above(sums.all.impressions);
  }
  if (rows.empty()) return totals;

  std::optional<size_t> first_row;
  for (size_t r = 0; r < rows.size(); ++r) {
    const Counts counts = {
        std::rint(double{rows[r].label} * rows[r].impressions),
        rows[r].impressions};
    if (part.place.ends_file && part.ends_block && r + 1 == rows.size() &&
        IsFinalTotal(counts)) {
      totals[r] = {"", "its counts are the sums of the rows above", false,
                   true};
      return totals;
    }
    if (batch.rows.bad_rows.contains(r)) continue;
    if (IsSubtotal(counts, rows[r])) {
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
