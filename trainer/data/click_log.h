// Generates a synthetic click log like Criteo's. It has 13 counts and 26
// categories, with Criteo's cardinalities and rates of missing values. Values
// are drawn from Zipf's law with exponent 1.2.

#ifndef FTRL_TRAINER_DATA_CLICK_LOG_H_
#define FTRL_TRAINER_DATA_CLICK_LOG_H_

#include <array>
#include <cstdint>
#include <string>

#include "io/formats/format_table.h"
#include "io/tables/table_parser.h"

namespace ftrl {

inline constexpr int kClickColumns = kCriteoCounts + kCriteoCategories;

struct ClickRow {
  // The frequency rank of each column's value, from 1, or 0 for an empty cell.
  std::array<uint32_t, kClickColumns> ranks;
  float margin;  // The hidden model's log-odds.
  bool clicked;
};

// Returns row `index` of the log with this seed. The columns before
// `first_column` are left empty. It is thread-safe.
ClickRow DrawClickRow(uint64_t seed, uint64_t index, int first_column = 0);

// Returns a well-mixed hash that identifies the feature for the value with this
// rank. Counts in the same bucket share a feature.
uint64_t ClickFeatureId(int column, uint32_t rank);

// These write the log as text, as LogShape specifies. The columns have the
// roles that `--format criteo` gives them.
std::string ClickLogHeader(Format format);
void AppendClickRow(const ClickRow& row, Format format, std::string& out);

}  // namespace ftrl

#endif  // FTRL_TRAINER_DATA_CLICK_LOG_H_
