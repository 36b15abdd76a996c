#include "io/packed_parser.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "io/bytes.h"
#include "io/compress.h"
#include "io/limits.h"
#include "io/packed.pb.h"
#include "io/records.h"
#include "io/status_macros.h"

namespace ftrl {
namespace {

template <typename List>
bool AllWithin(const List& numbers, float least, float most) {
  return std::all_of(numbers.begin(), numbers.end(),
                     [&](float x) { return x >= least && x <= most; });
}

absl::Status CheckRows(const PackedBlock& block) {
  if (!block.impressions().empty()) return NewerReleaseError();
  const auto fits = [&](const auto& list) {
    return list.empty() || static_cast<uint32_t>(list.size()) == block.rows();
  };
  const auto is_label = [](float y) { return (y == 0) | (y == 1) | (y != y); };
  const bool sound =
      block.rows() <= kMaxPackedRows && fits(block.labels()) &&
      fits(block.weights()) && fits(block.base_margins()) &&
      fits(block.groups()) && fits(block.ids()) &&
      std::all_of(block.labels().begin(), block.labels().end(), is_label) &&
      AllWithin(block.weights(), 0, kMaxValue) &&
      AllWithin(block.base_margins(), -kMaxValue, kMaxValue);
  return sound ? absl::OkStatus() : DamagedError("a block's rows are invalid");
}

// Adds byte `plane` of each entry.
void AddPlane(const std::string& bytes, int plane, uint32_t* __restrict out) {
  const auto* __restrict in = reinterpret_cast<const uint8_t*>(bytes.data());
  const size_t size = bytes.size();
  if (plane == 0) {
    std::copy_n(in, size, out);
  } else {
    for (size_t i = 0; i < size; ++i) out[i] |= uint32_t{in[i]} << (8 * plane);
  }
}

class PackedParser final : public Parser {
 public:
  PackedParser(const FileLayout& layout, ParseOptions options,
               FieldTable& fields)
      : needs_label_(layout.needs_label), options_(options), fields_(fields) {
    for (const Column& column : layout.columns) {
      if (!IsFeature(column.role())) unused_.insert(column.name());
      if (column.role() == Column::WEIGHT) weighted_ = true;
    }
    weighted_ |= !IsTable(layout.format);
  }

  absl::Status Start(const Buffer<char>& bytes) override;
  void Parse(size_t most_rows, RowBatch& batch, FeatureRows& features) override;
  bool done() const override { return line_ >= rows_; }

 private:
  // A field with at most one feature in a row, of value 1.
  struct Single {
    size_t first_entry;
    size_t first_hash;
    uint32_t index;
  };
  struct Listed {
    const PackedField* packed;
    size_t first_entry;
    uint32_t index;
    int next = 0;
  };

  absl::Status AddField(const PackedField& packed);
  template <bool kFields>
  void AddSingles(FeatureRows& features) const;
  void AddListed(Listed& field, FeatureRows& features) const;

  const bool needs_label_;
  const ParseOptions options_;
  FieldTable& fields_;
  absl::flat_hash_set<std::string> unused_;
  bool weighted_ = false;

