#include "io/packed/packed_writer.h"

#include <algorithm>
#include <deque>
#include <map>
#include <numeric>
#include <utility>

#include "io/base/hash_tables.h"
#include "io/base/parallel.h"
#include "io/base/status_macros.h"
#include "io/files/compress.h"
#include "io/rows/feature_hash.h"

namespace ftrl {
namespace {

// A block ends at the first of these. More rows would share the dictionaries
// better, but push them out of the decoder's cache.
constexpr size_t kBlockRows = 8192;
constexpr size_t kBlockFeatures = size_t{1} << 20;
constexpr size_t kBlockTextBytes = size_t{16} << 20;
// Every field costs a byte in every row of a block.
constexpr size_t kBlockCells = size_t{1} << 24;

struct Occurrence {
  uint32_t row;
  uint32_t feature;
};

PackedField PackField(std::span<const Occurrence> occurrences,
                      const FeatureRows& features, bool with_names) {
  struct Word {
    uint32_t feature;  // The first with this hash.
    uint32_t uses;
    uint32_t entry;
  };
  std::vector<Word> words;
  std::vector<uint32_t> word_of(occurrences.size());
  std::vector<uint32_t> counts(features.rows());
  HashMap<uint64_t, uint32_t> by_hash;
  bool listed = false;
  bool valued = false;
  for (size_t i = 0; i < occurrences.size(); ++i) {
    const auto [row, feature] = occurrences[i];
    const auto [found, is_new] =
        by_hash.try_emplace(features.hashes[feature], words.size());
    if (is_new) words.push_back({feature, 0, 0});
    word_of[i] = found->second;
    ++words[found->second].uses;
    listed |= ++counts[row] > 1;
    valued |= features.value(feature) != 1;
  }

  // Small entries for the common features leave the upper planes nearly zero.
  std::vector<uint32_t> order(words.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) {
    return words[a].uses != words[b].uses ? words[a].uses > words[b].uses
                                          : a < b;
  });
  PackedField packed;
  for (const uint32_t index : order) {
    Word& word = words[index];
    packed.add_dictionary(features.hashes[word.feature]);
    word.entry = packed.dictionary_size();
    if (with_names) packed.add_names(std::string(features.names[word.feature]));
  }

  const size_t size = listed ? occurrences.size() : features.rows();
  if (listed) packed.mutable_counts()->Add(counts.begin(), counts.end());
  if (valued) packed.mutable_values()->Resize(static_cast<int>(size), 1);
  for (int shift = 0; words.size() >> shift != 0; shift += 8) {
    std::string& plane = *packed.add_planes();
    plane.resize(size);
    for (size_t i = 0; i < occurrences.size(); ++i) {
      const auto at = static_cast<int>(listed ? i : occurrences[i].row);
      plane[at] = static_cast<char>(words[word_of[i]].entry >> shift);
      if (valued) packed.set_values(at, features.value(occurrences[i].feature));
    }
  }
  return packed;
}

PackedBlock PackRows(const RowBatch& batch) {
  PackedBlock block;
  block.set_rows(static_cast<uint32_t>(batch.rows.size()));
  bool weighted = false;
  bool based = false;
  bool aggregated = false;
  uint64_t last_time = 0;
  for (size_t r = 0; r < batch.rows.size(); ++r) {
    const Row& row = batch.rows[r];
    block.add_labels(row.label);
    block.add_weights(row.weight);
    block.add_base_margins(row.base_margin);
    block.add_impressions(row.impressions);
    aggregated |= row.aggregated();
    weighted |= row.weight != 1;
    based |= row.base_margin != 0;
    if (!batch.times.empty()) {
      const auto code = static_cast<uint64_t>(batch.time(r).code);
      block.add_time_steps(
          static_cast<int64_t>(code - std::exchange(last_time, code)));
    }
    if (!batch.ids.empty()) block.add_ids(std::string(batch.ids[r]));
    if (!batch.groups.empty()) block.add_groups(std::string(batch.groups[r]));
  }
  if (!aggregated) block.clear_impressions();
  if (!weighted) block.clear_weights();
  if (!based) block.clear_base_margins();
  return block;
}

// Cuts the bytes of a field near the start of each plane, so that zstd stores
// the dictionary as it is, and fits its entropy tables to each plane.
void CutAtPlanes(absl::string_view message, const PackedField& field,
                 std::vector<absl::string_view>& parts) {
  constexpr size_t kMinPart = 1024;
  constexpr size_t kTagBytes = 3;  // With the size that follows, about.
  size_t at = 3 * kTagBytes + field.name().size() +
              sizeof(uint64_t) * field.dictionary_size() + field.counts_size();
  for (const std::string& plane : field.planes()) {
    if (at >= kMinPart) {
      parts.push_back(message.substr(0, at));
      message.remove_prefix(parts.back().size());
      at = 0;
    }
    at += kTagBytes + plane.size();
  }
  parts.push_back(message);
}

// Messages that are joined parse as one.
absl::Status EncodeBlock(const RowBatch& batch, const FeatureRows& features,
                         const FieldTable& fields, bool with_names,
                         std::string& out) {
  HashMap<uint32_t, std::vector<Occurrence>> by_field;
  for (uint32_t r = 0; r < features.rows(); ++r) {
    for (uint32_t i = features.offsets[r]; i < features.offsets[r + 1]; ++i) {
      by_field[features.fields[i]].push_back({r, i});
    }
  }
  std::map<absl::string_view, uint32_t> in_order;
  for (const auto& [index, unused] : by_field) {
    in_order.emplace(fields[index].name, index);
  }
  std::deque<std::string> messages = {PackRows(batch).SerializeAsString()};
  std::vector<absl::string_view> parts = {messages[0]};
  for (const auto& [name, index] : in_order) {
    PackedBlock part;
    PackedField& field = *part.add_fields();
    field = PackField(by_field[index], features, with_names);
    field.set_name(std::string(name));
    CutAtPlanes(messages.emplace_back(part.SerializeAsString()), field, parts);
  }
  return FrameCompressor(FrameCompressor::Tuning::kColumns)
      .Compress(parts, out);
}

}  // namespace

