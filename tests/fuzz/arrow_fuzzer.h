// The fuzz target `arrow`: the reader of Arrow tables.

#ifndef FTRL_TESTS_FUZZ_ARROW_FUZZER_H_
#define FTRL_TESTS_FUZZ_ARROW_FUZZER_H_

#include "absl/strings/string_view.h"

namespace ftrl {

// Builds a structurally valid table whose types, nesting, offsets, nulls and
// values come from `bytes`, and reads it. Aborts unless each row has the
// features that its values give when they are read from flat columns.
void FuzzArrow(absl::string_view bytes);

}  // namespace ftrl

#endif  // FTRL_TESTS_FUZZ_ARROW_FUZZER_H_
