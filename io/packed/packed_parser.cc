#include "io/packed/packed_parser.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "io/base/bytes.h"
#include "io/base/hash_tables.h"
#include "io/base/limits.h"
#include "io/base/status_macros.h"
#include "io/files/compress.h"
#include "io/files/records.h"
#include "io/packed.pb.h"
#include "io/rows/feature_columns.h"

namespace ftrl {
namespace {

template <typename List>
bool AllWithin(const List& numbers, float min, float max) {
  return absl::c_all_of(numbers, [&](float x) { return x >= min && x <= max; });
}

template <typename List>
bool EmptyOrSized(const List& list, size_t size) {
  return list.empty() || static_cast<size_t>(list.size()) == size;
}

bool LabelsAreValid(const PackedBlock& block) {
  const auto is_label = [](float y) { return (y == 0) | (y == 1) | (y != y); };
  if (block.impressions().empty())
    return absl::c_all_of(block.labels(), is_label);
  for (int r = 0; r < block.labels_size(); ++r) {
    const float share = block.labels(r);
    const float impressions = block.impressions(r);
    if (impressions != std::floor(impressions) ||
        !(is_label(share) || (impressions > 1 && share > 0 && share < 1)))
      return false;
  }
  return true;
}

absl::Status CheckRows(const PackedBlock& block) {
  const auto fits = [&](const auto& list) {
    return EmptyOrSized(list, block.rows());
  };
  const bool valid = block.rows() <= kMaxPackedRows && fits(block.labels()) &&
                     fits(block.weights()) && fits(block.base_margins()) &&
                     fits(block.impressions()) && fits(block.groups()) &&
                     fits(block.ids()) && fits(block.time_steps()) &&
                     LabelsAreValid(block) &&
                     AllWithin(block.weights(), 0, kMaxValue) &&
                     AllWithin(block.impressions(), 0, kMaxValue) &&
                     AllWithin(block.base_margins(), -kMaxValue, kMaxValue);
  return valid ? absl::OkStatus() : DamagedError("a block's rows are invalid");
}

// Returns whether the planes of a field have the sizes for `size` entries.
bool PlanesFit(const PackedField& packed, size_t size) {
  const auto& planes = packed.planes();
  const uint32_t bits = packed.top_bits();
  return !planes.empty() && planes.size() <= 3 && std::has_single_bit(bits) &&
         bits <= 8 && planes.rbegin()->size() == (size * bits + 7) / 8 &&
         std::all_of(planes.begin(), planes.end() - 1,
                     [&](const auto& plane) { return plane.size() == size; });
}

// Writes the `size` entries of a field that has `kPlanes` planes, and returns
// the largest. If this were inlined after all the checks, the compiler would
// treat it as cold code and not vectorise it.
template <int kPlanes, typename Entry>
[[gnu::noinline, gnu::hot]] Entry JoinPlanes(const PackedField& packed,
                                             size_t size,
                                             Entry* __restrict out) {
  const auto plane = [&](int k) {
    return reinterpret_cast<const uint8_t*>(packed.planes(k).data());
  };
  const uint8_t* const __restrict low = plane(0);
  const uint8_t* const __restrict middle = plane(kPlanes / 2);
  const uint8_t* const __restrict top = plane(kPlanes - 1);
  const size_t stride = packed.planes(kPlanes - 1).size();
  const uint32_t bits = packed.top_bits();
  Entry largest = 0;
  for (size_t first = 0, shift = 0; first < size;
       first += stride, shift += bits) {
    // A multiplication keeps the lanes 16 bits wide, and a shift would not.
    const auto mask = static_cast<uint8_t>(((1U << bits) - 1) << shift);
    const auto scale = static_cast<uint16_t>(256U >> shift);
    for (size_t i = first, end = std::min(first + stride, size); i < end; ++i) {
      const auto high = static_cast<uint16_t>((top[i - first] & mask) * scale);
      out[i] =
          static_cast<Entry>(kPlanes == 1   ? high >> 8
                             : kPlanes == 2 ? high | low[i]
                                            : (high | middle[i]) << 8 | low[i]);
      largest = std::max(largest, out[i]);
    }
  }
  return largest;
}

// Appends the `size` entries of a field, and returns the largest.
template <typename Entry>
Entry AppendEntries(const PackedField& packed, size_t size,
                    Buffer<Entry>& entries) {
  Entry* const out = entries.Room(size);
  entries.Keep(size);
  return packed.planes_size() == 1   ? JoinPlanes<1>(packed, size, out)
         : packed.planes_size() == 2 ? JoinPlanes<2>(packed, size, out)
                                     : JoinPlanes<3>(packed, size, out);
}

class PackedParser final : public Parser {
 public:
  PackedParser(const FileLayout& layout, ParseOptions options,
               FieldTable& fields)
      : layout_(layout),
        options_(options),
        fields_(fields),
        use_weights_(!layout.has_columns || layout.HasRole(Column::WEIGHT)),
        use_base_margins_(!layout.has_columns ||
                          layout.HasRole(Column::BASE_MARGIN)),
        use_impressions_(layout.HasRole(Column::IMPRESSIONS)) {
    for (const Column& column : layout.columns) {
      if (!IsFeature(column.role())) skipped_fields_.insert(column.name());
    }
  }

