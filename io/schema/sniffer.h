// The first step of binding a file (see layout_binder.h): finding its format,
// its dialect and the names of its columns from its first bytes. These
// functions change no state, and their error messages do not include the path.

#ifndef FTRL_IO_SCHEMA_SNIFFER_H_
#define FTRL_IO_SCHEMA_SNIFFER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "io/packed.pb.h"
#include "io/rows/block.h"
#include "io/schema/input_request.h"
#include "io/schema/roles.h"

namespace ftrl {

// A folder named `key=value`, as Hive, Spark and DuckDB write them.
struct Partition {
  bool operator==(const Partition&) const = default;

  std::string key;    // Normalized like a column name.
  std::string value;  // Empty for null.
};

// Returns the partition folders in `path`, outermost first. If two have the
// same key, the inner one wins.
std::vector<Partition> PartitionsOf(absl::string_view path);

// What can be learned from a file itself, before any column has a role.
struct FileShape {
  // Has the format and the dialect, but no columns yet.
  FileLayout layout;
  Names names = {};
  // The default roles of the columns that hold lists. Flags override them.
  std::map<std::string, Column::Role> usual_roles = {};
  Names maps = {};  // The columns whose rows name further columns.
  std::vector<Partition> folders = {};
  // Whether base margins come in a separate array instead of a column.
  bool base_margins_beside = false;
  // Whether labels do. A table then gets an extra last column to hold them.
  bool labels_beside = false;
  size_t header_bytes = 0;
  // What was assumed about the file, and what may be wrong with it.
  std::vector<std::string> notes = {};
  std::string warning = {};
};

// Returns how many bytes at the start of `lines`, which are whole, are comments
// and code fences above JSON Lines. That is 0 for any other format, where such
// a line may be a header or a row. Returns nullopt if only later lines can
// tell.
std::optional<size_t> CommentBytesAboveJson(const InputState& input,
                                            const std::string& path,
                                            absl::string_view lines);

// Returns whether SniffText should be given more lines than `head`, if the file
// has more. A new schema for JSON is based on several rows.
bool WantsMoreLines(const InputState& input, absl::string_view head);

// Returns the shape of a text file. `head` must start with the first line that
// is not blank, and contain all of it. Returns kOutOfRange if a quote in the
// first row is still open at the end of `head`.
absl::StatusOr<FileShape> SniffText(const InputState& input,
                                    const std::string& path,
                                    absl::string_view head);

absl::StatusOr<FileShape> SniffPacked(const InputState& input,
                                      const PackedHeader& header);

// Completes the shape of rows in memory. The caller has set the columns, the
// folders and which separate arrays accompany the rows, and has set
// `layout.has_columns` unless the rows are a matrix.
absl::Status SniffMemory(const InputState& input, FileShape& shape);

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_SNIFFER_H_
