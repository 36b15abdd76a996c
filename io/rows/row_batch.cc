#include "io/rows/row_batch.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "io/base/limits.h"
#include "io/base/text.h"
#include "io/rows/feature_hash.h"

namespace ftrl {

void StringList::Append(size_t first, const StringList& more) {
  Truncate(first);
  const size_t before = text_.size();
  ends_.Fill(first, before);
  text_.Append(more.text_);
  for (const size_t end : more.ends_) ends_.Add(before + end);
}

void StringList::Set(size_t index, absl::string_view text) {
  Truncate(index);
  ends_.Fill(index, text_.size());
  text_.Append(text);
  ends_.Add(text_.size());
}

absl::string_view StringList::operator[](size_t index) const {
  if (index >= ends_.size()) return "";
  const size_t begin = index == 0 ? 0 : ends_[index - 1];
  return {text_.data() + begin, ends_[index] - begin};
}

void StringList::Truncate(size_t size) {
  if (size >= ends_.size()) return;
  ends_.Resize(size);
  text_.Resize(size == 0 ? 0 : ends_.back());
}

const FieldTable::Field& FieldTable::Find(absl::string_view name) {
  if (const auto found = by_name_.find(name); found != by_name_.end()) {
    return *found->second;
  }
  fields_.push_back({std::string(name), FieldSeed(name),
                     static_cast<uint32_t>(fields_.size()),
                     ignored_.Matches(name)});
  name_bytes_ += name.size();
  by_name_.try_emplace(fields_.back().name, &fields_.back());
  return fields_.back();
}

void FieldTable::Clear() {
  by_name_.clear();
  fields_.clear();
  name_bytes_ = 0;
}

void FeatureRows::AbandonRow() {
  const size_t size = offsets.back();
  hashes.Resize(size);
  fields.Resize(std::min(size, fields.size()));
  values.Resize(std::min(size, values.size()));
  names.Truncate(size);
}

void FeatureRows::AppendNamed(const FeatureRows& more) {
  const size_t before = hashes.size();
  names.Append(before, more.names);
  hashes.Append(more.hashes);
  fields.Append(more.fields);
  if (!more.values.empty()) values.Fill(before, 1);
  values.Append(more.values);
  if (!values.empty()) values.Fill(hashes.size(), 1);
  for (size_t r = 1; r <= more.rows(); ++r)
    offsets.Add(static_cast<uint32_t>(before + more.offsets[r]));
}

void FeatureRows::Clear() {
  offsets.Resize(1);
  AbandonRow();
}

std::string TooManyFeatures() {
  return absl::StrCat("the row exceeds the limit of ",
                      Counted(kMaxRowFeatures, "feature"));
}

std::string TooManyKeys() {
  return absl::StrCat("the rows exceed the limit of ",
                      Counted(kMaxFields, "distinct key"),
                      ". Write ids as values, not as keys");
}

std::string KeyTooLong(absl::string_view key) {
  return absl::StrCat("the key ", Quoted(key), " exceeds the limit of ",
                      Counted(kMaxKeyBytes, "byte"));
}

void RowBatch::Clear() {
  rows.Clear();
  bad_rows.clear();
  ids.Truncate(0);
  groups.Truncate(0);
  for (StringList& key : keys) key.Truncate(0);
  times.Clear();
  ignored_cells.clear();
  delimiter_only_rows = rows_outside_window = 0;
}

}  // namespace ftrl
