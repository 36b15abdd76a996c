#include "io/shuffle/shuffler.h"

#include <bit>
#include <cstring>
#include <memory>
#include <vector>

#include "io/base/bytes.h"
#include "io/base/status_macros.h"
#include "io/rows/parser.h"
#include "io/schema/layout_binder.h"

namespace ftrl {
namespace {

// A record is this header, the hashes, the fields, any values, and any text.
struct ShuffledRow {
  int64_t time;
  Row row;
  uint32_t features;
  uint32_t has_values;
  uint32_t has_text;
};

void PutText(absl::string_view text, std::string& out) {
  AppendBytes(static_cast<uint32_t>(text.size()), out);
  absl::StrAppend(&out, text);
}

template <typename T>
void PutArray(const T* items, size_t count, std::string& out) {
  out.append(reinterpret_cast<const char*>(items), count * sizeof(T));
}

// What a block's MemorySlice::chunk points to.
struct ShuffledBlock {
  const FieldTable& fields;
  Buffer<char> records = {};
};

class ShuffledRowParser final : public Parser {
 public:
  ShuffledRowParser(ParseOptions options, FieldTable& fields)
      : options_(options), fields_(fields) {}

  absl::Status Start(const Block& block) override {
    const auto& own =
        *static_cast<const ShuffledBlock*>(block.memory.chunk.get());
    while (own_indices_.size() < own.fields.size())
      own_indices_.push_back(
          fields_.Find(own.fields[own_indices_.size()].name).index);
    rest_ = View(own.records);
    return absl::OkStatus();
  }
  void Parse(size_t max_rows, RowBatch& batch, FeatureRows& features) override {
    for (size_t n = 0; n < max_rows && !done(); ++n) ParseRow(batch, features);
  }
  bool done() const override { return rest_.empty(); }

 private:
  void ParseRow(RowBatch& batch, FeatureRows& features) {
    const auto header = Take<ShuffledRow>();
    const size_t first = features.hashes.size();
    TakeArray(header.features, features.hashes);
    TakeArray(header.features, features.fields);
    for (size_t i = first; options_.fields && i < features.fields.size(); ++i)
      features.fields[i] = own_indices_[features.fields[i]];
    if (header.has_values != 0) {
      features.values.Fill(first, 1);
      TakeArray(header.features, features.values);
    }
    if (header.has_text != 0) {
      batch.ids.Set(batch.rows.size(), TakeText());
      batch.groups.Set(batch.rows.size(), TakeText());
      for (size_t i = first; i < features.hashes.size(); ++i)
        features.names.Set(i, TakeText());
    }
    features.EndRow();
    if (options_.times && header.time != Timestamp::kNone)
      batch.SetTime({header.time});
    batch.rows.Add(header.row);
  }

  absl::string_view TakeBytes(size_t size) {
    const absl::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }
  template <typename T>
  T Take() {
    return LoadBytes<T>(TakeBytes(sizeof(T)).data());
  }
  absl::string_view TakeText() { return TakeBytes(Take<uint32_t>()); }
  template <typename T>
  void TakeArray(size_t count, Buffer<T>& out) {
    std::memcpy(out.Room(count), TakeBytes(count * sizeof(T)).data(),
                count * sizeof(T));
    out.Keep(count);
  }

  const ParseOptions options_;
  FieldTable& fields_;
  std::vector<uint32_t> own_indices_;  // By the shuffler's index of a field.
  absl::string_view rest_;
};

std::unique_ptr<Parser> MakeShuffledRowParser(const FileLayout& /*layout*/,
                                              ParseOptions options,
                                              FieldTable& fields) {
  return std::make_unique<ShuffledRowParser>(options, fields);
}

}  // namespace

// A block's `bytes` hold the digest of the whole input once for each row, and
// offsets count those bytes. So their size and checksum tell a resumed run how
// many rows the block had, and whether the input has changed.
class Shuffler::Splitter final : public BlockSplitter {
 public:
  Splitter(const Shuffler& shuffler, LayoutBinder& binder)
      : shuffler_(shuffler), reader_(shuffler.sort_) {
    binder.KeepStoredSchema();
    layout_->format = binder.input().dialect.format();
    layout_->packed = true;
    layout_->make_parser = MakeShuffledRowParser;
  }

  absl::StatusOr<Flow> ReadHead() override { return Flow::kData; }
  const FileLayout& layout() const override { return *layout_; }

