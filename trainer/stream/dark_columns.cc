#include "trainer/stream/dark_columns.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "io/base/text.h"
#include "io/rows/time_format.h"

namespace ftrl {
namespace {

constexpr uint64_t kLeastRowsToJudge = 20;
constexpr uint64_t kRowsForValues = 1024;
constexpr uint64_t kMostRowsForEmpty = 8192;
// Rows in memory may be a request that is waited for.
constexpr uint64_t kMemoryDivisor = 8;
constexpr uint64_t kMostBlocksForEmpty = 64;
constexpr size_t kFewValues = 20;

// These come in runs, and each day brings others.
bool IsNewByNature(absl::string_view column, absl::string_view value) {
  for (const char* word :
       {"request", "impression", "auction", "session", "visit", "user", "query",
        "date", "day", "hour", "time", "week", "month"}) {
    if (absl::StrContains(column, word)) return true;
  }
  return ParseIsoTime(value).has_value();
}

}  // namespace

DarkColumns::DarkColumns(const Schema& schema, const Schema& stored,
                         FeatureTest is_known)
    : is_known_(std::move(is_known)),
      parsers_(schema, {.fields = true, .names = true}) {
  HashSet<absl::string_view> learned;
  for (const Column& column : stored.columns()) {
    if (IsFeature(column.role())) learned.insert(column.name());
  }
  for (const Column& column : schema.columns()) {
    if (!IsFeature(column.role()) || !learned.contains(column.name())) continue;
    // Every time has a weekday.
    if (column.source() == Column::TIME_PART &&
        absl::EndsWith(column.name(), TimePartName("", TimePart::kWeekday)))
      unfilled_.insert(column.name());
    if (column.has_source()) continue;
    // A numeric column of zeros has no features either.
    if (column.role() != Column::NUMERIC) unfilled_.insert(column.name());
    if (column.role() == Column::CATEGORY || column.role() == Column::MULTI)
      categories_.insert(column.name());
  }
}

void DarkColumns::Look(const Block& block) {
  const bool first = blocks_++ == 0;
  const MemorySlice& memory = block.memory;
  const uint64_t divisor = memory.chunk ? kMemoryDivisor : 1;
  const auto wants_more = [&] {
    return (first && !categories_.empty() &&
            rows_ < kRowsForValues / divisor) ||
           (!unfilled_.empty() && rows_ < kMostRowsForEmpty / divisor);
  };
  if (!wants_more() || blocks_ > kMostBlocksForEmpty || block.place.pass > 0 ||
      !block.layout->has_columns ||
      (memory.chunk && memory.end - memory.begin < kLeastRowsToJudge))
    return;
  const absl::StatusOr<Parser*> parser = parsers_.Start(block);
  while (parser.ok() && !(*parser)->done() && wants_more()) {
    batch_.Clear();
    features_.Clear();
    (*parser)->Parse(64, batch_, features_);
    rows_ += batch_.rows.size() - batch_.bad_rows.size();
    AddFeatures(first);
  }
}

void DarkColumns::AddFeatures(bool in_first_block) {
  const FieldTable& fields = parsers_.fields();
  filled_.resize(fields.size());
  while (in_first_block && first_values_.size() < fields.size())
    first_values_.push_back({fields[first_values_.size()].name});
  for (size_t i = 0; i < features_.hashes.size(); ++i) {
    const uint32_t field = features_.fields[i];
    if (!filled_[field]) unfilled_.erase(fields[field].name);
    filled_[field] = true;
    if (!in_first_block) continue;
    Values& values = first_values_[field];
    if (values.uses++ == 0) values.example = std::string(features_.names[i]);
    if (values.hashes.size() <= kFewValues &&
        std::count(values.hashes.begin(), values.hashes.end(),
                   features_.hashes[i]) == 0)
      values.hashes.push_back(features_.hashes[i]);
  }
}

void DarkColumns::ReportUnknown(Observer& observer) {
  std::vector<std::string> dark;
  for (const Values& values : first_values_) {
    const size_t count = values.hashes.size();
    if (count <= kFewValues &&
        values.uses >= std::max(kLeastRowsToJudge, 4 * count) &&
        categories_.contains(values.column) &&
        !IsNewByNature(values.column, values.example) &&
        !is_known_(values.hashes))
      dark.push_back(absl::StrCat(Shortened(values.column), " (such as ",
                                  Quoted(values.example), ")"));
  }
  is_known_ = nullptr;  // It may hold a whole model.
  if (dark.empty()) return;
  observer.Warn(absl::StrCat(
      "the model knows none of the few values that the first rows have in: ",
      ShortList(dark), ". Check that they are spelt as in training, case too"));
}

void DarkColumns::ReportEmpty(Observer& observer) const {
  if (rows_ < kLeastRowsToJudge || unfilled_.empty()) return;
  const std::vector<std::string> names(unfilled_.begin(), unfilled_.end());
  observer.Warn(
      absl::StrCat("columns of the model are empty in all of the first ",
                   Counted(rows_, "row"), ": ", ShortList(names),
                   ". Check that the log still fills them"));
}

}  // namespace ftrl
