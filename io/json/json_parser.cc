#include "io/json/json_parser.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "io/base/bytes.h"
#include "io/base/hash_tables.h"
#include "io/base/limits.h"
#include "io/base/status_macros.h"
#include "io/json/json_walker.h"
#include "io/rows/name_hasher.h"
#include "io/rows/numbers.h"
#include "io/tables/cell_reader.h"

namespace ftrl {
namespace {

// Returns true if `text`, which lies in a Buffer and had no escapes, starts
// like a null word. One comparison is enough, because `\N` needs an escape, and
// it is faster than a branch on the size.
bool MayBeNullWord(absl::string_view text) {
  static_assert(kNullWords.size() == 2 && kNullWords[0][0] == '\\' &&
                kNullWords[1].size() == sizeof(uint32_t));
  return LoadBytes<uint32_t>(text.data()) ==
         LoadBytes<uint32_t>(kNullWords[1].data());
}

// Adds each feature as soon as its value is visited. The label, time and other
// special columns are read at the end of the row, since keys may come in any
// order.
class JsonParser final : public TextParser {
 public:
  JsonParser(const FileLayout& layout, ParseOptions options,
             FieldTable& fields);

  void Parse(size_t max_rows, RowBatch& batch, FeatureRows& features) override;

  // Returns a cell of the current row. CellReader reads the row through this.
  CellValue operator[](size_t cell) const {
    return cells_[cell].row == row_ ? cells_[cell].value : CellValue();
  }

  // These four methods are the visitor interface of JsonWalker.
  bool OnNewKey(JsonKey& key) {
    if (layout_.awaited) layout_.awaited->MarkSeen(key.name);
    key.takes_objects = !scalar_columns_.contains(key.name);
    return layout_.AdmitsKey(key.name);
  }
  static void OnList(JsonKey& /*key*/) {}
  bool OnValue(JsonKey& key, const JsonValue& value, BadRow& fault);
  static bool OnMisplacedObject(JsonKey& key, BadRow& fault) {
    fault = {"column " + Quoted(key.name),
             "it holds an object, which does not fit its role. Refer to the "
             "keys inside it with a pattern such as " +
                 Quoted(key.name + ".*")};
    return false;
  }

 private:
  static constexpr size_t kMaxPending = 4096;

  struct Cell {
    uint64_t row = 0;  // The last row that had a value in this column.
    const JsonKey* key = nullptr;
    CellValue value;
    bool is_slice_key = false;  // True if rows are sliced or grouped by it.
    bool is_in_context = false;
  };

  // A feature whose name has not been hashed yet. Until HashPending runs,
  // `features_->hashes[place]` holds the seed of its field.
  struct PendingFeature {
    const char* name;
    uint32_t size;
    uint32_t place;
  };

  void ParseRow(absl::string_view line, RowBatch& batch);
  // Records the row that was just walked as the context of a request.
  void KeepContext();
  bool AddFromList(uint32_t cell, const JsonValue& value);
  // Handles any value. OnValue is the fast path for plain categories, whose
  // hashing it leaves to HashPending.
  bool OnValueSlowly(JsonKey& key, JsonValue value, BadRow& fault);
  void HashPending();

