// The first step of binding a file: finding its format, its dialect and the
// names of its columns, from its first bytes. These functions change no state,
// and their errors give the cause without the path.

#ifndef FTRL_IO_SCHEMA_SNIFFER_H_
#define FTRL_IO_SCHEMA_SNIFFER_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "io/packed.pb.h"
#include "io/rows/block.h"
#include "io/schema/input_request.h"
#include "io/schema/roles.h"

namespace ftrl {

// Folders named `key=value`, as Hive, Spark and DuckDB write them.
struct Partition {
  bool operator==(const Partition&) const = default;

  std::string key;    // As a column's name.
  std::string value;  // Empty for null.
};

// Those of the folders in `path`, outermost first. Of two with one key, the
// inner counts.
std::vector<Partition> PartitionsOf(absl::string_view path);

// What a file shows of itself, before any column has a role.
struct FileShape {
  // Has the format and the dialect, but no columns yet.
  FileLayout layout;
  Names names = {};
  // The roles of those columns that hold lists, unless a flag gives another.
  std::map<std::string, Column::Role> usual_roles = {};
  Names maps = {};  // The columns whose rows name further columns.
  std::vector<Partition> folders = {};
  // Whether base margins come in an array, and not in a column.
  bool base_margins_beside = false;
  size_t header_bytes = 0;
  // What was assumed about the file, and what may be wrong with it.
  std::vector<std::string> notes = {};
  std::string warning = {};
};

// Returns whether SniffText needs more lines than `head`, if the file has any.
// The first rows of JSON decide a new schema.
bool WantsMoreLines(const InputState& input, absl::string_view head);

// `head` starts with the first line that is not blank, and holds all of it.
// Returns kOutOfRange if a quote is still open at the end of `head`.
absl::StatusOr<FileShape> SniffText(const InputState& input,
                                    const std::string& path,
                                    absl::string_view head);

absl::StatusOr<FileShape> SniffPacked(const InputState& input,
                                      const PackedHeader& header);

// What is known of rows in memory before they are read.
struct MemoryShape {
  bool is_table = false;  // Otherwise it is a matrix.
  // These three are as in FileShape.
  Names columns;
  std::map<std::string, Column::Role> usual_roles;
  Names maps;
  std::string path;  // Empty unless the rows come from a file.
  // Which arrays come beside the rows. With labels, a table gets one more
  // column, the last, to hold them.
  bool labels_beside = false;
  bool base_margins_beside = false;
  bool groups_beside = false;
};

absl::StatusOr<FileShape> SniffMemory(const InputState& input,
                                      const MemoryShape& memory);

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_SNIFFER_H_