  absl::StatusOr<Flow> SkipTo(uint64_t offset, uint64_t /*lines_above*/,
                              size_t /*size*/) override {
    // Returning now and then lets the run be stopped.
    constexpr uint64_t kRowsAtOnce = 65536;
    const uint64_t row = offset / sizeof(uint64_t);
    for (const uint64_t end = std::min(row, rows_done_ + kRowsAtOnce);
         rows_done_ < end; ++rows_done_) {
      FTRL_ASSIGN_OR_RETURN(const absl::string_view record, reader_.Next());
      if (record.empty()) return Flow::kEnd;
    }
    return rows_done_ == row ? Flow::kData : Flow::kIdle;
  }

  absl::StatusOr<Flow> Next(size_t size, Block& block) override {
    constexpr size_t kRecordBytes = size_t{256} << 10;
    auto own =
        std::make_shared<ShuffledBlock>(ShuffledBlock{shuffler_.fields_});
    own->records.Room(2 * kRecordBytes);
    block.bytes.Clear();
    block.place.offset = rows_done_ * sizeof(uint64_t);
    for (; block.bytes.size() < size && own->records.size() < kRecordBytes;
         ++rows_done_) {
      FTRL_ASSIGN_OR_RETURN(const absl::string_view record, reader_.Next());
      if (record.empty()) break;
      own->records.Append(record);
      block.bytes.Append({reinterpret_cast<const char*>(&shuffler_.digest_),
                          sizeof(uint64_t)});
    }
    if (block.bytes.empty()) return Flow::kEnd;
    block.memory = {std::move(own)};
    block.layout = layout_;
    block.place.lines_above = 0;
    block.place.disk_begin = block.place.disk_end =
        static_cast<uint64_t>(static_cast<double>(rows_done_) /
                              static_cast<double>(shuffler_.rows_) * kSize);
    return Flow::kData;
  }

 private:
  const Shuffler& shuffler_;
  ExternalSort::Reader reader_;
  const std::shared_ptr<FileLayout> layout_ = std::make_shared<FileLayout>();
  uint64_t rows_done_ = 0;
};

absl::Status Shuffler::Add(const RowBatch& batch, const FeatureRows& features,
                           std::span<const std::string> field_names,
                           size_t begin, size_t end) {
  constexpr uint32_t kUnknown = ~uint32_t{0};
  const StringList& groups = batch.keys.empty() ? batch.groups : batch.keys[0];
  std::vector<uint32_t> own_indices(field_names.size(), kUnknown);
  std::vector<uint32_t> fields;
  for (size_t r = begin; r < end; ++r) {
    const uint64_t number = rows_++;
    // Both steps are one to one, so no two rows have the same key.
    const uint64_t key = MixBits(MixBits(number) ^ options_.seed);
    // Keys are uniform, so this keeps a tenth more of the rows so far than are
    // wanted, and so all that will be among the first.
    if (options_.wanted_rows > 0 &&
        static_cast<double>(key) * 0x1p-64 * static_cast<double>(rows_) >
            1.1 * static_cast<double>(options_.wanted_rows))
      continue;
    const uint32_t first = features.offsets[r];
    const uint32_t count = features.offsets[r + 1] - first;
    fields.resize(count);
    uint64_t sum = std::bit_cast<uint32_t>(batch.rows[r].label);
    bool has_values = false;
    for (uint32_t i = 0; i < count; ++i) {
      const uint32_t field = features.fields[first + i];
      if (own_indices[field] == kUnknown)
        own_indices[field] = fields_.Find(field_names[field]).index;
      fields[i] = own_indices[field];
      sum += features.hashes[first + i] ^
             std::bit_cast<uint32_t>(features.value(first + i));
      has_values |= features.value(first + i) != 1;
    }
    digest_ = MixBits(digest_ + sum);

    ShuffledRow header = {batch.time(r).code, batch.rows[r], count, has_values,
                          options_.keeps_text};
    header.row.line = static_cast<uint32_t>(number);
    record_.clear();
    AppendBytes(header, record_);
    PutArray(features.hashes.data() + first, count, record_);
    PutArray(fields.data(), count, record_);
    if (has_values) PutArray(features.values.data() + first, count, record_);
    if (options_.keeps_text) {
      PutText(batch.ids[r], record_);
      PutText(groups[r], record_);
      for (uint32_t i = 0; i < count; ++i)
        PutText(features.names[first + i], record_);
    }
    FTRL_RETURN_IF_ERROR(sort_.Add(key, record_));
  }
  return absl::OkStatus();
}

std::unique_ptr<BlockSplitter> Shuffler::Open(LayoutBinder& binder) {
  return std::make_unique<Splitter>(*this, binder);
}

}  // namespace ftrl