  const FileLayout& layout_;
  // The column of the context's base margin, if it has one, and its text.
  std::optional<uint32_t> context_margin_cell_;
  std::string context_margin_;
  CellReader reader_;
  JsonWalker<JsonParser> walker_;
  HashSet<absl::string_view> scalar_columns_;
  std::vector<Cell> cells_;
  uint64_t row_ = 0;
  FeatureRows* features_ = nullptr;
  RowBatch* batch_ = nullptr;
  const bool may_defer_hashes_;
  Buffer<PendingFeature> pending_;
  TextSpans names_;
  Buffer<uint64_t> seeds_;
  Buffer<uint64_t> hashes_;
  // The first invalid feature value of the row. It is reported only if the row
  // is inside the time window.
  std::optional<BadRow> value_fault_;
};

JsonParser::JsonParser(const FileLayout& layout, ParseOptions options,
                       FieldTable& fields)
    : layout_(layout),
      reader_(layout, options, fields),
      walker_(*this, layout.key_value_lists),
      cells_(layout.columns.size()),
      may_defer_hashes_(!options.names && !layout.spelling.has_missing()) {
  for (const Column& column : layout.columns) {
    const Column::Role role = column.role();
    if (role != Column::CATEGORY && role != Column::MULTI &&
        role != Column::IGNORED)
      scalar_columns_.insert(column.name());
  }
  for (const KeySource& key : layout.keys) {
    if (key.kind == KeySource::Kind::kCell)
      cells_[key.cell].is_slice_key = true;
  }
}

void JsonParser::Parse(size_t max_rows, RowBatch& batch,
                       FeatureRows& features) {
  features_ = &features;
  batch_ = &batch;
  for (size_t n = 0; n < max_rows && !done(); ++n, ++line_) {
    const size_t end = rest_.find('\n');
    // Concatenated files may each begin with a byte-order mark.
    const absl::string_view line =
        Trim(absl::StripPrefix(rest_.substr(0, end), kByteOrderMark));
    rest_.remove_prefix(end + 1);
    if (line.empty() ||
        (line[0] != '{' && !layout_.is_request && IsJsonComment(line)))
      continue;
    ParseRow(line, batch);
    // Drop the pending features of a row that was abandoned.
    while (!pending_.empty() && pending_.back().place >= features.hashes.size())
      pending_.Resize(pending_.size() - 1);
  }
  HashPending();
}

void JsonParser::HashPending() {
  const size_t count = pending_.size();
  const PendingFeature* const pending = pending_.data();
  uint64_t* const row_hashes = features_->hashes.data();
  names_.Resize(count);
  seeds_.Resize(count);
  const char** __restrict const starts = names_.starts.data();
  uint64_t* __restrict const sizes = names_.sizes.data();
  uint64_t* __restrict const seeds = seeds_.data();
  for (size_t i = 0; i < count; ++i) {
    starts[i] = pending[i].name;
    sizes[i] = pending[i].size;
    seeds[i] = row_hashes[pending[i].place];
  }
  uint64_t* const hashes = hashes_.Room(count);
  HashNames(names_, seeds_, NameRule::kToken, hashes);
  for (size_t i = 0; i < count; ++i) row_hashes[pending[i].place] = hashes[i];
  pending_.Clear();
}

void JsonParser::ParseRow(absl::string_view line, RowBatch& batch) {
  FeatureRows& features = *features_;
  ++row_;
  value_fault_.reset();
  const bool is_context = layout_.is_request && line_ == 0;
  if (is_context) {
    for (Cell& cell : cells_) cell.is_in_context = false;
    context_margin_cell_.reset();
  }
  if (!walker_.Walk(line)) return AddBadRow(walker_.fault(), batch, features);
  if (is_context) KeepContext();
  if (context_margin_cell_) cells_[*context_margin_cell_].row = row_;
  Row row = {.line = line_};
  if (reader_.ReadTime(*this)) {
    if (!reader_.in_window()) return SkipOutsideWindow(batch, features);
    if (!value_fault_ && (is_context || reader_.ReadTargets(*this, row)) &&
        reader_.AddDerived(features)) {
      features.EndRow();
      return reader_.AddRow(*this, row, batch);
    }
  }
  reader_.SetId(*this, batch);
  AddBadRow(value_fault_.value_or(reader_.fault()), batch, features);
}

void JsonParser::KeepContext() {
  for (uint32_t number = 0; number < cells_.size(); ++number) {
    Cell& cell = cells_[number];
    const Column::Role role = reader_.column(number).role;
    cell.is_in_context = cell.row == row_ && role != Column::IGNORED;
    if (!cell.is_in_context || role != Column::BASE_MARGIN) continue;
    // The walker's copy of the text lasts only until the next row.
    CellValue::Digits digits;
    context_margin_ = std::string(cell.value.Text(digits));
    cell.value = cell.value.is_plain_text()
                     ? CellValue(context_margin_)
                     : CellValue::Literal(context_margin_);
    context_margin_cell_ = number;
  }
}

[[gnu::always_inline]] inline bool JsonParser::OnValue(JsonKey& key,
                                                       const JsonValue& value,
                                                       BadRow& fault) {
  const absl::string_view text = value.text;
  if (text.empty()) return true;
  if (value.lists < key.fast_path_depth || !value.is_in_line ||
      IsPadding(text.front()) || IsPadding(text.back()) ||
      features_->open_row_size() >= kMaxRowFeatures ||
      (MayBeNullWord(text) && layout_.spelling.has_null_words())) {
    return OnValueSlowly(key, value, fault);
  }
  Cell& cell = cells_[*key.cell];
  if ((cell.row == row_ && cell.key != &key) || cell.is_in_context)
    return OnValueSlowly(key, value, fault);
  cell.row = row_;
  cell.key = &key;
  const CellReader::FeatureColumn& column = reader_.column(*key.cell);
  pending_.Add({text.data(), static_cast<uint32_t>(text.size()),
                static_cast<uint32_t>(features_->hashes.size())});
  features_->Add(column.field, column.seed);
  // This bounds the extra memory that a long list needs.
  if (pending_.size() == kMaxPending) [[unlikely]]
    HashPending();
  return true;
}

[[gnu::noinline]] bool JsonParser::OnValueSlowly(JsonKey& key, JsonValue value,
                                                 BadRow& fault) {
  if (!key.cell) {
    key.cell = reader_.FindCell(key.name);
    if (!key.cell) {
      fault = reader_.fault();
      return false;
    }
    cells_.resize(std::max<size_t>(cells_.size(), *key.cell + 1));
  }
  const uint32_t number = *key.cell;
  Cell& cell = cells_[number];
  // Different keys can name the same column: `a.b` and a `b` nested in `a`, or
  // `A` and `a`.
  if (cell.row == row_ && cell.key != &key) [[unlikely]] {
    fault = RepeatedKey(key);
    return false;
  }
  if (cell.is_in_context) [[unlikely]] {
    fault = {"", absl::StrCat("the key ", Quoted(key.name),
                              " is in the context too")};
    return false;
  }
  const Column::Role role = reader_.column(number).role;
  if (role == Column::IGNORED && layout_.is_request && cell.row != row_)
    ++batch_->ignored_cells[number];
  cell.row = row_;
  cell.key = &key;
  cell.value = value.cell();
  const bool fits =
      value.lists > 0
          ? AddFromList(number, value)
          : !IsFeature(role) || reader_.AddCell(number, cell.value, *features_);
  // The text of a `--multi` column must be split, so only its list items can
  // take the fast path.
  if (may_defer_hashes_ && !cell.is_slice_key)
    key.fast_path_depth = role == Column::CATEGORY ? 0
                          : role == Column::MULTI  ? 1
                                                   : kMaxDepth;
  if (!fits && !value_fault_) value_fault_ = reader_.fault();
  return true;
}

inline bool JsonParser::AddFromList(uint32_t cell, const JsonValue& value) {
  if (cells_[cell].is_slice_key)
    return reader_.Fail(
        cell, "it holds a list, which cannot be used with --by or --group");
  if (value.lists > 1 && reader_.column(cell).role == Column::NUMERIC)
    return reader_.Fail(
        cell, "it holds a list of lists, which does not fit its role");
  return reader_.AddListItem(cell, value.index, cells_[cell].value, *features_);
}

// A JsonWalker visitor that lists the keys of one row.
struct ColumnLister {
  static bool OnNewKey(JsonKey& /*key*/) { return true; }
  static bool OnMisplacedObject(JsonKey& /*key*/, BadRow& /*fault*/) {
    return true;
  }
  void OnList(JsonKey& key) { Find(key).is_list = true; }
  bool OnValue(JsonKey& key, const JsonValue& value, BadRow& /*fault*/) {
    NamedColumn& column = Find(key);
    column.is_list |= value.lists > 0;
    column.is_null &=
        value.text.empty() || (has_null_words && IsNullWord(Trim(value.text)));
    return true;
  }