  absl::Status Start(const Block& block) override;
  void Parse(size_t max_rows, RowBatch& batch, FeatureRows& features) override;
  bool done() const override { return line_ >= rows_; }
  ColumnRows ParseColumns(size_t max_rows, RowBatch& batch) override;

 private:
  // A field that is not a single (see below), and is decoded row by row.
  struct ListField {
    const PackedField* packed;
    size_t first_entry;
    uint32_t index;
    int next = 0;
  };

  absl::Status ReadTimes();
  absl::Status AddField(const PackedField& packed);
  // Returns the next row without its features, and sets its id and group in
  // `batch`.
  Row ReadRow(RowBatch& batch) const;
  void KeepRow(const Row& row, RowBatch& batch) const;
  // Returns up to `max_rows` of the next rows in `singles_`, which it fills at
  // the start of each tile.
  ColumnRows NextSingles(size_t max_rows);
  void AddListFeatures(ListField& field, FeatureRows& features) const;

  const FileLayout& layout_;
  const ParseOptions options_;
  FieldTable& fields_;
  const bool use_weights_;
  const bool use_base_margins_;
  const bool use_impressions_;
  HashSet<std::string> skipped_fields_;
  // The fields that have been checked against the roles of late columns.
  HashSet<uint32_t> checked_fields_;

