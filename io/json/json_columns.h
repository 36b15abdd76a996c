// The columns that the first rows of JSON show.

#ifndef FTRL_IO_JSON_JSON_COLUMNS_H_
#define FTRL_IO_JSON_JSON_COLUMNS_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace ftrl {

struct NamedColumn {
  std::string name;
  bool is_list = false;
  bool is_null = true;
};

// Of the sound rows among `lines`: the keys of the first, those that hold
// lists, and those that a quarter of them fill. If none is sound, the error
// tells of the first.
absl::StatusOr<std::vector<NamedColumn>> FirstJsonColumns(
    absl::string_view lines);

}  // namespace ftrl

#endif  // FTRL_IO_JSON_JSON_COLUMNS_H_
