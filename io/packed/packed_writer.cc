#include "io/packed/packed_writer.h"

#include <algorithm>
#include <bit>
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

// A block ends when it reaches any of these limits. More rows would share the
// dictionaries better, but push them out of the decoder's cache.
constexpr size_t kMaxBlockRows = 8192;
constexpr size_t kMaxBlockFeatures = size_t{1} << 20;
constexpr size_t kMaxBlockTextBytes = size_t{16} << 20;
// Every field costs a byte in every row of a block.
constexpr size_t kMaxBlockCells = size_t{1} << 24;

// One use of a feature: its row, and its index in FeatureRows.
struct Occurrence {
  uint32_t row;
  uint32_t feature;
};

// Narrows the last plane of `packed` to the bits that its dictionary needs.
void NarrowTopPlane(PackedField& packed) {
  const auto largest = static_cast<uint32_t>(packed.dictionary_size());
  const uint32_t bits = std::bit_ceil<uint32_t>(
      std::bit_width(largest >> 8 * (packed.planes_size() - 1)));
  if (bits == 8) return;
  std::string& plane = *packed.mutable_planes()->rbegin();
  const size_t stride = (plane.size() * bits + 7) / 8;
  for (size_t first = stride, shift = bits; first < plane.size();
       first += stride, shift += bits) {
    for (size_t i = 0; i < std::min(stride, plane.size() - first); ++i)
      plane[i] = static_cast<char>(plane[i] | plane[first + i] << shift);
  }
  plane.resize(stride);
  packed.set_top_bits(bits);
}

PackedField PackField(std::span<const Occurrence> occurrences,
                      const FeatureRows& features, bool with_names) {
  // One distinct feature of the dictionary.
  struct Term {
    uint32_t feature;  // The first feature with this hash.
    uint32_t uses;
    uint32_t entry;
  };
  std::vector<Term> terms;
  std::vector<uint32_t> term_of(occurrences.size());
  std::vector<uint32_t> counts(features.rows());
  HashMap<uint64_t, uint32_t> by_hash;
  bool has_lists = false;
  bool has_values = false;
  for (size_t i = 0; i < occurrences.size(); ++i) {
    const auto [row, feature] = occurrences[i];
    const auto [found, is_new] =
        by_hash.try_emplace(features.hashes[feature], terms.size());
    if (is_new) terms.push_back({feature, 0, 0});
    term_of[i] = found->second;
    ++terms[found->second].uses;
    has_lists |= ++counts[row] > 1;
    has_values |= features.value(feature) != 1;
  }

  // Giving frequent features small entries leaves the upper planes mostly zero.
  std::vector<uint32_t> order(terms.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) {
    return terms[a].uses != terms[b].uses ? terms[a].uses > terms[b].uses
                                          : a < b;
  });
  PackedField packed;
  for (const uint32_t index : order) {
    Term& term = terms[index];
    packed.add_dictionary(features.hashes[term.feature]);
    term.entry = packed.dictionary_size();
    if (with_names) packed.add_names(std::string(features.names[term.feature]));
  }

  const size_t size = has_lists ? occurrences.size() : features.rows();
  if (has_lists) packed.mutable_counts()->Add(counts.begin(), counts.end());
  if (has_values) packed.mutable_values()->Resize(static_cast<int>(size), 1);
  for (int shift = 0; terms.size() >> shift != 0; shift += 8) {
    std::string& plane = *packed.add_planes();
    plane.resize(size);
    for (size_t i = 0; i < occurrences.size(); ++i) {
      const auto at = static_cast<int>(has_lists ? i : occurrences[i].row);
      plane[at] = static_cast<char>(terms[term_of[i]].entry >> shift);
      if (has_values)
        packed.set_values(at, features.value(occurrences[i].feature));
    }
  }
  NarrowTopPlane(packed);
  return packed;
}