  FrameDecompressor decompressor_;
  Buffer<char> decompressed_;
  PackedBlock block_;
  uint32_t rows_ = 0;
  Buffer<Timestamp> times_;  // Empty unless times are needed.
  // True if all fields are singles and no row can be bad or skipped.
  bool only_singles_ = false;
  // Singles are fields with at most one feature in a row, of value 1.
  FeatureColumns singles_;  // The tile being parsed.
  Buffer<uint16_t> codes_;  // The whole block, field after field.
  // The hashes that the codes stand for. Each field's begin at its item of
  // `dictionary_starts_`, with a 0 for "no feature".
  Buffer<uint64_t> dictionaries_;
  std::vector<size_t> dictionary_starts_;
  // These hold the fields that are not singles.
  Buffer<uint32_t> entries_;
  std::vector<ListField> list_fields_;
};

absl::Status PackedParser::Start(const Block& block) {
  line_ = rows_ = 0;
  const Buffer<char>& bytes = block.bytes;
  const absl::string_view payload = View(bytes).substr(sizeof(RecordHeader));
  FTRL_RETURN_IF_ERROR(
      CheckPayload(LoadBytes<RecordHeader>(bytes.data()), payload));
  FTRL_RETURN_IF_ERROR(
      decompressor_.Decompress(payload, kMaxRecordBytes, decompressed_));
  FTRL_RETURN_IF_ERROR(ParseStrictly(View(decompressed_), block_));
  FTRL_RETURN_IF_ERROR(CheckRows(block_));
  if (!block_.impressions().empty() && layout_.needs_label &&
      !use_impressions_) {
    return DataError(
        "its rows are aggregated. Give --clicks and --impressions");
  }
  entries_.Clear();
  singles_.single_fields.Clear();
  codes_.Clear();
  dictionaries_.Clear();
  dictionary_starts_.clear();
  list_fields_.clear();
  for (const PackedField& packed : block_.fields()) {
    FTRL_RETURN_IF_ERROR(AddField(packed));
  }
  FTRL_RETURN_IF_ERROR(ReadTimes());
  rows_ = block_.rows();
  const bool labelled =
      !block_.labels().empty() && AllWithin(block_.labels(), 0, 1);
  only_singles_ = list_fields_.empty() && !layout_.window.is_set() &&
                  (labelled || !layout_.needs_label) &&
                  singles_.single_fields.size() <= kMaxRowFeatures;
  return absl::OkStatus();
}

absl::Status PackedParser::ReadTimes() {
  times_.Clear();
  if (!options_.times && !layout_.window.is_set()) return absl::OkStatus();
  uint64_t code = 0;
  for (const int64_t step : block_.time_steps()) {
    times_.Add({static_cast<int64_t>(code += step)});
    // A zone may move a time by less than a day.
    const int64_t micros = times_.back().micros();
    constexpr int64_t kDay = kSecondsPerDay * kMicrosPerSecond;
    if (times_.back().known() && !WrittenTime{micros - kDay}.in_range() &&
        !WrittenTime{micros + kDay}.in_range())
      return DamagedError("a block's times are invalid");
  }
  if (layout_.window.is_set()) times_.Fill(block_.rows(), Timestamp());
  return absl::OkStatus();
}

absl::Status PackedParser::AddField(const PackedField& packed) {
  const auto invalid = [] {
    return DamagedError("a block's field is invalid");
  };
  if (fields_.size() > kMaxRowFeatures) return invalid();
  const FieldTable::Field& field = fields_.Find(packed.name());
  const bool is_new = checked_fields_.insert(field.index).second;
  if (is_new && (layout_.names_columns || !layout_.has_columns) &&
      !layout_.AdmitsKey(field.name))
    return DataError(TooManyKeys());
  if (is_new && layout_.names_columns) {
    layout_.awaited->MarkSeen(field.name);
    const std::optional<Column::Role> role = layout_.late_roles.Of(field.name);
    if (!role) return DataError(WhyNotExpected(field.name));
    if (role == Column::IGNORED) skipped_fields_.insert(field.name);
  }
  if (field.ignored || skipped_fields_.contains(field.name))
    return absl::OkStatus();
  const auto& counts = packed.counts();
  const size_t size =
      counts.empty() ? block_.rows() : absl::c_accumulate(counts, size_t{0});
  if (!EmptyOrSized(counts, block_.rows()) || !PlanesFit(packed, size) ||
      !EmptyOrSized(packed.values(), size) ||
      !EmptyOrSized(packed.names(), packed.dictionary_size()) ||
      !AllWithin(packed.values(), -kMaxValue * kMaxValue,
                 kMaxValue * kMaxValue)) {
    return invalid();
  }
  const std::span<const uint64_t> dictionary(packed.dictionary().data(),
                                             packed.dictionary_size());
  if (!counts.empty() || !packed.values().empty() || options_.names ||
      packed.planes_size() > 2 ||
      std::count(dictionary.begin(), dictionary.end(), 0) > 0) {
    list_fields_.push_back({&packed, entries_.size(), field.index});
    return AppendEntries(packed, size, entries_) > dictionary.size()
               ? invalid()
               : absl::OkStatus();
  }
  singles_.single_fields.Add(field.index);
  dictionary_starts_.push_back(dictionaries_.size());
  dictionaries_.Add(0);
  dictionaries_.Append(dictionary);
  return AppendEntries(packed, size, codes_) > dictionary.size()
             ? invalid()
             : absl::OkStatus();
}

void PackedParser::Parse(size_t max_rows, RowBatch& batch,
                         FeatureRows& features) {
  if (done()) return;
  if (only_singles_)
    return ParseColumns(max_rows, batch).AppendTo(options_.fields, features);
  const ColumnRows rows = NextSingles(max_rows);
  for (size_t i = rows.begin; i < rows.end; ++i, ++line_) {
    singles_.AppendRows(i, i + 1, options_.fields, features);
    for (ListField& field : list_fields_) AddListFeatures(field, features);
    if (layout_.window.is_set() && !times_[line_].known()) {
      AddBadRow({"", std::string(kNoTimeForWindow)}, batch, features);
      continue;
    }
    if (layout_.window.is_set() && !layout_.window.Holds(times_[line_])) {
      SkipOutsideWindow(batch, features);
      continue;
    }
    const Row row = ReadRow(batch);
    if (features.open_row_size() > kMaxRowFeatures) {
      AddBadRow({"", TooManyFeatures()}, batch, features);
    } else if (layout_.needs_label && std::isnan(row.label)) {
      AddBadRow({"", "the row has no label"}, batch, features);
    } else {
      KeepRow(row, batch);
      features.EndRow();
    }
  }
}

ColumnRows PackedParser::ParseColumns(size_t max_rows, RowBatch& batch) {
  if (!only_singles_) return {};
  const ColumnRows rows = NextSingles(max_rows);
  for (size_t i = rows.begin; i < rows.end; ++i, ++line_)
    KeepRow(ReadRow(batch), batch);
  return rows;
}

inline void PackedParser::KeepRow(const Row& row, RowBatch& batch) const {
  if (options_.times && !times_.empty()) batch.SetTime(times_[line_]);
  batch.rows.Add(row);
}

inline Row PackedParser::ReadRow(RowBatch& batch) const {
  const int r = static_cast<int>(line_);
  Row row = {.line = line_};
  if (!block_.labels().empty()) row.label = block_.labels(r);
  if (!block_.weights().empty() && use_weights_) row.weight = block_.weights(r);
  if (!block_.base_margins().empty() && use_base_margins_) {
    row.base_margin = block_.base_margins(r);
  }
  if (!block_.impressions().empty()) row.impressions = block_.impressions(r);
  if (options_.ids) {
    const size_t index = batch.rows.size();
    if (!block_.ids().empty()) batch.ids.Set(index, block_.ids(r));
    if (!block_.groups().empty()) batch.groups.Set(index, block_.groups(r));
  }
  return row;
}

ColumnRows PackedParser::NextSingles(size_t max_rows) {
  const size_t first = line_ % FeatureColumns::kMaxRows;
  if (first == 0) {
    const size_t rows =
        std::min<size_t>(FeatureColumns::kMaxRows, rows_ - line_);
    singles_.Resize(rows);
    for (size_t f = 0; f < dictionary_starts_.size(); ++f) {
      const uint16_t* const codes = &codes_[f * rows_ + line_];
      const uint64_t* const dictionary = &dictionaries_[dictionary_starts_[f]];
      uint64_t* const out = singles_.Singles(f);
      // There are more fields than the hardware prefetcher can track.
      __builtin_prefetch(codes + rows);
      __builtin_prefetch(codes + rows + 32);
#pragma GCC unroll 8
      for (size_t r = 0; r < rows; ++r) out[r] = dictionary[codes[r]];
    }
  }
  return {&singles_, first, std::min(singles_.rows, first + max_rows)};
}

void PackedParser::AddListFeatures(ListField& field,
                                   FeatureRows& features) const {
  const PackedField& packed = *field.packed;
  const uint32_t count =
      packed.counts().empty() ? 1 : packed.counts(static_cast<int>(line_));
  for (uint32_t i = 0; i < count; ++i, ++field.next) {
    const int index =
        static_cast<int>(entries_[field.first_entry + field.next]) - 1;
    const float value = packed.values().empty() ? 1 : packed.values(field.next);
    if (index < 0 || value == 0) continue;
    if (options_.names) {
      features.names.Set(features.hashes.size(),
                         packed.names().empty() ? "" : packed.names(index));
    }
    features.Add(field.index, packed.dictionary(index), value);
  }
}

}  // namespace

std::unique_ptr<Parser> MakePackedParser(const FileLayout& layout,
                                         ParseOptions options,
                                         FieldTable& fields) {
  return std::make_unique<PackedParser>(layout, options, fields);
}

}  // namespace ftrl
