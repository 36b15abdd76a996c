#include "trainer/stream/total_finder.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "io/base/text.h"

namespace ftrl {
namespace {

// A Row holds its counts as floats.
bool IsSameCount(double a, double b) { return std::abs(a - b) <= 4e-7 * b; }

std::string WhyTotal(double clicks, double shown, absl::string_view where) {
  return absl::StrCat("its ", Counted(std::llrint(clicks), "click"), " and ",
                      Counted(std::llrint(shown), "impression"),
                      " are the sums of the rows ", where,
                      ", so it is a total");
}

}  // namespace

bool TotalFinder::Counts::Equals(const Counts& other) const {
  return IsSameCount(clicks, other.clicks) && IsSameCount(shown, other.shown);
}

bool TotalFinder::Counts::HasRateOf(const Counts& other) const {
  return IsSameCount(clicks * other.shown, other.clicks * shown);
}

bool TotalFinder::IsTelling(const Counts& total, uint64_t rows, bool at_edge) {
  return rows >= 2 && total.shown >= 50 &&
         (at_edge || (rows >= 3 && total.shown >= 1000));
}

void TotalFinder::Look(Batch& batch) {
  const BlockPart& part = batch.part;
  if (part.layout->packed || !part.layout->HasRole(Column::IMPRESSIONS)) return;
  if (!sums_ || sums_->pass != part.place.pass ||
      sums_->file != part.place.file)
    sums_ = {part.place.pass, part.place.file};
  FileSums& sums = *sums_;
  const Buffer<Row>& rows = batch.rows.rows;
  auto& bad_rows = batch.rows.bad_rows;
  std::optional<size_t> first_row;
  for (size_t r = 0; r < rows.size(); ++r) {
    if (!bad_rows.empty() && bad_rows.contains(r)) continue;
    const Counts row = {std::rint(double{rows[r].label} * rows[r].impressions),
                        rows[r].impressions};
    if (row.Equals(sums.all) &&
        IsTelling(row, sums.rows, part.ends_block && r + 1 == rows.size())) {
      // Rows of one rate may well be so by design.
      if (!row.HasRateOf(sums.last) || sums.rows >= 10) {
        bad_rows[r] = {
            "", WhyTotal(row.clicks, row.shown, "above") + "; remove it"};
        continue;
      }
      if (part.place.pass == 0)
        observer_.Warn(place_.Where(rows[r].line) +
                       ": its counts are the sums of the rows above; if it is "
                       "a total, remove it");
    }
    if (sums.rows++ == 0) {
      sums.first = row;
      sums.first_place = place_.Where(rows[r].line);
      first_row = r;
    }
    sums.all = {sums.all.clicks + row.clicks, sums.all.shown + row.shown};
    sums.last = row;
  }

  const Counts rest = {sums.all.clicks - sums.first.clicks,
                       sums.all.shown - sums.first.shown};
  if (rows.empty() || !part.ends_block || !sums.first.Equals(rest) ||
      !IsTelling(rest, sums.rows - 1, true) ||
      (rest.HasRateOf(sums.last) && sums.rows <= 10))
    return;
  const std::string why =
      WhyTotal(rest.clicks, rest.shown, "below") + "; remove it";
  // Once it has been learned, it is too late to skip it.
  bad_rows[first_row.value_or(rows.size() - 1)] =
      first_row
          ? BadRow{"", why}
          : BadRow{"", absl::StrCat("see ", sums.first_place, ": ", why), true};
  sums_.reset();
}

}  // namespace ftrl