// Packs everything but the features, and omits lists that hold only defaults.
PackedBlock PackRows(const RowBatch& batch) {
  PackedBlock block;
  block.set_rows(static_cast<uint32_t>(batch.rows.size()));
  bool has_weights = false;
  bool has_base_margins = false;
  bool aggregated = false;
  uint64_t last_time = 0;
  for (size_t r = 0; r < batch.rows.size(); ++r) {
    const Row& row = batch.rows[r];
    block.add_labels(row.label);
    block.add_weights(row.weight);
    block.add_base_margins(row.base_margin);
    block.add_impressions(row.impressions);
    aggregated |= row.aggregated();
    has_weights |= row.weight != 1;
    has_base_margins |= row.base_margin != 0;
    if (!batch.times.empty()) {
      const auto code = static_cast<uint64_t>(batch.time(r).code);
      block.add_time_steps(
          static_cast<int64_t>(code - std::exchange(last_time, code)));
    }
    if (!batch.ids.empty()) block.add_ids(std::string(batch.ids[r]));
    if (!batch.groups.empty()) block.add_groups(std::string(batch.groups[r]));
  }
  if (!aggregated) block.clear_impressions();
  if (!has_weights) block.clear_weights();
  if (!has_base_margins) block.clear_base_margins();
  return block;
}

// Splits a serialized field near the start of each plane, so that zstd stores
// the dictionary uncompressed and fits its entropy tables to each plane.
void SplitAtPlanes(absl::string_view message, const PackedField& field,
                   std::vector<absl::string_view>& parts) {
  constexpr size_t kMinPart = 1024;
  // Approximately, including the length after the tag.
  constexpr size_t kTagBytes = 3;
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

// Appends a zstd frame for each part. Decoding takes about as long for any
// byte, so the parts that shrink least are stored as they are, for as long as
// the block stays within kMaxGrowth of its smallest size.
absl::Status CompressParts(const std::vector<absl::string_view>& parts,
                           std::string& out) {
  constexpr double kMaxGrowth = 0.35;
  FrameCompressor compressor(FrameCompressor::Tuning::kColumns);
  std::vector<std::string> frames(parts.size());
  double room = 0;
  for (size_t k = 0; k < parts.size(); ++k) {
    FTRL_RETURN_IF_ERROR(compressor.Compress({&parts[k], 1}, frames[k]));
    room += kMaxGrowth * static_cast<double>(frames[k].size());
  }
  std::vector<size_t> order(parts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t k) {
    return static_cast<double>(parts[k].size()) /
           static_cast<double>(frames[k].size());
  });
  FrameCompressor storer(FrameCompressor::Tuning::kStored);
  for (const size_t k : order) {
    room -= static_cast<double>(parts[k].size()) -
            static_cast<double>(frames[k].size());
    if (room < 0) break;
    frames[k].clear();
    FTRL_RETURN_IF_ERROR(storer.Compress({&parts[k], 1}, frames[k]));
  }
  for (const std::string& frame : frames) out += frame;
  return absl::OkStatus();
}

// Appends a compressed PackedBlock to `out`. The fields are serialized
// separately, which works because concatenated protobuf messages parse as one.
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
    SplitAtPlanes(messages.emplace_back(part.SerializeAsString()), field,
                  parts);
  }
  return CompressParts(parts, out);
}

}  // namespace

absl::Status PackedWriter::Start(PackedHeader header) {
  with_names_ = header.has_names();
  header.set_hash_rule(kHashRule);
  for (const Column& column : header.schema().columns())
    has_times_ |= column.role() == Column::TIME;
  return records_.Write(RecordKind::kHeader, header.SerializeAsString());
}

absl::Status PackedWriter::Add(const RowBatch& batch,
                               const FeatureRows& features,
                               std::span<const std::string> field_names,
                               size_t begin, size_t end) {
  constexpr uint32_t kUnknown = ~uint32_t{0};
  const StringList& groups = batch.keys.empty() ? batch.groups : batch.keys[0];
  std::vector<uint32_t> field_indices(field_names.size(), kUnknown);
  for (size_t r = begin; r < end; ++r) {
    if (blocks_.empty()) blocks_.emplace_back();
    PendingBlock& block = blocks_.back();
    const size_t row = block.batch.rows.size();
    if (has_times_ && batch.time(r).known()) block.batch.SetTime(batch.time(r));
    block.batch.rows.Add(batch.rows[r]);
    block.batch.ids.Set(row, batch.ids[r]);
    block.batch.groups.Set(row, groups[r]);
    block.text_bytes += batch.ids[r].size() + groups[r].size();
    for (size_t i = features.offsets[r]; i < features.offsets[r + 1]; ++i) {
      uint32_t& field = field_indices[features.fields[i]];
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
    if (row + 1 == kMaxBlockRows ||
        (row + 1) * fields_.size() >= kMaxBlockCells ||
        block.features.hashes.size() >= kMaxBlockFeatures ||
        block.text_bytes >= kMaxBlockTextBytes) {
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
