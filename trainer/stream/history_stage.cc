#include "trainer/stream/history_stage.h"

#include <algorithm>
#include <utility>

#include "io/base/status_macros.h"
#include "io/schema/row_keys.h"

namespace ftrl {

HistoryStage::HistoryStage(const SharedSchema& schema, WorkerOptions worker,
                           HistoryOptions options, double negative_weight)
    : worker_(std::move(worker)),
      options_(std::move(options)),
      history_(options_.frozen ? options_.frozen.get()
                               : options_.advancing.get()),
      negative_weight_(negative_weight),
      features_(*schema, fields_),
      codes_(features_.keys()) {
  if (worker_.slots) slots_.emplace(schema, fields_, *worker_.slots);
}

WorkerOptions HistoryStage::ParsingOptions() const {
  WorkerOptions parsing = {.parse = worker_.parse,
                           .checksums = worker_.checksums};
  parsing.parse.times = true;
  return parsing;
}

Batch& HistoryStage::Start(Batch& parsed, size_t first) {
  batch_.part = parsed.part;
  std::swap(batch_.rows, parsed.rows);
  std::swap(parsed_, parsed.features.rows);
  first_ = first;
  done_ = 0;
  has_names_ = worker_.parse.names ||
               batch_.part.layout->HasKey(KeySource::Kind::kHistory);
  keeps_features_ = !slots_ || worker_.keeps_features || has_names_;
  batch_.features.rows.Clear();
  if (slots_) slots_->Start(batch_.slots);

  // Each parse worker numbers the fields in its own way.
  own_fields_.clear();
  for (const std::string& name : parsed.features.field_names)
    own_fields_.push_back(fields_.Find(name).index);
  for (size_t i = 0; i < parsed_.hashes.size(); ++i)
    parsed_.fields[i] = own_fields_[parsed_.fields[i]];
  std::vector<std::string>& names = batch_.features.field_names;
  while (names.size() < fields_.size())
    names.push_back(fields_[names.size()].name);
  return batch_;
}

absl::Status HistoryStage::Extend(size_t end,
                                  const std::map<size_t, BadRow>& bad_rows) {
  if (done_ >= end) return absl::OkStatus();
  if (options_.advancing) options_.advancing->EnterPass(batch_.part.place.pass);
  while (done_ < end) FTRL_RETURN_IF_ERROR(AddSlice(end, bad_rows));
  batch_.slots.whole.Seal();
  const FileLayout& layout = *batch_.part.layout;
  if (done_ == batch_.rows.rows.size() &&
      layout.HasKey(KeySource::Kind::kHistory))
    FillKeys(layout, fields_, batch_.features.rows, batch_.rows,
             KeySource::Kind::kHistory);
  return absl::OkStatus();
}

inline void HistoryStage::LookUp(size_t r, const uint64_t* values) {
  const Timestamp time = batch_.rows.time(r);
  if (options_.frozen) {
    stale_rows_ += history_->IsStaleAt(time);
    for (size_t k = 0; k < codes_.size(); ++k)
      codes_[k] = history_->Next(values[k]);
    return;
  }
  const Row& row = batch_.rows.rows[r];
  const double weight = double{row.weight} * row.impressions;
  const double clicks = weight * row.label;
  options_.advancing->Add(
      {time, clicks + (weight - clicks) * negative_weight_, clicks},
      {values, codes_.size()}, codes_.data());
}

absl::Status HistoryStage::AddSlice(size_t end,
                                    const std::map<size_t, BadRow>& bad_rows) {
  constexpr size_t kRowsWithoutSlots = 32;
  const size_t begin = done_;
  done_ = std::min(end,
                   begin + (slots_ ? slots_->slice_rows() : kRowsWithoutSlots));
  const size_t keys = features_.keys();
  uint64_t* const all_values = values_.Room((done_ - begin) * keys);
  if (history_ != nullptr) {
    for (size_t r = begin; r < done_; ++r)
      features_.FindValues(parsed_, r, all_values + (r - begin) * keys);
    history_->Prefetch({all_values, (done_ - begin) * keys});
  }

  slice_.Clear();
  for (size_t r = begin; r < done_; ++r) {
    const uint64_t* const values = all_values + (r - begin) * keys;
    const bool is_read = r >= first_ && !bad_rows.contains(r);
    const bool has_fields = is_read && history_ != nullptr;
    if (has_fields) LookUp(r, values);
    const auto append = [&](bool with_fields, bool with_names,
                            FeatureRows& out) {
      if (is_read) features_.AppendColumns(parsed_, r, with_names, out);
      if (with_fields)
        features_.AppendFields(values, codes_.data(), with_names, out);
      out.EndRow();
    };
    if (slots_) append(has_fields, false, slice_);
    if (keeps_features_)
      append(has_fields && options_.shows_fields, has_names_,
             batch_.features.rows);
  }
  if (!slots_) return absl::OkStatus();
  slice_rows_.rows.Clear();
  slice_rows_.rows.Append({&batch_.rows.rows[begin], done_ - begin});
  FTRL_RETURN_IF_ERROR(slots_->Add(slice_, slice_rows_, batch_.slots));
  // The history has counted such a row already, so it cannot be skipped.
  return slice_rows_.bad_rows.empty()
             ? absl::OkStatus()
             : DataError(slice_rows_.bad_rows.begin()->second.cause);
}

}  // namespace ftrl
