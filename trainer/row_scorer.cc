#include "trainer/row_scorer.h"

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "io/base/hash_tables.h"
#include "io/base/limits.h"
#include "io/base/status_macros.h"
#include "io/crosses/crosser.h"
#include "io/rows/feature_hash.h"
#include "io/schema/roles.h"
#include "io/tables/cell_reader.h"
#include "model/table/slot_finder.h"
#include "model/weights/weights.h"

namespace ftrl {
namespace {

FileLayout LayoutOf(const Schema& schema) {
  FileLayout layout;
  layout.columns = {schema.columns().begin(), schema.columns().end()};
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

}  // namespace

class RowScorer::Work {
 public:
  explicit Work(Scorer scorer);

  void StartRow();
  bool Add(const Triple& triple);
  absl::Status Refusal(const Triple& triple);
  absl::StatusOr<Margin> Finish();

 private:
  static constexpr uint32_t kNoCell = ~uint32_t{0};

  uint32_t FindCell(absl::string_view field);
  uint32_t LookUpCell(absl::string_view field);
  void Keep(uint32_t field, uint64_t hash, float value);

  const Scorer scorer_;
  const FileLayout layout_;
  FieldTable fields_;
  const CellReader columns_;
  std::vector<absl::string_view> names_;  // By cell.
  HashMap<absl::string_view, uint32_t> cells_;
  uint32_t next_cell_ = 0;
  size_t fields_before_row_ = 0;
  std::string lowered_;
  Crosser crosser_;
  SlotFinder slot_finder_;

  RowBatch batch_;
  FeatureRows features_;
  FeatureRows crossed_;
  SlotRows slots_;
  Buffer<Margin> margins_;
  Buffer<float> scratch_;
};

RowScorer::Work::Work(Scorer scorer)
    : scorer_(std::move(scorer)),
      layout_(LayoutOf(scorer_.schema())),
      fields_(GlobList(scorer_.schema().ignored_fields())),
      columns_(layout_, {}, fields_),
      crosser_(scorer_.shared_schema(), fields_),
      slot_finder_(scorer_.bits()) {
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
  if (names_.empty() && (fields_.size() > kMostKeptFields ||
                         fields_.name_bytes() > kMostKeptBytes)) {
    fields_.Clear();
    crosser_.ForgetFields();
  }
  fields_before_row_ = fields_.size();
  features_.Clear();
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
  return found == cells_.end() ? kNoCell : found->second;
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
    column = columns_.column(cell);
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
  if (std::abs(value) > kMaxValue || (numeric && !name.empty())) return false;
  if (value == 0 || (!numeric && name.empty())) return true;
  Keep(column.field,
       HashFeature(column.seed, numeric ? "" : CanonicalCategory(name)), value);
  return true;
}

absl::Status RowScorer::Work::Refusal(const Triple& triple) {
  if (fields_.size() - fields_before_row_ > kMaxFields)
    return DataError("the row is past the limit of ",
                     Counted(kMaxFields, "field"));
  if (!names_.empty() && FindCell(triple.field) == kNoCell) {
    return DataError("the model has no column ", Quoted(triple.field),
                     DidYouMean(triple.field, ColumnNames(scorer_.schema())));
  }
  return DataError("the field ", Quoted(triple.field), ": ",
                   std::abs(triple.value) > kMaxValue
                       ? WhyNotValue(absl::StrCat(triple.value))
                       : "it holds numbers, so give the number as the value, "
                         "with an empty name");
}

absl::StatusOr<Margin> RowScorer::Work::Finish() {
  if (features_.open_row_size() > kMaxRowFeatures)
    return DataError(TooManyFeatures());
  features_.EndRow();
  batch_.Clear();
  batch_.rows.Add({});
  const bool crosses = !scorer_.schema().crosses().empty();
  if (crosses)
    FTRL_RETURN_IF_ERROR(crosser_.Cross(features_, batch_, crossed_));
  FeatureRows& features = crosses ? crossed_ : features_;
  scorer_.Renumber(features);
  slots_.Clear();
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
    widest.push_back({column.name(), named ? "a" : "", 2});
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

}  // namespace ftrl
