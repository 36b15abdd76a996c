// The input of a parser: a Block of whole, unparsed rows, and the FileLayout
// that says how to read the file that they came from.

#ifndef FTRL_IO_ROWS_BLOCK_H_
#define FTRL_IO_ROWS_BLOCK_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "io/base/buffer.h"
#include "io/base/globs.h"
#include "io/input.pb.h"
#include "io/rows/late_columns.h"
#include "io/rows/numbers.h"
#include "io/rows/text_spans.h"
#include "io/rows/time_format.h"

namespace ftrl {

constexpr bool IsFeature(Column::Role role) {
  return role == Column::CATEGORY || role == Column::NUMERIC ||
         role == Column::BUCKET || role == Column::MULTI;
}

// Says where to find a key, which is the text that rows are sliced or grouped
// by.
struct KeySource {
  enum class Kind : uint8_t {
    kCell,
    kId,
    kGroup,
    kField,
    kHistory,
    kTime,
    kPair
  };

  Kind kind;
  // For kCell, the index of the cell. For kPair, an index into
  // FileLayout::keys; the pair joins that key and the next one.
  uint32_t cell = 0;
  std::string field = {};
  TimePart part = {};
};

class FieldTable;
class Parser;
struct FileLayout;
struct ParseOptions;

// Returns the length in bytes of the complete rows at the start of `text`.
using RowSplitter = size_t (*)(absl::string_view text, const FileLayout&);
using ParserMaker = std::unique_ptr<Parser> (*)(const FileLayout&, ParseOptions,
                                                FieldTable&);

// Describes how one file is read. Its blocks share it and do not change it.
struct FileLayout {
  bool HasKey(KeySource::Kind kind) const {
    return absl::c_any_of(
        keys, [&](const KeySource& key) { return key.kind == kind; });
  }

  bool HasRole(Column::Role role) const {
    return absl::c_any_of(
        columns, [&](const Column& column) { return column.role() == role; });
  }

  // Counts `name` among the run's distinct keys, and returns false if that puts
  // the run over the limit.
  bool AdmitsKey(absl::string_view name) const {
    return !all_keys || all_keys->Admit(name);
  }

  Format format = {};  // If `packed`, the format of the original text.
  bool has_columns = false;
  bool is_text = false;
  bool packed = false;
  bool needs_label = false;
  bool has_id_column = false;
  // The rows are counts, so the last may be their total.
  bool may_end_in_total = false;
  // The rows are scoring requests, which arrive one at a time and never end.
  bool is_request = false;
  // The rows are in memory, and MemorySlice::groups holds their groups.
  bool has_groups_beside = false;
  std::shared_ptr<KeyCounter> all_keys;  // Null for requests.
  // Compatibility settings for older models; see Schema in io/input.proto.
  bool sums_unnamed_values = false;
  bool float32_exponents = false;
  std::vector<KeySource> keys;
  ParserMaker make_parser = nullptr;
  RowSplitter whole_rows = nullptr;  // Null unless the rows are text.

  // The remaining members apply only to tables.
  //
  // Whether rows may name columns that are not in `columns`.
  bool names_columns = false;
  char delimiter = ',';
  bool quotes = false;
  // Whether a quoted cell may contain lines that look like rows.
  bool trusts_quotes = false;
  // Whether a row of empty cells counts as a row. Such rows at the end of the
  // file never count.
  bool keeps_empty_rows = false;
  char escape = 0;
  bool has_header = false;
  bool key_value_lists = false;  // See Dialect in io/input.proto.
  std::string multi_separator;
  // By column name, the bytes that split a list in place of `multi_separator`.
  std::map<std::string, ByteSet> separators;
  // The columns, with their roles in this run: first the file's cells in order,
  // then the columns taken from folder names, then the parts of the time.
  std::vector<Column> columns;
  size_t cells = 0;
  std::vector<std::string> folder_values;
  CellSpelling spelling;
  TimeFormat time_format;
  absl::TimeZone time_zone;
  TimeWindow window;
  // These are used only if `names_columns`. `awaited` is null for requests.
  LateRoles late_roles;
  GlobList late_lenient;  // Matches the late columns that are lenient.
  std::shared_ptr<AwaitedNames> awaited;
};

// The position of a block in the input.
struct BlockPlace {
  uint32_t pass = 0;
  uint32_t file = 0;
  uint64_t offset = 0;  // In the file's bytes after decompression.
  // How far the file on disk had been read before and after this block.
  uint64_t disk_begin = 0;
  uint64_t disk_end = 0;
  // The number of lines before the block. Set only for the first block that is
  // read from a file.
  std::optional<uint64_t> lines_above = std::nullopt;
  // How many of those lines contain nothing but delimiters.
  uint64_t delimiter_only_rows_above = 0;
  // The checksum of all bytes before the block. Set only if it was requested
  // and the file cannot seek.
  std::optional<uint64_t> checksum_above = std::nullopt;
  // The input paused after this block, so its writer may be waiting for
  // results.
  bool paused = false;
  // The block is a pipe's last row, which has no line end.
  bool may_be_cut = false;
  // The block holds the file's last row. This is set only where it is known
  // whatever the timing; see FileLayout::may_end_in_total.
  bool ends_file = false;
};

// Refers to rows [begin, end) of a table or matrix in memory.
struct MemorySlice {
  std::shared_ptr<const void> chunk;  // Its parser knows the type.
  size_t begin = 0;
  size_t end = 0;
  // Optional arrays that the caller passed with the rows. Index 0 is row
  // `begin`.
  const float* labels = nullptr;
  const float* weights = nullptr;
  const float* base_margins = nullptr;
  const int64_t* groups = nullptr;
};

struct Block {
  // Holds lines of text, each with its line feed, or one record of a packed
  // file.
  Buffer<char> bytes;
  MemorySlice memory;
  BlockPlace place;
  std::shared_ptr<const FileLayout> layout;
};

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_BLOCK_H_
