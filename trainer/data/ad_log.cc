#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "io/base/bytes.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/rows/cells.h"
#include "io/rows/feature_hash.h"
#include "trainer/data/log_shape.h"

namespace ftrl {
namespace {

struct AdColumn {
  enum Kind : uint8_t {
    kUuid,
    kDomain,
    kTitle,
    kCode,
    kId,
    kCents,
    kAge,
    kList
  };

  const char* name;
  Kind kind;
  uint32_t values;
};

constexpr std::array<AdColumn, 20> kAdColumns = {{
    {"user", AdColumn::kUuid, 20'000'000},
    {"page", AdColumn::kUuid, 1'000'000},
    {"site", AdColumn::kDomain, 50'000},
    {"referrer", AdColumn::kDomain, 20'000},
    {"brand", AdColumn::kDomain, 5'000},
    {"headline", AdColumn::kTitle, 100'000},
    {"section", AdColumn::kTitle, 2'000},
    {"country", AdColumn::kCode, 200},
    {"language", AdColumn::kCode, 60},
    {"region", AdColumn::kCode, 400},
    {"ad", AdColumn::kId, 999'999},
    {"creative", AdColumn::kId, 300'000},
    {"campaign", AdColumn::kId, 40'000},
    {"placement", AdColumn::kId, 8'000},
    {"device_type", AdColumn::kId, 900},
    {"exchange", AdColumn::kId, 40},
    {"position", AdColumn::kId, 9},
    {"price", AdColumn::kCents, 50'000},
    {"age", AdColumn::kAge, 70},
    {"segments", AdColumn::kList, 500},
}};

// Appends `count` random letters, seeded by `bits`. If `spaces` is not 0, about
// one in `spaces` of the inner letters becomes a space.
void AppendLetters(uint64_t bits, uint64_t count, uint64_t spaces,
                   std::string& out) {
  for (uint64_t i = 0; i < count; ++i) {
    bits = MixBits(bits);
    const bool is_space =
        spaces > 0 && i > 0 && i + 1 < count && bits % spaces == 0;
    out += is_space ? ' ' : static_cast<char>('a' + (bits >> 32) % 26);
  }
}

// The value of a cell, or of one item of a list.
struct AdValue {
  std::string text;
  std::string name;  // The name of its feature.
};

AdValue AdValueOf(size_t place, uint32_t rank) {
  const AdColumn& column = kAdColumns[place];
  const uint64_t bits = MixBits(uint64_t{rank} * kAdColumns.size() + place);
  // Scatter the ranks, so that common values are not shorter than rare ones.
  const auto scattered =
      static_cast<uint32_t>(uint64_t{rank} * 104'729 % column.values + 1);
  std::string text;
  switch (column.kind) {
    case AdColumn::kUuid:
      text = absl::StrFormat(
          "%08x-%04x-4%03x-%04x-%012x", bits >> 32, bits >> 16 & 0xFFFF,
          bits & 0xFFF, MixBits(bits) >> 48, MixBits(bits) & 0xFFFFFFFFFFFF);
      break;
    case AdColumn::kDomain:
      AppendLetters(bits, 3 + bits % 10, 0, text);
      text += ".test";
      break;
    case AdColumn::kTitle:
      AppendLetters(bits, 7 + bits % 19, 6, text);
      break;
    case AdColumn::kCode:
      text = {static_cast<char>('A' + rank % 26),
              static_cast<char>('A' + rank / 26)};
      break;
    case AdColumn::kId:
      text = absl::StrCat(bits % 2 == 0 ? rank : scattered);
      break;
    case AdColumn::kList:
      text = absl::StrCat("s", rank);
      break;
    case AdColumn::kCents:
      return {absl::StrFormat("%d.%02d", scattered / 100, scattered % 100),
              BucketName(scattered / 100.0)};
    case AdColumn::kAge:
      return {absl::StrCat(12 + scattered), BucketName(12 + scattered)};
  }
  return {text, text};
}

char AdDelimiter(Format format) { return format == FORMAT_CSV ? ',' : '\t'; }

std::string AdLogHeader(Format format) {
  if (!IsTable(format) || format == FORMAT_JSONL) return "";
  std::string header = "click";
  for (const AdColumn& column : kAdColumns)
    (header += AdDelimiter(format)) += column.name;
  return header + "\n";
}

DrawnLabel AppendAdRow(uint64_t seed, uint64_t index, Format format,
                       std::string& out) {
  static const auto laws = [] {
    std::array<ZipfLaw, kAdColumns.size()> all;
    for (size_t c = 0; c < all.size(); ++c)
      all[c] = ZipfLaw(kAdColumns[c].values);
    return all;
  }();
  uint64_t counter = MixBits(MixBits(seed) + index);
  float margin = -2;
  std::string rest;
  std::string cell;
  for (size_t c = 0; c < kAdColumns.size(); ++c) {
    const AdColumn& column = kAdColumns[c];
    const uint64_t items =
        column.kind == AdColumn::kList ? 1 + MixBits(counter++) % 8 : 1;
    if (format == FORMAT_VW) absl::StrAppend(&rest, " |", column.name);
    cell.clear();
    for (uint64_t i = 0; i < items; ++i) {
      AdValue value = AdValueOf(c, laws[c].Rank(MixBits(counter++)));
      const uint64_t id = HashFeature(c, value.name);
      margin += HiddenWeight(id);
      if (format == FORMAT_JSONL) {
        // The generated text never needs JSON escapes.
        const char* const quote =
            IsDigit(value.text[0]) && column.kind != AdColumn::kUuid ? ""
                                                                     : "\"";
        absl::StrAppend(&cell, i > 0 ? "," : "", quote, value.text, quote);
      } else if (IsTable(format)) {
        absl::StrAppend(&cell, i > 0 ? "," : "", value.text);
      } else if (format == FORMAT_VW) {
        // A VW feature name cannot contain a space.
        std::replace(value.name.begin(), value.name.end(), ' ', '_');
        absl::StrAppend(&rest, " ", value.name);
      } else {
        absl::StrAppend(&rest, " ",
                        format == FORMAT_LIBFFM ? absl::StrCat(c, ":") : "",
                        1 + id % 999'999'999, ":1");
      }
    }
    if (format == FORMAT_JSONL) {
      const bool is_list = column.kind == AdColumn::kList;
      absl::StrAppend(&rest, ",\"", column.name, is_list ? "\":[" : "\":", cell,
                      is_list ? "]" : "");
    } else if (IsTable(format)) {
      AppendCell(cell, AdDelimiter(format), rest += AdDelimiter(format));
    }
  }
  const bool clicked = DrawClick(margin, MixBits(counter));
  if (format == FORMAT_JSONL) {
    out += "{\"click\":";
    rest += '}';
  }
  absl::StrAppend(&out,
                  clicked               ? "1"
                  : format == FORMAT_VW ? "-1"
                                        : "0",
                  rest, "\n");
  return {margin, clicked};
}

}  // namespace

const LogShape kAdLogShape = {FORMAT_CSV, AdLogHeader, AppendAdRow};

}  // namespace ftrl
