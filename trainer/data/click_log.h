// A synthetic click log in the shape of Criteo's: 13 counts and 26 categories
// with its cardinalities and gaps, drawn from Zipf's law with exponent 1.2.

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
  // Of each column's value, by frequency, from 1; 0 for an empty cell.
  std::array<uint32_t, kClickColumns> ranks;
  float margin;  // Of the hidden model.
  bool clicked;
};

// Row `index` of the log with this seed, in which the columns before
// `first_column` are empty. Any thread may call it.
ClickRow DrawClickRow(uint64_t seed, uint64_t index, int first_column = 0);

// Well-mixed bits that stand for the feature which a value gives.
uint64_t ClickFeatureId(int column, uint32_t rank);

// As in LogShape. The roles are those of --format criteo.
std::string ClickLogHeader(Format format);
void AppendClickRow(const ClickRow& row, Format format, std::string& out);

}  // namespace ftrl

#endif  // FTRL_TRAINER_DATA_CLICK_LOG_H_
