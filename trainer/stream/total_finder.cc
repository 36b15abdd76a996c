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
                      ", so it is a row of totals. Remove it");
}

BadRow FinalTotal() {
  return {"", "its counts are the sums of the rows above", false, true};
}

// Returns the number of features in a row, or 0 if that is unknown. A batch
// from an exchange, whose layout lists no columns, has only one rank's
// features, and all ranks must agree on every total.
size_t FeaturesInRow(const Batch& batch, size_t row) {
  const Buffer<uint32_t>& offsets = batch.slots.whole.rows() > row
                                        ? batch.slots.whole.offsets
                                        : batch.features.rows.offsets;
  if (batch.part.layout->columns.empty() || row + 1 >= offsets.size()) return 0;
  return offsets[row + 1] - offsets[row];
}

}  // namespace

TotalFinder::TotalFinder(StreamPlace& place,
                         const std::optional<StreamPosition>& resume,
                         Observer& observer)
    : place_(place), observer_(observer) {
  if (resume)
    sums_ = {resume->pass(),
             resume->file(),
             {resume->rows_above(),
              {resume->clicks_above(), resume->impressions_above()}}};
}

bool TotalFinder::Counts::Equals(const Counts& other, double tolerance) const {
  return IsClose(clicks, other.clicks, tolerance) &&
         IsClose(impressions, other.impressions, tolerance);
}

bool TotalFinder::Counts::HasRateOf(const Counts& other) const {
  return IsClose(clicks * other.impressions, other.clicks * impressions, 4e-7);
}

bool TotalFinder::Sums::IsConclusive(const Counts& total, bool at_edge) const {
  if (MayBeByDesign(total)) return false;
  if (rows < 3) return rows == 2 && at_edge && total.impressions >= 10000;
  return total.impressions >= (at_edge ? kMinTotal : 1000);
}

bool TotalFinder::IsFinalTotal(const Counts& counts, size_t features) const {
  const Sums& above = sums_->above;
  // Small counts come near their sums by chance.
  const bool may_be_off = above.rows >= 3 && counts.impressions >= 1000;
  if (!(may_be_off ? counts.Equals(above.all, kTotalTolerance)
                   : counts.Equals(above.all)))
    return false;
  // The counts of two rows prove little, but a total also leaves empty some
  // cell that the rows fill.
  return above.IsConclusive(counts, true) ||
         (above.rows == 2 && counts.impressions >= kMinTotal &&
          features < sums_->min_features);
}

bool TotalFinder::IsSecondTotal(const Counts& counts) const {
  const Sums& rest = sums_->before_last;
  return rest.rows >= 2 && counts.impressions >= kMinTotal &&
         counts.Equals(rest.all, kTotalTolerance) &&
         sums_->above.last.Equals(rest.all, kTotalTolerance) &&
         !rest.MayBeByDesign(counts);
}

bool TotalFinder::IsSubtotal(const Counts& counts, const Row& row) {
  const FileSums& sums = *sums_;
  const bool sums_all = sums.above.rows > 0 && counts.Equals(sums.above.all);
  // A file that has had one total is a report, so more are expected.
  if (sums.section)
    return counts.impressions > 0 && (sums_all || counts.Equals(*sums.section));
  if (!sums_all) return false;
  if (sums.above.IsConclusive(counts, false)) return true;
  if (sums.above.rows >= 2 && counts.impressions >= kMinTotal &&
      !std::exchange(has_warned_, true))
    observer_.Warn(place_.Where(row.line) +
                   ": its counts are the sums of the rows above; if it is a "
                   "row of totals, remove it");
  return false;
}

bool TotalFinder::IsFirstRowTotal() const {
  const Counts& first = sums_->first;
  Sums rest = sums_->above;
  if (rest.rows-- == 0) return false;
  rest.all.Add({-first.clicks, -first.impressions});
  return first.Equals(rest.all) && rest.IsConclusive(rest.all, true);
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
    position.set_rows_above(sums.above.rows);
    position.set_clicks_above(sums.above.all.clicks);
    position.set_impressions_above(sums.above.all.impressions);
  }
  if (rows.empty()) return totals;

  std::optional<size_t> first_row;
  std::optional<size_t> last_row;
  for (size_t r = 0; r < rows.size(); ++r) {
    const Counts counts = {
        std::rint(double{rows[r].label} * rows[r].impressions),
        rows[r].impressions};
    const bool ends_file =
        part.place.ends_file && part.ends_block && r + 1 == rows.size();
    if (ends_file && IsFinalTotal(counts, FeaturesInRow(batch, r))) {
      totals[r] = FinalTotal();
      return totals;
    }
    if (ends_file && IsSecondTotal(counts)) {
      // A row of an earlier batch can no longer be left out.
      if (last_row) totals[*last_row] = FinalTotal();
      totals[r] = last_row ? FinalTotal()
                           : BadRow{"",
                                    "this row and the one before it are both "
                                    "totals of the rows above. Remove them",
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
    if (sums.above.rows < 2) {
      const size_t features = FeaturesInRow(batch, r);
      if (sums.above.rows == 0 || features < sums.min_features)
        sums.min_features = features;
    }
    if (sums.above.rows == 0) {
      sums.first = counts;
      sums.first_place = place_.Where(rows[r].line);
      first_row = r;
    }
    sums.before_last = sums.above;
    ++sums.above.rows;
    sums.above.all.Add(counts);
    sums.above.last = counts;
    if (sums.section) sums.section->Add(counts);
    last_row = r;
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
