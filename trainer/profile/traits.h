// What the values of a column show it to be. These functions are never told the
// column's name, so no decision can rest on one.

#ifndef FTRL_TRAINER_PROFILE_TRAITS_H_
#define FTRL_TRAINER_PROFILE_TRAITS_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "trainer/profile/profile.h"

namespace ftrl {

// The share of the first cells whose text passes `test`; 0 if there are none.
double ShareOfCells(const ColumnProfile& column,
                    absl::FunctionRef<bool(absl::string_view)> test);

// The numbers of the first cells; none if any of those holds other text.
std::vector<double> NumbersOf(const ColumnProfile& column);

// The `--time-format` that reads the column, or "" if it holds no times. Whole
// numbers are times only if they rise with the rows, since ids look like them.
absl::string_view TimeFormatOf(const ColumnProfile& column);

// Whether it has many numbers, most of which are not whole.
bool HoldsFractions(const ColumnProfile& column);

// Whether it has many whole numbers that are commonest near zero, with a long
// tail that has gaps. Counts do, and so do ids that are numbered by popularity.
bool MayHoldCounts(const ColumnProfile& column);

// Whether it has hundreds of whole numbers and hardly a gap between them, as
// ids do that were given out in turn.
bool IsNumbering(const ColumnProfile& column);

// Whether at least this share of its cells, of 100 or more, have a new value.
bool IsUnique(const ColumnProfile& column, double share);

// Whether hardly any value comes back long after it was first seen.
bool NeverReturns(const ColumnProfile& column);

// Whether it has several values, each in one run of rows, as a column does by
// which the rows are sorted, or the id of a request.
bool IsGrouped(const ColumnProfile& column);

// Whether its values may rightly give way to others, as a date's do. They come
// in long runs or are times, and are numbers, booleans, text with a digit, or
// names of months or weekdays.
bool MayBeDate(const ColumnProfile& column);

// The kinds of characters in its first cell, such as "9-9-9" for 2024-03-14 and
// "Aa" for March. A date that is respelt changes its shape.
std::string ShapeOf(const ColumnProfile& column);

// Whether the column gives the label away, beyond chance: it is filled for one
// class only, or it is empty or unlike the other rows only in the rarer class.
bool LeaksLabel(const ColumnProfile& column, const Profile& profile);

}  // namespace ftrl

#endif  // FTRL_TRAINER_PROFILE_TRAITS_H_