  NamedColumn& Find(const JsonKey& key) {
    const auto [place, is_new] = places.try_emplace(key.name, columns.size());
    if (is_new) columns.push_back({key.name});
    return columns[place->second];
  }

  bool has_null_words;
  HashMap<std::string, size_t> places = {};
  std::vector<NamedColumn> columns = {};
};

struct KeyUse {
  NamedColumn column;
  bool in_first_row;
  size_t filled_rows = 0;
};

}  // namespace

std::unique_ptr<Parser> MakeJsonParser(const FileLayout& layout,
                                       ParseOptions options,
                                       FieldTable& fields) {
  return std::make_unique<JsonParser>(layout, options, fields);
}

bool LooksLikeJson(absl::string_view line) {
  line = Trim(line);
  if (line == "{" || line == "[" || absl::StartsWith(line, "[{\"")) return true;
  if (!absl::ConsumePrefix(&line, "{") || !absl::EndsWith(line, "}"))
    return false;
  return Trim(line) == "}" || Trim(line)[0] == '"';
}

bool IsCodeFence(absl::string_view line) {
  return absl::StartsWith(line, "```") || absl::StartsWith(line, "~~~");
}

bool IsJsonComment(absl::string_view line) {
  return absl::StartsWith(line, "#") || absl::StartsWith(line, "//") ||
         IsCodeFence(line);
}

absl::StatusOr<std::vector<NamedColumn>> FirstJsonColumns(
    absl::string_view lines, const Dialect& dialect) {
  const bool has_null_words = HasNullWords(dialect);
  std::string first_cause;
  Buffer<char> padded;
  HashMap<std::string, size_t> places;
  std::vector<KeyUse> uses;
  size_t rows = 0;
  for (const absl::string_view line : absl::StrSplit(lines, '\n')) {
    if (Trim(line).empty() || IsJsonComment(Trim(line))) continue;
    padded.Clear();
    padded.Append(line);
    padded.Add('\n');
    ColumnLister lister = {has_null_words};
    JsonWalker walker(lister, dialect.key_value_lists());
    if (!walker.Walk(Trim(View(padded).substr(0, line.size())))) {
      if (first_cause.empty()) first_cause = walker.fault().cause;
      continue;
    }
    for (const NamedColumn& column : lister.columns) {
      const auto [place, is_new] = places.try_emplace(column.name, uses.size());
      if (is_new) uses.push_back({column, rows == 0});
      KeyUse& use = uses[place->second];
      use.column.is_list |= column.is_list;
      use.column.is_null &= column.is_null;
      use.filled_rows += !column.is_null;
    }
    ++rows;
  }
  if (rows == 0) return DataError("the first row: ", first_cause);

  // A key that holds objects is not a column, even if some rows give it null or
  // an empty list.
  HashSet<absl::string_view> parents;
  for (const KeyUse& use : uses) {
    const absl::string_view name = use.column.name;
    for (size_t dot = name.find('.'); dot != absl::string_view::npos;
         dot = name.find('.', dot + 1))
      parents.insert(name.substr(0, dot));
  }
  std::vector<NamedColumn> columns;
  for (const KeyUse& use : uses) {
    if (use.column.is_null && parents.contains(use.column.name)) continue;
    if (use.in_first_row || use.column.is_list || 4 * use.filled_rows >= rows)
      columns.push_back(use.column);
  }
  return columns;
}

}  // namespace ftrl
