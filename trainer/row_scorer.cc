#include "trainer/row_scorer.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "io/base/hash_tables.h"
#include "io/base/limits.h"
#include "io/base/status_macros.h"
#include "io/crosses/crosser.h"
#include "io/rows/feature_hash.h"
#include "io/rows/numbers.h"
#include "io/schema/file_binding.h"
#include "io/schema/roles.h"
#include "io/tables/cell_reader.h"
#include "model/candidate_scorer.h"
#include "model/history/history_features.h"
#include "model/table/factor_finder.h"
#include "model/table/key_checker.h"
#include "model/table/slot_finder.h"
#include "model/weights/weights.h"

namespace ftrl {
namespace {

FileLayout MakeLayout(const Schema& schema, absl::Status& status) {
  FileLayout layout;
  status = LayOutNamedRows(schema, layout);
  return layout;
}

// Compares `text`, ignoring case, with `lower`, which is in lower case. Names
// are short, so this loop is faster than a library call.
bool EqualsLowercase(absl::string_view text, absl::string_view lower) {
  if (text.size() != lower.size()) return false;
  if (text == lower) return true;
  for (size_t i = text.size(); i-- > 0;) {
    if (absl::ascii_tolower(text[i]) != lower[i]) return false;
  }
  return true;
}

// Parses the name of a list element, such as "[3]".
std::optional<size_t> ElementIndex(absl::string_view name) {
  size_t index = 0;
  if (!absl::ConsumePrefix(&name, "[") || !absl::ConsumeSuffix(&name, "]") ||
      !std::all_of(name.begin(), name.end(), IsDigit) ||
      !absl::SimpleAtoi(name, &index))
    return std::nullopt;
  return index;
}

}  // namespace

// Implements RowScorer. To score one row, call StartRow, Add for each triple,
// and Finish.
class RowScorer::Work {
 public:
  explicit Work(Scorer scorer);

  void StartRow();
  bool Add(const Triple& triple);
  // Returns the reason why Add has just returned false for `triple`.
  absl::Status Refusal(const Triple& triple) const;
  absl::StatusOr<Margin> Finish();

  // To score candidates, call StartRow, then AddToPart and EndPart for the
  // context and for each candidate in turn, and then FinishCandidates.
  absl::Status AddToPart(const Triple& triple);
  absl::Status EndPart();
  absl::Status FinishCandidates(std::vector<Margin>& margins) {
    margins.clear();
    if (const absl::Status fits = key_checker_.Check(features_, &context_);
        !fits.ok())
      return WithContext(PartName(key_checker_.failed_part()), fits);
    FTRL_RETURN_IF_ERROR(candidates_.Start(context_));
    return candidates_.Add(features_, batch_.rows.data(), margins);
  }

 private:
  static constexpr uint32_t kNoCell = ~uint32_t{0};

  // These return the index of the column called `field`, or kNoCell. FindCell
  // tries the next few columns before it falls back on LookUpCell's hash table.
  uint32_t FindCell(absl::string_view field);
  uint32_t LookUpCell(absl::string_view field);
  // Closes the row in `features_` and `batch_`.
  absl::Status EndRow(bool needs_base_margin);
  // AddCell is for a model of a table, and AddToken for a model of VW, LIBSVM
  // or libffm text.
  bool AddCell(uint32_t cell, const Triple& triple);
  bool AddToken(const Triple& triple);
  bool Fail(std::string cause) {
    cause_ = std::move(cause);
    return false;
  }

