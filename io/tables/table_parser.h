// Parsing and format detection for delimited text: CSV, TSV and Criteo.

#ifndef FTRL_IO_TABLES_TABLE_PARSER_H_
#define FTRL_IO_TABLES_TABLE_PARSER_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "io/input.pb.h"
#include "io/rows/parser.h"

namespace ftrl {

// Returns a parser of delimited text. `layout` and `fields` must outlive it.
std::unique_ptr<Parser> MakeTableParser(const FileLayout& layout,
                                        ParseOptions options,
                                        FieldTable& fields);

// Returns the length of the complete rows at the start of `text`. A line feed
// that is quoted or escaped does not end a row.
size_t WholeTableRows(absl::string_view text, const FileLayout& layout);

// These guess the format of a file from one of its lines.
bool LooksLikeTsv(absl::string_view line);
bool LooksLikeCsv(absl::string_view line);

// Criteo Labs' display advertising data is tab-separated and has no header.
// Each row holds a label, the counts, and then the categories.
inline constexpr int kCriteoCounts = 13;
inline constexpr int kCriteoCategories = 26;

bool LooksLikeCriteo(absl::string_view line);
// Returns the column names: `label`, `i1` to `i13`, and `c1` to `c26`.
std::vector<std::string> CriteoColumns();
// Returns the role of a feature column: BUCKET for a count, or else CATEGORY.
Column::Role CriteoRole(absl::string_view column);

}  // namespace ftrl

#endif  // FTRL_IO_TABLES_TABLE_PARSER_H_
