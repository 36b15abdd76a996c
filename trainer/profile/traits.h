// Infers what kind of data a column holds from its profile. These functions
// never see the column's name, so no decision can depend on it. Those that look
// at text use ColumnProfile::texts.

#ifndef FTRL_TRAINER_PROFILE_TRAITS_H_
#define FTRL_TRAINER_PROFILE_TRAITS_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "trainer/profile/profile.h"

namespace ftrl {

// Returns the share of the cells whose text passes `test`, or 0 if there
// are none.
double ShareOfCells(const ColumnProfile& column,
                    absl::FunctionRef<bool(absl::string_view)> test);
// Returns the share of the cells whose text contains `mark`.
double ShareHolding(const ColumnProfile& column, char mark);

// Returns the numbers in the cells, skipping missing values. The result
// is empty if any cell holds other text, such as the zero-padded code 007.
std::vector<double> NumbersOf(const ColumnProfile& column);

// Returns the `--time-format` that parses the column, or "" if it does not hold
// times. Whole numbers count as times only if they increase with the rows,
// since ids look the same.
absl::string_view TimeFormatOf(const ColumnProfile& column);

// Returns whether the column has many distinct numbers, most of which are not
// whole.
bool HoldsFractions(const ColumnProfile& column);

// Returns whether the column has many whole numbers that are most frequent near
// zero, with a long, sparse tail. This is true of counts, but also of ids that
// are numbered by popularity.
bool MayHoldCounts(const ColumnProfile& column);

// Returns whether the column has hundreds of whole numbers with few gaps
// between them, like sequentially assigned ids.
bool IsNumbering(const ColumnProfile& column);

// Returns whether the column has at least 100 cells, and at least `share` of
// them hold a value that was not seen before.
bool IsUnique(const ColumnProfile& column, double share);

// Returns whether values almost never recur long after they were first seen.
bool NeverReturns(const ColumnProfile& column);

// Returns whether a value is followed by itself far more often than by chance,
// or there is only one value.
bool ComesInRuns(const ColumnProfile& column);

// Returns whether the values may legitimately be replaced over time, like a
// date's. Either they are times, or they come in long runs and are booleans,
// text with a digit, or names of months or weekdays.
bool MayBeDate(const ColumnProfile& column);

// Returns the pattern of character classes in the first cell, such as "9-9-9"
// for 2024-03-14 and "Aa" for March. It changes when a date's format does.
std::string ShapeOf(const ColumnProfile& column);

}  // namespace ftrl

#endif  // FTRL_TRAINER_PROFILE_TRAITS_H_