  FrameDecompressor decompressor_;
  Buffer<char> plain_;
  PackedBlock block_;
  uint32_t rows_ = 0;
  Buffer<uint32_t> entries_;
  Buffer<uint64_t> hashes_;  // Each Single's dictionary, after one unused item.
  std::vector<Single> singles_;
  std::vector<Listed> listed_;
};

absl::Status PackedParser::Start(const Buffer<char>& bytes) {
  line_ = rows_ = 0;
  const absl::string_view payload = View(bytes).substr(sizeof(RecordHeader));
  FTRL_RETURN_IF_ERROR(
      CheckPayload(LoadBytes<RecordHeader>(bytes.data()), payload));
  FTRL_RETURN_IF_ERROR(
      decompressor_.Decompress(payload, kMaxRecordBytes, plain_));
  FTRL_RETURN_IF_ERROR(ParseStrictly(View(plain_), block_));
  FTRL_RETURN_IF_ERROR(CheckRows(block_));
  entries_.Clear();
  hashes_.Clear();
  singles_.clear();
  listed_.clear();
  for (const PackedField& packed : block_.fields()) {
    FTRL_RETURN_IF_ERROR(AddField(packed));
  }
  rows_ = block_.rows();
  return absl::OkStatus();
}

absl::Status PackedParser::AddField(const PackedField& packed) {
  const auto invalid = [] {
    return DamagedError("a block's field is invalid");
  };
  if (fields_.size() > kMaxRowFeatures) return invalid();
  const FieldTable::Field& field = fields_.Find(packed.name());
  if (field.ignored || unused_.contains(field.name)) return absl::OkStatus();
  const auto& counts = packed.counts();
  const size_t size =
      counts.empty() ? block_.rows()
                     : std::accumulate(counts.begin(), counts.end(), size_t{0});
  const auto sized = [](const auto& list, size_t wanted) {
    return static_cast<size_t>(list.size()) == wanted;
  };
  if (!(counts.empty() || sized(counts, block_.rows())) ||
      packed.planes().empty() || packed.planes().size() > 3 ||
      !std::all_of(packed.planes().begin(), packed.planes().end(),
                   [&](const auto& plane) { return sized(plane, size); }) ||
      !(packed.values().empty() || sized(packed.values(), size)) ||
      !(packed.names().empty() ||
        sized(packed.names(), packed.dictionary_size())) ||
      !AllWithin(packed.values(), -kMaxValue * kMaxValue,
                 kMaxValue * kMaxValue)) {
    return invalid();
  }
  const size_t first_entry = entries_.size();
  // The gap keeps the fields of one row out of the same cache set.
  constexpr size_t kGap = 16;
  uint32_t* const entries = entries_.Room(size + kGap);
  entries_.Keep(size + kGap);
  for (int plane = 0; plane < packed.planes_size(); ++plane) {
    AddPlane(packed.planes(plane), plane, entries);
  }
  const auto words = static_cast<uint32_t>(packed.dictionary_size());
  uint32_t past_end = 0;
  for (size_t i = 0; i < size; ++i) past_end |= words - entries[i];
  if (past_end >> 31 != 0) return invalid();

  if (counts.empty() && packed.values().empty() && !options_.names) {
    singles_.push_back({first_entry, hashes_.size(), field.index});
    hashes_.Add(0);
    hashes_.Append({packed.dictionary().data(), words});
  } else {
    listed_.push_back({&packed, first_entry, field.index});
  }
  return absl::OkStatus();
}

void PackedParser::Parse(size_t most_rows, RowBatch& batch,
                         FeatureRows& features) {
  for (; most_rows > 0 && !done(); --most_rows, ++line_) {
    options_.fields ? AddSingles<true>(features) : AddSingles<false>(features);
    for (Listed& field : listed_) AddListed(field, features);
    const int r = static_cast<int>(line_);
    Row row = {.line = line_};
    if (!block_.labels().empty()) row.label = block_.labels(r);
    if (!block_.weights().empty() && weighted_) row.weight = block_.weights(r);
    if (!block_.base_margins().empty()) {
      row.base_margin = block_.base_margins(r);
    }
    if (options_.ids) {
      const size_t index = batch.rows.size();
      if (!block_.ids().empty()) batch.ids.Set(index, block_.ids(r));
      if (!block_.groups().empty()) batch.groups.Set(index, block_.groups(r));
    }
    if (features.open_row_size() > kMaxRowFeatures) {
      AddBadRow({"", TooManyFeatures()}, batch, features);
    } else if (needs_label_ && std::isnan(row.label)) {
      AddBadRow({"", "the row has no label"}, batch, features);
    } else {
      batch.rows.Add(row);
      features.EndRow();
    }
  }
}

template <bool kFields>
void PackedParser::AddSingles(FeatureRows& features) const {
  uint64_t* const hashes = features.hashes.Room(singles_.size());
  uint32_t* const fields =
      kFields ? features.fields.Room(singles_.size()) : nullptr;
  const uint32_t* const entries = entries_.data() + line_;
  const uint64_t* const dictionaries = hashes_.data();
  size_t count = 0;
  for (const Single& single : singles_) {
    const uint32_t entry = entries[single.first_entry];
    hashes[count] = dictionaries[single.first_hash + entry];
    if constexpr (kFields) fields[count] = single.index;
    count += entry != 0;
  }
  features.hashes.Keep(count);
  if constexpr (kFields) features.fields.Keep(count);
}

void PackedParser::AddListed(Listed& field, FeatureRows& features) const {
  const PackedField& packed = *field.packed;
  const uint32_t count =
      packed.counts().empty() ? 1 : packed.counts(static_cast<int>(line_));
  for (uint32_t i = 0; i < count; ++i, ++field.next) {
    const int word =
        static_cast<int>(entries_[field.first_entry + field.next]) - 1;
    const float value = packed.values().empty() ? 1 : packed.values(field.next);
    if (word < 0 || value == 0) continue;
    if (options_.names) {
      features.names.Set(features.hashes.size(),
                         packed.names().empty() ? "" : packed.names(word));
    }
    features.Add(field.index, packed.dictionary(word), value);
  }
}

}  // namespace

std::unique_ptr<Parser> MakePackedParser(const FileLayout& layout,
                                         ParseOptions options,
                                         FieldTable& fields) {
  return std::make_unique<PackedParser>(layout, options, fields);
}

}  // namespace ftrl
