// Unit tests of PackedWriter and the packed parser, on rows in memory.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "io/base/bytes.h"
#include "io/base/status_macros.h"
#include "io/files/compress.h"
#include "io/files/memory_io.h"
#include "io/files/records.h"
#include "io/packed.pb.h"
#include "io/packed/packed_parser.h"
#include "io/packed/packed_writer.h"
#include "io/rows/feature_hash.h"

namespace ftrl {
namespace {

using ::testing::HasSubstr;

// The writer starts a new block after 8,192 rows.
constexpr size_t kRowsForTwoBlocks = 9000;

struct PlainRow {
  float label = 0;
  float weight = 1;
  // The field, hash and value of each feature. They are sorted, because a
  // packed file does not keep the order of a row's features.
  std::vector<std::tuple<std::string, uint64_t, float>> features;
};
using PlainRows = std::vector<PlainRow>;

// Returns rows with two categorical fields, one of which is sometimes missing
// and has too many values for one-byte entries. `with_lists` adds a numeric
// field and a list with repeats, which take the parser's general path.
PlainRows RandomPlainRows(size_t count, bool with_lists) {
  std::mt19937 random(7);
  PlainRows rows(count);
  for (PlainRow& row : rows) {
    const auto add = [&](const char* field, uint32_t names, float value) {
      const std::string name = absl::StrCat(random() % names);
      row.features.emplace_back(field, HashFeature(FieldSeed(field), name),
                                value);
    };
    row.label = static_cast<float>(random() % 2);
    row.weight = static_cast<float>(random() % 8) / 4;
    add("site", 5, 1);
    if (random() % 4 != 0) add("user", 1000, 1);
    if (with_lists) {
      add("price", 1, static_cast<float>(random() % 100) - 49.5F);
      for (uint32_t n = random() % 4; n > 0; --n)
        add("tags", 6, static_cast<float>(1 + random() % 2));
    }
    std::sort(row.features.begin(), row.features.end());
  }
  return rows;
}

// Adds `rows` as one batch. The batch numbers its fields in the order in which
// it meets them, so the numbers differ from batch to batch.
absl::Status AddAsBatch(std::span<const PlainRow> rows, PackedWriter& writer) {
  RowBatch batch;
  FeatureRows features;
  FieldTable fields;
  for (const PlainRow& row : rows) {
    batch.rows.Add({.label = row.label, .weight = row.weight});
    for (const auto& [field, hash, value] : row.features)
      features.Add(fields.Find(field).index, hash, value);
    features.EndRow();
  }
  std::vector<std::string> names(fields.size());
  for (size_t i = 0; i < names.size(); ++i) names[i] = fields[i].name;
  return writer.Add(batch, features, names, 0, rows.size());
}

// Returns the bytes of a packed file, written `batch_rows` rows at a time.
std::string WritePacked(std::span<const PlainRow> rows, size_t batch_rows,
                        int threads = 1) {
  StringSink sink;
  PackedWriter writer(sink, threads);
  absl::Status status = writer.Start({});
  for (size_t r = 0; r < rows.size(); r += batch_rows) {
    status.Update(AddAsBatch(
        rows.subspan(r, std::min(batch_rows, rows.size() - r)), writer));
  }
  status.Update(writer.Finish());
  EXPECT_EQ(status, absl::OkStatus());
  return sink.bytes;
}

// Returns the records of `file` that hold rows, each with its header.
std::vector<std::string> RowRecords(const std::string& file) {
  std::vector<std::string> records;
  for (size_t at = kPreambleBytes; at < file.size();) {
    const auto header = LoadBytes<RecordHeader>(&file[at]);
    const size_t size = sizeof(header) + header.size;
    if (header.kind == RecordKind::kRows)
      records.push_back(file.substr(at, size));
    at += size;
  }
  return records;
}

// Parses `records` with one parser. Checks that an error leaves no rows to
// read.
absl::StatusOr<PlainRows> ParseRecords(
    const std::vector<std::string>& records) {
  FileLayout layout;
  layout.needs_label = true;
  FieldTable fields;
  const std::unique_ptr<Parser> parser =
      MakePackedParser(layout, {.fields = true}, fields);
  RowBatch batch;
  FeatureRows features;
  for (const std::string& record : records) {
    Block block;
    block.bytes.Append(record);
    if (absl::Status status = parser->Start(block); !status.ok()) {
      EXPECT_TRUE(parser->done());
      return status;
    }
    while (!parser->done()) parser->Parse(50, batch, features);
  }
  EXPECT_EQ(batch.rows.size(), features.rows());
  PlainRows rows(std::min(batch.rows.size(), features.rows()));
  for (size_t r = 0; r < rows.size(); ++r) {
    rows[r].label = batch.rows[r].label;
    rows[r].weight = batch.rows[r].weight;
    for (size_t i = features.offsets[r]; i < features.offsets[r + 1]; ++i) {
      rows[r].features.emplace_back(fields[features.fields[i]].name,
                                    features.hashes[i], features.value(i));
    }
    std::sort(rows[r].features.begin(), rows[r].features.end());
  }
  return rows;
}

// Returns the record of a block of 40 rows. Its fields are, in order, price,
// site, tags and user.
std::string SmallRecord() {
  return RowRecords(WritePacked(RandomPlainRows(40, true), 40)).at(0);
}

// Applies `edit` to the message in SmallRecord() and parses the result. The
// record gets a correct checksum, so only the parser's own checks can reject
// it.
absl::Status ParseEdited(void (*edit)(PackedBlock&)) {
  Buffer<char> message;
  FTRL_RETURN_IF_ERROR(FrameDecompressor().Decompress(
      SmallRecord().substr(sizeof(RecordHeader)), kMaxRecordBytes, message));
  PackedBlock block;
  FTRL_RETURN_IF_ERROR(ParseStrictly(View(message), block));
  edit(block);
  const std::string edited = block.SerializeAsString();
  const absl::string_view part = edited;
  std::string frame;
  FTRL_RETURN_IF_ERROR(FrameCompressor(FrameCompressor::Tuning::kColumns)
                           .Compress({&part, 1}, frame));
  StringSink sink;
  FTRL_RETURN_IF_ERROR(
      RecordWriter(kPackedFile, sink).Write(RecordKind::kRows, frame));
  return ParseRecords(RowRecords(sink.bytes)).status();
}

TEST(PackedBlockTest, RowsSurviveARoundTrip) {
  for (const bool with_lists : {false, true}) {
    SCOPED_TRACE(with_lists ? "with lists" : "categories only");
    const PlainRows rows = RandomPlainRows(kRowsForTwoBlocks, with_lists);
    const std::vector<std::string> records = RowRecords(WritePacked(rows, 500));
    EXPECT_EQ(records.size(), 2U);
    const absl::StatusOr<PlainRows> parsed = ParseRecords(records);
    ASSERT_EQ(parsed.status(), absl::OkStatus());
    ASSERT_EQ(parsed->size(), rows.size());
    for (size_t r = 0; r < rows.size(); ++r) {
      const PlainRow& row = (*parsed)[r];
      ASSERT_EQ(row.label, rows[r].label) << "row " << r;
      ASSERT_EQ(row.weight, rows[r].weight) << "row " << r;
      ASSERT_EQ(row.features, rows[r].features) << "row " << r;
    }
  }
}

TEST(PackedBlockTest, EntriesOfEveryWidthSurviveARoundTrip) {
  // Each size of dictionary is the last or the first for a width of its planes.
  for (const size_t names : {1, 2, 3, 4, 15, 16, 255, 256, 511, 512, 1023, 1024,
                             4095, 4096, 65535, 65536, 131072}) {
    for (const size_t more : {0, 1, 7}) {
      // A block has fewer rows than the largest dictionaries have names.
      const size_t in_row = names <= 4096 ? 1 : 32;
      PlainRows rows((names + more + in_row - 1) / in_row);
      for (size_t i = 0; i < names + more; ++i)
        rows[i / in_row].features.emplace_back("f", 1 + i % names, 1);
      for (PlainRow& row : rows) std::ranges::sort(row.features);
      const absl::StatusOr<PlainRows> parsed =
          ParseRecords(RowRecords(WritePacked(rows, 500)));
      ASSERT_EQ(parsed.status(), absl::OkStatus());
      ASSERT_TRUE(std::ranges::equal(*parsed, rows, {}, &PlainRow::features,
                                     &PlainRow::features))
          << names << " names in " << names + more << " entries";
    }
  }
}

TEST(PackedBlockTest, BytesDoNotDependOnBatchesOrThreads) {
  const PlainRows rows = RandomPlainRows(kRowsForTwoBlocks, true);
  const std::string expected = WritePacked(rows, rows.size());
  for (const size_t batch_rows : {3, 1000, 8191, 8192}) {
    for (const int threads : {1, 2}) {
      // EXPECT_EQ would print both files.
      EXPECT_TRUE(WritePacked(rows, batch_rows, threads) == expected)
          << batch_rows << " rows per batch, " << threads << " threads";
    }
  }
}

// The reader checks a record's header, so the parser always gets a whole one.
TEST(PackedBlockTest, RejectsATruncatedPayload) {
  const std::string record = SmallRecord();
  ASSERT_EQ(ParseRecords({record}).status(), absl::OkStatus());
  for (size_t size = sizeof(RecordHeader); size < record.size(); ++size) {
    ASSERT_EQ(ParseRecords({record.substr(0, size)}).status(), CutShortError())
        << size << " bytes";
  }
}

TEST(PackedBlockTest, RejectsAFlippedBitInAnyByteOfThePayload) {
  const std::string record = SmallRecord();
  for (size_t at = sizeof(RecordHeader); at < record.size(); ++at) {
    std::string altered = record;
    altered[at] = static_cast<char>(altered[at] ^ (1 << (at % 8)));
    ASSERT_THAT(ParseRecords({altered}).status().ToString(),
                HasSubstr("fails its checksum"))
        << "byte " << at;
  }
}

TEST(PackedBlockTest, RejectsInvalidRowsWithACorrectChecksum) {
  ASSERT_EQ(ParseEdited([](PackedBlock&) {}), absl::OkStatus());
  const absl::Status invalid = DamagedError("a block's rows are invalid");
  EXPECT_EQ(ParseEdited([](PackedBlock& b) { b.set_rows(41); }), invalid);
  EXPECT_EQ(ParseEdited([](PackedBlock& b) { b.set_labels(3, 2); }), invalid);
  EXPECT_EQ(ParseEdited([](PackedBlock& b) { b.set_weights(3, -1); }), invalid);
}

TEST(PackedBlockTest, RejectsInvalidFieldsWithACorrectChecksum) {
  const std::vector<void (*)(PackedBlock&)> edits = {
      [](PackedBlock& b) { b.mutable_fields(0)->add_values(1); },
      [](PackedBlock& b) { b.mutable_fields(1)->clear_planes(); },
      [](PackedBlock& b) { b.mutable_fields(1)->mutable_planes(0)->clear(); },
      [](PackedBlock& b) { b.mutable_fields(2)->set_counts(0, 1000); },
      [](PackedBlock& b) { b.mutable_fields(1)->set_top_bits(0); },
      [](PackedBlock& b) { b.mutable_fields(1)->set_top_bits(3); },
      [](PackedBlock& b) { b.mutable_fields(1)->set_top_bits(8); },
      [](PackedBlock& b) { b.mutable_fields(1)->set_top_bits(1U << 31); },
      // The last two leave entries that point past the end of the dictionary.
      [](PackedBlock& b) {
        b.mutable_fields(1)->mutable_dictionary()->RemoveLast();
      },
      [](PackedBlock& b) {
        b.mutable_fields(2)->mutable_dictionary()->RemoveLast();
      },
  };
  for (size_t i = 0; i < edits.size(); ++i) {
    EXPECT_EQ(ParseEdited(edits[i]), DamagedError("a block's field is invalid"))
        << "edit " << i;
  }
}

}  // namespace
}  // namespace ftrl
