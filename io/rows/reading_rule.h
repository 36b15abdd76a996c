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

// Of the file of a model or an export with this schema.
inline uint32_t FormatVersionOf(const Schema& schema) {
  return schema.reading_rule() > kFirstReadingRule ? 2 : 1;
}

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_READING_RULE_H_