  const Scorer scorer_;
  // An error if this machine lacks the model's time zone.
  absl::Status layout_status_;
  const FileLayout layout_;
  FieldTable fields_;
  std::optional<CellReader> reader_;
  std::vector<absl::string_view> names_;  // Indexed by cell.
  HashMap<absl::string_view, uint32_t> cells_;
  uint32_t next_cell_ = 0;
  size_t fields_before_row_ = 0;
  const Column* const base_margin_column_ =
      FindRole(scorer_.schema(), Column::BASE_MARGIN);
  std::optional<float> base_margin_;
  bool has_time_ = false;
  // Why a triple was rejected. If this is empty, see `reader_->fault()`.
  std::string cause_;
  // The number of columns that rows have added to an open schema, and the total
  // size of their names.
  size_t new_keys_ = 0;
  size_t new_key_bytes_ = 0;
  std::string lowercase_name_;
  KeyChecker key_checker_;
  std::optional<HistoryFeatures> history_;
  Crosser crosser_;
  FactorFinder factor_finder_;
  SlotFinder slot_finder_;

  CandidateScorer candidates_;
  std::vector<bool> in_context_;  // Indexed by cell.
  std::optional<float> context_base_margin_;
  FeatureRows context_;
  size_t part_ = 0;
  RowBatch batch_;
  FeatureRows features_;
  FeatureRows crossed_;
  SlotRows slots_;
  Buffer<Margin> margins_;
  Buffer<float> scratch_;
};

RowScorer::Work::Work(Scorer scorer)
    : scorer_(std::move(scorer)),
      layout_(MakeLayout(scorer_.schema(), layout_status_)),
      fields_(GlobList(scorer_.schema().ignored_fields())),
      reader_(std::in_place, layout_, ParseOptions(), fields_),
      key_checker_(scorer_.schema(), scorer_.header().counts(), fields_),
      crosser_(scorer_.shared_schema(), fields_),
      factor_finder_(scorer_.factor_options(), fields_),
      slot_finder_(scorer_.bits()),
      candidates_(scorer_, fields_) {
  for (const Column& column : layout_.columns) {
    cells_[column.name()] = static_cast<uint32_t>(names_.size());
    names_.emplace_back(column.name());
    lowercase_name_.reserve(column.name().size());
  }
}

void RowScorer::Work::StartRow() {
  // Requests can keep bringing new namespaces and keys, so forget them all once
  // there are too many.
  constexpr size_t kMaxKeptFields = size_t{1} << 14;
  constexpr size_t kMaxKeptBytes = size_t{1} << 20;
  if (new_keys_ > kMaxKeptFields || new_key_bytes_ > kMaxKeptBytes ||
      (names_.empty() && (fields_.size() > kMaxKeptFields ||
                          fields_.name_bytes() > kMaxKeptBytes))) {
    fields_.Clear();
    key_checker_.ForgetFields();
    crosser_.ForgetFields();
    factor_finder_.ForgetFields();
    candidates_.ForgetFields();
    history_.reset();
    reader_.emplace(layout_, ParseOptions(), fields_);
    new_keys_ = new_key_bytes_ = 0;
  }
  base_margin_.reset();
  has_time_ = false;
  fields_before_row_ = fields_.size();
  features_.Clear();
  batch_.Clear();
  in_context_.clear();
  cause_.clear();
  part_ = 0;
  next_cell_ = 0;
}

inline uint32_t RowScorer::Work::FindCell(absl::string_view field) {
  // Callers usually give the columns in order, and omit only a few.
  for (uint32_t cell = next_cell_;
       cell < std::min<size_t>(next_cell_ + 3, names_.size()); ++cell) {
    if (EqualsLowercase(field, names_[cell])) return cell;
  }
  return LookUpCell(field);
}

uint32_t RowScorer::Work::LookUpCell(absl::string_view field) {
  field = Trim(field);
  lowercase_name_.assign(field.data(), field.size());
  absl::AsciiStrToLower(&lowercase_name_);
  const auto found = cells_.find(lowercase_name_);
  if (found != cells_.end()) return found->second;
  const uint32_t cell =
      layout_.names_columns
          ? reader_->FindColumn(lowercase_name_).value_or(kNoCell)
          : kNoCell;
  if (cell == names_.size() + new_keys_) {
    ++new_keys_;
    new_key_bytes_ += lowercase_name_.size();
  }
  return cell;
}

inline bool RowScorer::Work::AddCell(uint32_t cell, const Triple& triple) {
  const absl::string_view name = Trim(triple.name);
  const CellValue number = CellValue::Of(triple.value);
  const Column::Role role = reader_->column(cell).role;
  if (role == Column::CATEGORY || role == Column::MULTI) {
    if (name.empty() && triple.value != 0 && triple.value != 1)
      return Fail("it holds categories, so give the text as the name");
    const auto count = static_cast<float>(triple.value);
    if (std::abs(count) > kMaxValue)
      return Fail(WhyNotValue(absl::StrCat(triple.value)));
    return count == 0 || reader_->AddItem(cell, name, features_, count);
  }
  if (role == Column::TIME) {
    has_time_ = true;
    return reader_->SetTime(!name.empty() || triple.value == 1 ? name : number);
  }
  if (!IsFeature(role) && role != Column::BASE_MARGIN) return true;
  if (!name.empty()) {
    const std::optional<size_t> index = ElementIndex(name);
    if (index && role == Column::NUMERIC)
      return reader_->AddElement(cell, *index, number, features_);
    if (reader_->column(cell).lenient && !ParseNumber(name))
      return reader_->AddCell(cell, name, features_);
    return Fail(
        "it holds numbers, so give the number as the value, with an empty "
        "name");
  }
  if (IsFeature(role)) return reader_->AddCell(cell, number, features_);
  Row row;
  if (!reader_->SetBaseMargin(number, row)) return false;
  base_margin_ = row.base_margin;
  return true;
}

bool RowScorer::Work::AddToken(const Triple& triple) {
  if (fields_.size() - fields_before_row_ > kMaxFields)
    return Fail("the row exceeds the limit of " + Counted(kMaxFields, "field"));
  const FieldTable::Field& field = fields_.Find(triple.field);
  const auto value = static_cast<float>(triple.value);
  if (field.ignored || std::isnan(value) || value == 0) return true;
  if (std::abs(value) > kMaxValue)
    return Fail(WhyNotValue(absl::StrCat(triple.value)));
  const absl::string_view name = Trim(triple.name);
  features_.Add(
      field.index,
      HashFeature(field.seed, name.empty() ? name : CanonicalCategory(name)),
      value);
  return true;
}

inline bool RowScorer::Work::Add(const Triple& triple) {
  const size_t before = features_.hashes.size();
  if (names_.empty()) {
    if (!AddToken(triple)) return false;
  } else {
    const uint32_t cell = FindCell(triple.field);
    if (cell == kNoCell) return false;
    next_cell_ = cell + 1;
    if (!std::isnan(triple.value) && !AddCell(cell, triple)) return false;
  }
  if (features_.hashes.size() > before)
    scorer_.weights().Prefetch(features_.hashes.back());
  return true;
}

absl::Status RowScorer::Work::Refusal(const Triple& triple) const {
  if (!layout_status_.ok()) return layout_status_;
  if (cause_.empty() && !scorer_.schema().open() &&
      !cells_.contains(ColumnName(triple.field))) {
    return DataError("the model has no column ", Quoted(triple.field),
                     DidYouMean(triple.field, ColumnNames(scorer_.schema())));
  }
  return DataError("the field ", Quoted(triple.field), ": ",
                   cause_.empty() ? reader_->fault().cause : cause_);
}

inline absl::Status RowScorer::Work::EndRow(bool needs_base_margin) {
  if (!layout_status_.ok()) return layout_status_;
  if (needs_base_margin && base_margin_column_ != nullptr && !base_margin_)
    return DataError("the row lacks the base margin ",
                     Quoted(base_margin_column_->name()));
  if (has_time_ && !reader_->AddDerived(features_))
    return DataError(reader_->fault().cause);
  if (features_.open_row_size() > kMaxRowFeatures)
    return DataError(TooManyFeatures());
  features_.EndRow();
  batch_.rows.Add({.base_margin = base_margin_.value_or(0)});
  return absl::OkStatus();
}

absl::Status RowScorer::Work::AddToPart(const Triple& triple) {
  if (!Add(triple)) return WithContext(PartName(part_), Refusal(triple));
  if (names_.empty() || std::isnan(triple.value)) return absl::OkStatus();
  const uint32_t cell = next_cell_ - 1;
  if (cell >= in_context_.size()) in_context_.resize(cell + 1);
  if (part_ == 0) {
    in_context_[cell] = true;
  } else if (in_context_[cell]) {
    return DataError(PartName(part_), ": the field ", Quoted(triple.field),
                     " is in the context too");
  }
  return absl::OkStatus();
}

absl::Status RowScorer::Work::EndPart() {
  if (const absl::Status ended = EndRow(part_ > 0); !ended.ok())
    return WithContext(PartName(part_), ended);
  if (part_++ == 0) {
    context_base_margin_ = base_margin_;
    context_.Clear();
    for (size_t i = 0; i < features_.hashes.size(); ++i)
      context_.Add(features_.fields[i], features_.hashes[i],
                   features_.value(i));
    context_.EndRow();
    features_.Clear();
    batch_.Clear();
  }
  base_margin_ = context_base_margin_;
  has_time_ = false;
  next_cell_ = 0;
  return absl::OkStatus();
}

absl::StatusOr<Margin> RowScorer::Work::Finish() {
  FTRL_RETURN_IF_ERROR(EndRow(true));
  FTRL_RETURN_IF_ERROR(key_checker_.Check(features_));
  if (scorer_.history()) {
    if (!history_) history_.emplace(scorer_.schema(), fields_);
    crossed_.Clear();
    history_->AppendRow(*scorer_.history(), features_, 0, false, crossed_);
    std::swap(features_, crossed_);
  }
  const bool crosses = !scorer_.schema().crosses().empty();
  if (crosses)
    FTRL_RETURN_IF_ERROR(crosser_.Cross(features_, batch_, crossed_));
  FeatureRows& features = crosses ? crossed_ : features_;
  slots_.Clear();
  if (scorer_.factor_options().registry)
    FTRL_RETURN_IF_ERROR(factor_finder_.Add(features_, slots_.factors));
  scorer_.Renumber(features);
  slot_finder_.Add(features, batch_, slots_);
  if (!batch_.bad_rows.empty())
    return DataError(batch_.bad_rows.begin()->second.cause);
  slots_.Seal();
  scorer_.Score(batch_.rows.data(), slots_, margins_, scratch_);
  return margins_[0];
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is public.
RowScorer::RowScorer(Scorer scorer) : work_(std::make_unique<Work>(scorer)) {
  // Score a row with every column, with and without repeats, so that the
  // buffers grow now and not during the first requests.
  std::vector<Triple> widest;
  for (const Column& column : scorer.schema().columns()) {
    const bool named =
        column.role() == Column::CATEGORY || column.role() == Column::MULTI;
    widest.push_back({column.name(), named ? "a" : "",
                      column.role() == Column::TIME ? 1.0 : 2.0});
  }
  Score(widest).IgnoreError();
  const std::vector<Triple> once = widest;
  widest.insert(widest.end(), once.begin(), once.end());
  Score(widest).IgnoreError();
}

RowScorer::~RowScorer() = default;

void RowScorer::StartRow() { work_->StartRow(); }

// Once the reader's code is inlined, its tests of the cell's type fold away.
[[gnu::flatten]] bool RowScorer::Add(const Triple& triple) {
  return work_->Add(triple);
}

absl::Status RowScorer::Refusal(const Triple& triple) {
  return work_->Refusal(triple);
}

absl::StatusOr<Margin> RowScorer::Finish() { return work_->Finish(); }

absl::Status RowScorer::AddToPart(const Triple& triple) {
  return work_->AddToPart(triple);
}

absl::Status RowScorer::EndPart() { return work_->EndPart(); }

absl::Status RowScorer::FinishCandidates(std::vector<Margin>& margins) {
  return work_->FinishCandidates(margins);
}

}  // namespace ftrl
