// JSON Lines: a table whose rows name their columns. A value has the features
// of its text in CSV.

#ifndef FTRL_IO_JSON_JSON_PARSER_H_
#define FTRL_IO_JSON_JSON_PARSER_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "io/rows/parser.h"

namespace ftrl {

// `layout` must outlive the parser.
std::unique_ptr<Parser> MakeJsonParser(const FileLayout& layout,
                                       ParseOptions options,
                                       FieldTable& fields);

bool LooksLikeJson(absl::string_view line);

struct NamedColumn {
  std::string name;
  bool is_list = false;
  bool is_null = true;
};

// The distinct columns of the first of `lines` that is sound. If none is, the
// error tells of the first.
absl::StatusOr<std::vector<NamedColumn>> FirstJsonColumns(
    absl::string_view lines);

}  // namespace ftrl

#endif  // FTRL_IO_JSON_JSON_PARSER_H_
