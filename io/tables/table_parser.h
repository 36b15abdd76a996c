// The parser of CSV, TSV and Criteo text.

#ifndef FTRL_IO_TABLES_TABLE_PARSER_H_
#define FTRL_IO_TABLES_TABLE_PARSER_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "io/input.pb.h"
#include "io/rows/parser.h"

namespace ftrl {

// `layout` must outlive the parser.
std::unique_ptr<Parser> MakeTableParser(const FileLayout& layout,
                                        ParseOptions options,
                                        FieldTable& fields);

// For quoted cells, which may hold line ends.
size_t WholeTableRows(absl::string_view text, const FileLayout& layout);

bool LooksLikeTsv(absl::string_view line);
bool LooksLikeCsv(absl::string_view line);

// The table of Criteo Labs' display-ad data: tabs, no header, and fixed
// columns.
inline constexpr int kCriteoCounts = 13;
inline constexpr int kCriteoCategories = 26;

bool LooksLikeCriteo(absl::string_view line);
std::vector<std::string> CriteoColumns();
Column::Role CriteoRole(absl::string_view column);

}  // namespace ftrl

#endif  // FTRL_IO_TABLES_TABLE_PARSER_H_
