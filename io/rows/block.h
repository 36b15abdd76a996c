// A run of whole rows, not yet parsed, with what a parser needs to know of the
// file that they came from.

#ifndef FTRL_IO_ROWS_BLOCK_H_
#define FTRL_IO_ROWS_BLOCK_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "io/base/buffer.h"
#include "io/input.pb.h"
#include "io/rows/late_columns.h"
#include "io/rows/numbers.h"
#include "io/rows/time_format.h"

namespace ftrl {

constexpr bool IsFeature(Column::Role role) {
  return role == Column::CATEGORY || role == Column::NUMERIC ||
         role == Column::BUCKET || role == Column::MULTI;
}

// Where a file has the text that rows are sliced or grouped by.
struct KeySource {
  enum class Kind : uint8_t { kCell, kId, kGroup, kField, kTime, kPair };

  Kind kind;
  uint32_t cell = 0;
  std::string field = {};
  TimePart part = {};
  // A pair joins the key that `cell` numbers with the next one.
};

class FieldTable;
class Parser;
struct FileLayout;
struct ParseOptions;

// The length of the whole rows at the start of `text`.
using RowSplitter = size_t (*)(absl::string_view text, const FileLayout&);
using ParserMaker = std::unique_ptr<Parser> (*)(const FileLayout&, ParseOptions,
                                                FieldTable&);

struct FileLayout {
  bool HasKey(KeySource::Kind kind) const {
    return absl::c_any_of(
        keys, [&](const KeySource& key) { return key.kind == kind; });
  }

  bool HasRole(Column::Role role) const {
    return absl::c_any_of(
        columns, [&](const Column& column) { return column.role() == role; });
  }

  // Whether the run is within its limit of keys, with this one.
  bool AdmitsKey(absl::string_view name) const {
    return !all_keys || all_keys->Admit(name);
  }

  Format format = {};  // Of the text that was packed, if `packed`.
  bool has_columns = false;
  bool is_text = false;
  bool packed = false;
  bool needs_label = false;
  bool has_id_column = false;
  // The rows are requests to score, which come one at a time and for ever.
  bool of_requests = false;
  // Rows in memory have their groups beside them.
  bool has_groups_beside = false;
  std::shared_ptr<KeyCounter> all_keys;  // Null for requests.
  // As in Schema.
  bool sums_unnamed_values = false;
  bool float32_exponents = false;
  std::vector<KeySource> keys;
  ParserMaker make_parser = nullptr;
  RowSplitter whole_rows = nullptr;  // Null unless the rows are text.

  // Tables only.
  bool names_columns = false;  // Rows may, beyond `columns`.
  char delimiter = ',';
  bool quotes = false;
  // A quoted cell may hold lines that look like rows.
  bool trusts_quotes = false;
  // A row of empty cells is a row, unless only such rows follow it.
  bool keeps_empty_rows = false;
  char escape = 0;
  bool has_header = false;
  std::string multi_separator;
  // With this run's roles: the file's cells in their order, then the columns
  // that its folders give, and then the parts of its time.
  std::vector<Column> columns;
  size_t cells = 0;
  std::vector<std::string> folder_values;
  CellSpelling spelling;
  TimeFormat time_format;
  absl::TimeZone time_zone;
  TimeWindow window;
  LateRoles late_roles;                   // With `names_columns`.
  std::shared_ptr<AwaitedNames> awaited;  // Likewise; null for requests.
};

struct BlockPlace {
  uint32_t pass = 0;
  uint32_t file = 0;
  uint64_t offset = 0;  // In the file's bytes after decompression.
  // How far the file on disk had been read before and after this block.
  uint64_t disk_begin = 0;
  uint64_t disk_end = 0;
  // The lines above the block. Known only for the first that a file gives.
  std::optional<uint64_t> lines_above = std::nullopt;
  // Those of them that are rows of delimiters only.
  uint64_t delimiter_only_rows_above = 0;
  // Of all the bytes before the block, if it was asked for and the file cannot
  // seek.
  std::optional<uint64_t> checksum_above = std::nullopt;
  // Nothing followed for a while, so the writer may be waiting for answers.
  bool paused = false;
  // The block is a pipe's last row, which has no line end.
  bool may_be_cut = false;
};

// Rows `begin` to `end` of a table or matrix in memory.
struct MemorySlice {
  std::shared_ptr<const void> chunk;  // Its parser knows the type.
  size_t begin = 0;
  size_t end = 0;
  // If given beside the rows; index 0 is row `begin`.
  const float* labels = nullptr;
  const float* weights = nullptr;
  const float* base_margins = nullptr;
  const int64_t* groups = nullptr;
};

struct Block {
  // Lines, each with its line feed; or one record of a packed file.
  Buffer<char> bytes;
  MemorySlice memory;
  BlockPlace place;
  std::shared_ptr<const FileLayout> layout;
};

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_BLOCK_H_
