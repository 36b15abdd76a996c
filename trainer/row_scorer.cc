#include "trainer/row_scorer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "io/base/hash_tables.h"
#include "io/base/limits.h"
#include "io/base/status_macros.h"
#include "io/crosses/crosser.h"
#include "io/rows/feature_hash.h"
#include "io/schema/named_layout.h"
#include "io/schema/roles.h"
#include "io/tables/cell_reader.h"
#include "model/candidate_scorer.h"
#include "model/table/factor_finder.h"
#include "model/table/slot_finder.h"
#include "model/weights/weights.h"

namespace ftrl {
namespace {

FileLayout LayoutOf(const Schema& schema, absl::Status& status) {
  FileLayout layout;
  status = LayOutNamedRows(schema, layout);
  return layout;
}

// `lower` is in lower case. Names are short, so a loop beats a call.
bool SameName(absl::string_view text, absl::string_view lower) {
  if (text.size() != lower.size()) return false;
  for (size_t i = text.size(); i-- > 0;) {
    if (absl::ascii_tolower(text[i]) != lower[i]) return false;
  }
  return true;
}

// "3" for "[3]".
std::optional<absl::string_view> ElementIndex(absl::string_view name) {
  if (!absl::ConsumePrefix(&name, "[") || !absl::ConsumeSuffix(&name, "]") ||
      name.empty() || !std::all_of(name.begin(), name.end(), IsDigit))
    return std::nullopt;
  return name;
}

}  // namespace

class RowScorer::Work {
 public:
  explicit Work(Scorer scorer);

  void StartRow();
  bool Add(const Triple& triple);
  absl::Status Refusal(const Triple& triple);
  absl::StatusOr<Margin> Finish();

  // After StartRow, for the context and then for each candidate.
  absl::Status AddToPart(const Triple& triple);
  absl::Status EndPart();
  absl::Status FinishCandidates(std::vector<Margin>& margins) {
    return candidates_.Score(features_, batch_.rows.data(), margins);
  }

 private:
  static constexpr uint32_t kNoCell = ~uint32_t{0};

  uint32_t FindCell(absl::string_view field);
  uint32_t LookUpCell(absl::string_view field);
  void Keep(uint32_t field, uint64_t hash, float value);
  // Closes the row in `features_` and `batch_`.
  absl::Status EndRow(bool needs_base_margin);
  // For a column that is no feature.
  bool AddOther(uint32_t cell, const Triple& triple);

  const Scorer scorer_;
  absl::Status usable_;  // Not if this machine lacks the time zone.
  const FileLayout layout_;
  FieldTable fields_;
  std::optional<CellReader> columns_;
  std::vector<absl::string_view> names_;  // By cell.
  HashMap<absl::string_view, uint32_t> cells_;
  uint32_t next_cell_ = 0;
  size_t fields_before_row_ = 0;
  const bool has_missing_ = layout_.spelling.has_missing();
  const Column* const base_margin_column_ =
      FindRole(scorer_.schema(), Column::BASE_MARGIN);
  std::optional<float> base_margin_;
  bool has_time_ = false;
  // Of the columns that rows have brought.
  size_t keys_named_ = 0;
  size_t key_bytes_ = 0;
  std::string lowered_;
  Crosser crosser_;
  FactorFinder factor_finder_;
  SlotFinder slot_finder_;

