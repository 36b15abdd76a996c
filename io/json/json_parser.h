// JSON Lines: a table whose rows name their columns. A value has the features
// of its text in CSV.

#ifndef FTRL_IO_JSON_JSON_PARSER_H_
#define FTRL_IO_JSON_JSON_PARSER_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "io/rows/parser.h"

namespace ftrl {

// `layout` must outlive the parser. If it is one of requests, the first row of
// a block is a context, which is part of each later row. Its features come
// once, in that first row. It needs no base margin, and the others get any that
// it has. A key with a value in both is a fault.
std::unique_ptr<Parser> MakeJsonParser(const FileLayout& layout,
                                       ParseOptions options,
                                       FieldTable& fields);

bool LooksLikeJson(absl::string_view line);

// The columns that the first rows of JSON show.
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

#endif  // FTRL_IO_JSON_JSON_PARSER_H_
