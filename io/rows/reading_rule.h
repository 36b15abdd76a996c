// The rules by which a few kinds of row become features. A model must go on
// reading them as it learned them, so it remembers its rule.
//
//                                  Rule 1               Rule 2
//   VW text `|n :3 :4`             one feature of 7     two, by position
//   VW text `|n:2 c:text`          the value 2          the value 1
//   a float32 category 1234567     `1234567`            `1.234567e+06`
//
// Rule 2 is what Vowpal Wabbit reads and pandas writes. A row that the two
// differ on is "disputed".

#ifndef FTRL_IO_ROWS_READING_RULE_H_
#define FTRL_IO_ROWS_READING_RULE_H_

#include <cstdint>

#include "io/input.pb.h"

namespace ftrl {

inline constexpr uint32_t kFirstReadingRule = 1;
inline constexpr uint32_t kReadingRule = 2;

// Of a model, an export or a packed file with this schema.
inline uint32_t FormatVersionOf(const Schema& schema) {
  const Dialect& dialect = schema.dialect();
  bool is_new = schema.reading_rule() > kFirstReadingRule || schema.open() ||
                dialect.format() > FORMAT_VW || !dialect.missing().empty() ||
                dialect.has_decimal() || dialect.has_thousands() ||
                dialect.has_escape() || dialect.has_encoding() ||
                dialect.has_time_format() || dialect.has_time_zone() ||
                dialect.has_partition_columns();
  for (const Column& column : schema.columns())
    is_new |= column.role() > Column::IMPRESSIONS || column.has_source();
  return is_new ? 2 : 1;
}

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_READING_RULE_H_
