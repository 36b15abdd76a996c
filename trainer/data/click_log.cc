#include "trainer/data/click_log.h"

#include <bit>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "io/base/bytes.h"
#include "io/formats/format_table.h"
#include "io/rows/feature_hash.h"
#include "trainer/data/log_shape.h"

namespace ftrl {
namespace {

// Statistics of Criteo's 2014 display advertising data: the range of each count
// or the cardinality of each category, and the approximate percentage of empty
// cells in each column.
constexpr std::array<uint32_t, kClickColumns> kValues = {
    5776,    257676,  65536, 970,   23159457, 431038, 56312, 6048,
    29020,   12,      232,   4009,  7394,     1460,   583,   10131227,
    2202608, 305,     24,    12517, 633,      3,      93145, 5683,
    8351593, 3194,    27,    14992, 5461306,  10,     5652,  2173,
    4,       7046547, 18,    15,    286181,   105,    142572};
constexpr std::array<uint32_t, kClickColumns> kPercentEmpty = {
    37, 0, 17, 18, 2, 18, 3, 0, 3, 37, 3, 63, 18, 0, 0,  2, 2, 0,  10, 0,
    0,  0, 0,  0,  2, 0,  0, 0, 2, 0,  0, 36, 36, 2, 62, 0, 2, 36, 36};

constexpr float kHiddenBias = -1.2F;
constexpr uint32_t kBucketsPerCount = 32;

uint32_t DrawRank(int column, uint64_t bits) {
  static const auto laws = [] {
    std::array<ZipfLaw, kClickColumns> all;
    for (int c = 0; c < kClickColumns; ++c) all[c] = ZipfLaw(kValues[c]);
    return all;
  }();
  return laws[column].Rank(bits);
}

// Returns the 0-based index of a value's feature within its column. The
// features of a count are its buckets.
uint32_t FeatureIndex(int column, uint32_t rank) {
  const uint32_t value = rank - 1;
  if (column >= kCriteoCounts || value < 3) return value;
  return static_cast<uint32_t>(std::bit_width(value)) + 1;
}

std::string NameOfColumn(int column) {
  return column < kCriteoCounts ? absl::StrCat("i", column + 1)
                                : absl::StrCat("c", column + 1 - kCriteoCounts);
}

void AppendCategory(int column, uint32_t rank, std::string& out) {
  absl::StrAppend(&out,
                  absl::Hex(static_cast<uint32_t>(ClickFeatureId(column, rank)),
                            absl::kZeroPad8));
}

void AppendClickObject(const ClickRow& row, std::string& out) {
  absl::StrAppend(&out, "{\"label\":", row.clicked ? 1 : 0);
  for (int column = 0; column < kClickColumns; ++column) {
    const uint32_t rank = row.ranks[column];
    if (rank == 0) continue;
    absl::StrAppend(&out, ",\"", NameOfColumn(column), "\":");
    if (column < kCriteoCounts) {
      absl::StrAppend(&out, rank - 1);
    } else {
      AppendCategory(column, rank, out += '"');
      out += '"';
    }
  }
  out += "}\n";
}

}  // namespace

uint64_t ClickFeatureId(int column, uint32_t rank) {
  return MixBits(uint64_t{FeatureIndex(column, rank)} * kClickColumns + column);
}

ClickRow DrawClickRow(uint64_t seed, uint64_t index, int first_column) {
  uint64_t counter = MixBits(MixBits(seed) + index);
  ClickRow row = {{}, kHiddenBias, false};
  for (int column = first_column; column < kClickColumns; ++column) {
    if (MixBits(counter++) % 100 < kPercentEmpty[column]) continue;
    const uint32_t rank = DrawRank(column, MixBits(counter++));
    row.ranks[column] = rank;
    row.margin += HiddenWeight(ClickFeatureId(column, rank));
  }
  row.clicked = DrawClick(row.margin, MixBits(counter));
  return row;
}

std::string ClickLogHeader(Format format) {
  if (format != FORMAT_CSV && format != FORMAT_TSV) return "";
  return absl::StrJoin(CriteoColumns(), format == FORMAT_CSV ? "," : "\t") +
         "\n";
}

void AppendClickRow(const ClickRow& row, Format format, std::string& out) {
  if (format == FORMAT_JSONL) return AppendClickObject(row, out);
  out += row.clicked ? "1" : format == FORMAT_VW ? "-1" : "0";
  uint32_t first_index = 1;
  for (int column = 0; column < kClickColumns; ++column) {
    const uint32_t rank = row.ranks[column];
    const bool is_count = column < kCriteoCounts;
    if (IsTable(format)) out += format == FORMAT_CSV ? ',' : '\t';
    if (rank == 0) {
      // An empty cell produces no feature.
    } else if (format == FORMAT_LIBSVM || format == FORMAT_LIBFFM) {
      out += ' ';
      if (format == FORMAT_LIBFFM) absl::StrAppend(&out, column, ":");
      absl::StrAppend(&out, first_index + FeatureIndex(column, rank), ":1");
    } else {
      if (format == FORMAT_VW)
        absl::StrAppend(&out, " |", NameOfColumn(column), " ");
      if (!is_count) {
        AppendCategory(column, rank, out);
      } else if (format == FORMAT_VW) {
        out += BucketName(rank - 1);
      } else {
        absl::StrAppend(&out, rank - 1);
      }
    }
    first_index += is_count ? kBucketsPerCount : kValues[column];
  }
  out += '\n';
}

const LogShape kCriteoShape = {
    FORMAT_CRITEO, ClickLogHeader,
    [](uint64_t seed, uint64_t index, Format format, std::string& out) {
      const ClickRow row = DrawClickRow(seed, index);
      AppendClickRow(row, format, out);
      return DrawnLabel{row.margin, row.clicked};
    }};

}  // namespace ftrl