absl::Status PackedWriter::Start(PackedHeader header) {
  with_names_ = header.has_names();
  header.set_hash_rule(kHashRule);
  for (const Column& column : header.schema().columns())
    timed_ |= column.role() == Column::TIME;
  return records_.Write(RecordKind::kHeader, header.SerializeAsString());
}

absl::Status PackedWriter::Add(const RowBatch& batch,
                               const FeatureRows& features,
                               std::span<const std::string> field_names,
                               size_t begin, size_t end) {
  constexpr uint32_t kUnknown = ~uint32_t{0};
  const StringList& groups = batch.keys.empty() ? batch.groups : batch.keys[0];
  std::vector<uint32_t> own_index(field_names.size(), kUnknown);
  for (size_t r = begin; r < end; ++r) {
    if (blocks_.empty()) blocks_.emplace_back();
    OpenBlock& block = blocks_.back();
    const size_t row = block.batch.rows.size();
    if (timed_ && batch.time(r).known()) block.batch.SetTime(batch.time(r));
    block.batch.rows.Add(batch.rows[r]);
    block.batch.ids.Set(row, batch.ids[r]);
    block.batch.groups.Set(row, groups[r]);
    block.text_bytes += batch.ids[r].size() + groups[r].size();
    for (size_t i = features.offsets[r]; i < features.offsets[r + 1]; ++i) {
      uint32_t& field = own_index[features.fields[i]];
      if (field == kUnknown) {
        field = fields_.Find(field_names[features.fields[i]]).index;
      }
      if (with_names_) {
        block.features.names.Set(block.features.hashes.size(),
                                 features.names[i]);
        block.text_bytes += features.names[i].size();
      }
      block.features.Add(field, features.hashes[i], features.value(i));
    }
    block.features.EndRow();
    if (row + 1 == kBlockRows || (row + 1) * fields_.size() >= kBlockCells ||
        block.features.hashes.size() >= kBlockFeatures ||
        block.text_bytes >= kBlockTextBytes) {
      if (blocks_.size() >= static_cast<size_t>(threads_)) {
        FTRL_RETURN_IF_ERROR(Flush());
      }
      blocks_.emplace_back();
    }
  }
  return absl::OkStatus();
}

absl::Status PackedWriter::Finish() {
  if (!blocks_.empty() && blocks_.back().batch.rows.empty()) blocks_.pop_back();
  FTRL_RETURN_IF_ERROR(Flush());
  return records_.Write(RecordKind::kFooter, "");
}

absl::Status PackedWriter::Flush() {
  FTRL_RETURN_IF_ERROR(MakeInOrder(
      blocks_.size(), threads_,
      [&](size_t index, int, std::string& piece) {
        return EncodeBlock(blocks_[index].batch, blocks_[index].features,
                           fields_, with_names_, piece);
      },
      [&](size_t, const std::string& piece) {
        return records_.Write(RecordKind::kRows, piece);
      }));
  blocks_.clear();
  return absl::OkStatus();
}

}  // namespace ftrl
