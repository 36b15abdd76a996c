// How text is spelt: checking the flags that say so, and putting them to work.

#ifndef FTRL_IO_SCHEMA_DIALECTS_H_
#define FTRL_IO_SCHEMA_DIALECTS_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "io/input.pb.h"
#include "io/rows/block.h"

namespace ftrl {

// Checks each flag by itself.
absl::Status CheckDialect(const Dialect& asked);

// What is `asked` replaces what is `stored`.
void MergeDialect(const Dialect& asked, Dialect& stored);

// The flags of format version 2 that give `dialect`, each with any value.
std::vector<std::pair<std::string, std::string>> SpellingFlags(
    const Dialect& dialect);

// Sets how `layout` reads numbers, missing values and times.
absl::Status ApplyDialect(const Dialect& dialect, FileLayout& layout);

// Sets the window of `layout`, which has its columns and its dialect.
absl::Status ApplyWindow(const InputOptions& options, FileLayout& layout);

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_DIALECTS_H_