  CandidateScorer candidates_;
  std::vector<bool> in_context_;  // By cell.
  std::optional<float> context_base_margin_;
  RowBatch batch_;
  FeatureRows features_;
  FeatureRows crossed_;
  SlotRows slots_;
  Buffer<Margin> margins_;
  Buffer<float> scratch_;
};

RowScorer::Work::Work(Scorer scorer)
    : scorer_(std::move(scorer)),
      layout_(LayoutOf(scorer_.schema(), usable_)),
      fields_(GlobList(scorer_.schema().ignored_fields())),
      columns_(std::in_place, layout_, ParseOptions(), fields_),
      crosser_(scorer_.shared_schema(), fields_),
      factor_finder_(scorer_.factor_options(), fields_),
      slot_finder_(scorer_.bits()),
      candidates_(scorer_, fields_) {
  for (const Column& column : layout_.columns) {
    cells_[column.name()] = static_cast<uint32_t>(names_.size());
    names_.emplace_back(column.name());
    lowered_.reserve(column.name().size());
  }
}

void RowScorer::Work::StartRow() {
  // Requests may bring new namespaces for ever.
  constexpr size_t kMostKeptFields = size_t{1} << 14;
  constexpr size_t kMostKeptBytes = size_t{1} << 20;
  if (keys_named_ > kMostKeptFields || key_bytes_ > kMostKeptBytes ||
      (names_.empty() && (fields_.size() > kMostKeptFields ||
                          fields_.name_bytes() > kMostKeptBytes))) {
    fields_.Clear();
    crosser_.ForgetFields();
    factor_finder_.ForgetFields();
    candidates_.ForgetFields();
    columns_.emplace(layout_, ParseOptions(), fields_);
    keys_named_ = key_bytes_ = 0;
  }
  base_margin_.reset();
  has_time_ = false;
  fields_before_row_ = fields_.size();
  features_.Clear();
  batch_.Clear();
  in_context_.clear();
  next_cell_ = 0;
}

inline void RowScorer::Work::Keep(uint32_t field, uint64_t hash, float value) {
  scorer_.weights().Prefetch(hash);
  features_.Add(field, hash, value);
}

inline uint32_t RowScorer::Work::FindCell(absl::string_view field) {
  // Callers mostly keep the order of the columns, and leave out a few.
  for (uint32_t cell = next_cell_;
       cell < std::min<size_t>(next_cell_ + 3, names_.size()); ++cell) {
    if (SameName(field, names_[cell])) return cell;
  }
  return LookUpCell(field);
}

uint32_t RowScorer::Work::LookUpCell(absl::string_view field) {
  field = Trim(field);
  lowered_.assign(field.data(), field.size());
  absl::AsciiStrToLower(&lowered_);
  const auto found = cells_.find(lowered_);
  if (found != cells_.end()) return found->second;
  const uint32_t cell = layout_.names_columns
                            ? columns_->FindColumn(lowered_).value_or(kNoCell)
                            : kNoCell;
  if (cell == names_.size() + keys_named_) {
    ++keys_named_;
    key_bytes_ += lowered_.size();
  }
  return cell;
}

bool RowScorer::Work::AddOther(uint32_t cell, const Triple& triple) {
  const Column::Role role = columns_->column(cell).role;
  if (std::isnan(triple.value)) return true;
  if (role == Column::BASE_MARGIN) {
    base_margin_ = static_cast<float>(triple.value);
    return triple.name.empty() && std::abs(triple.value) <= kMaxValue;
  }
  if (role != Column::TIME) return true;
  has_time_ = true;
  if (!triple.name.empty() || triple.value == 1)
    return columns_->SetTime(triple.name);
  std::array<char, 32> digits;
  const auto [end, error] = std::to_chars(
      digits.begin(), digits.end(), triple.value, std::chars_format::fixed);
  return columns_->SetTime(
      error == std::errc()
          ? absl::string_view(digits.data(), end - digits.data())
          : "inf");
}

inline bool RowScorer::Work::Add(const Triple& triple) {
  CellReader::FeatureColumn column;
  if (names_.empty()) {
    if (fields_.size() - fields_before_row_ > kMaxFields) return false;
    const FieldTable::Field& field = fields_.Find(triple.field);
    column = {field.ignored         ? Column::IGNORED
              : triple.name.empty() ? Column::NUMERIC
                                    : Column::CATEGORY,
              field.index, field.seed};
  } else {
    const uint32_t cell = FindCell(triple.field);
    if (cell == kNoCell) return false;
    next_cell_ = cell + 1;
    column = columns_->column(cell);
    if (!IsFeature(column.role)) return AddOther(cell, triple);
  }
  if (column.role == Column::IGNORED || std::isnan(triple.value)) return true;
  if (column.role == Column::BUCKET) {
    if (!triple.name.empty() || std::isinf(triple.value)) return false;
    Keep(column.field, column.buckets->Hash(triple.value), 1);
    return true;
  }
  const auto value = static_cast<float>(triple.value);
  const absl::string_view name = Trim(triple.name);
  const bool numeric = column.role == Column::NUMERIC;
  if (std::abs(value) > kMaxValue) return false;
  if (numeric) {
    const std::optional<absl::string_view> index =
        name.empty() ? name : ElementIndex(name);
    if (index && value != 0)
      Keep(column.field, HashFeature(column.seed, *index), value);
    return index.has_value();
  }
  if (value == 0 || name.empty() ||
      (has_missing_ && layout_.spelling.IsMissing(name)))
    return true;
  Keep(column.field, HashFeature(column.seed, CanonicalCategory(name)), value);
  return true;
}

absl::Status RowScorer::Work::Refusal(const Triple& triple) {
  if (fields_.size() - fields_before_row_ > kMaxFields)
    return DataError("the row is past the limit of ",
                     Counted(kMaxFields, "field"));
  const uint32_t cell = names_.empty() ? 0 : FindCell(triple.field);
  if (cell == kNoCell ? scorer_.schema().open() : cell == columns_->time())
    return DataError("the field ", Quoted(triple.field), ": ",
                     columns_->fault().cause);
  if (cell == kNoCell) {
    return DataError("the model has no column ", Quoted(triple.field),
                     DidYouMean(triple.field, ColumnNames(scorer_.schema())));
  }
  return DataError("the field ", Quoted(triple.field), ": ",
                   std::abs(triple.value) > kMaxValue
                       ? WhyNotValue(absl::StrCat(triple.value))
                       : "it holds numbers, so give the number as the value, "
                         "with an empty name");
}

inline absl::Status RowScorer::Work::EndRow(bool needs_base_margin) {
  if (!usable_.ok()) return usable_;
  if (needs_base_margin && base_margin_column_ != nullptr && !base_margin_)
    return DataError("the row lacks the base margin ",
                     Quoted(base_margin_column_->name()));
  if (has_time_ && !columns_->AddDerived(features_))
    return DataError(columns_->fault().cause);
  if (features_.open_row_size() > kMaxRowFeatures)
    return DataError(TooManyFeatures());
  features_.EndRow();
  batch_.rows.Add({.base_margin = base_margin_.value_or(0)});
  return absl::OkStatus();
}

absl::Status RowScorer::Work::AddToPart(const Triple& triple) {
  const size_t part = features_.rows();
  if (!Add(triple)) return Located(PartName(part), Refusal(triple));
  if (names_.empty() || std::isnan(triple.value)) return absl::OkStatus();
  const uint32_t cell = next_cell_ - 1;
  if (cell >= in_context_.size()) in_context_.resize(cell + 1);
  if (part == 0) in_context_[cell] = true;
  if (part == 0 || !in_context_[cell]) return absl::OkStatus();
  return DataError(PartName(part), ": the field ", Quoted(triple.field),
                   " is in the context too");
}

absl::Status RowScorer::Work::EndPart() {
  const size_t part = features_.rows();
  if (const absl::Status ended = EndRow(part > 0); !ended.ok())
    return Located(PartName(part), ended);
  if (part == 0) context_base_margin_ = base_margin_;
  base_margin_ = context_base_margin_;
  has_time_ = false;
  next_cell_ = 0;
  return absl::OkStatus();
}

absl::StatusOr<Margin> RowScorer::Work::Finish() {
  FTRL_RETURN_IF_ERROR(EndRow(true));
  const bool crosses = !scorer_.schema().crosses().empty();
  if (crosses)
    FTRL_RETURN_IF_ERROR(crosser_.Cross(features_, batch_, crossed_));
  FeatureRows& features = crosses ? crossed_ : features_;
  slots_.Clear();
  if (scorer_.factor_options().roster)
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
  // Rows with every column, with and without repeats, grow all the buffers now.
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
bool RowScorer::Add(const Triple& triple) { return work_->Add(triple); }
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
