#include "model/files/export_text.h"

#include <optional>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "google/protobuf/util/json_util.h"
#include "io/base/bytes.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/records.h"
#include "model/files/factor_lines.h"
#include "model/files/format_version.h"

namespace ftrl {
namespace {

constexpr absl::string_view kTextColumns = "slot\tweight";
constexpr absl::string_view kTextEnd = "# end, weights: ";

// Readers of version 1 refuse any new line or key. So the checksum is written
// as further decimals of alpha, past those that can change a double.
constexpr absl::string_view kAlphaKey = "\"alpha\":";
constexpr size_t kAlphaBytes = 26;  // A digit, the point and 24 decimals.

struct TextRange {
  size_t begin;
  size_t size;
};

// Where the header has alpha's number, up to any of `ends`.
TextRange FindAlpha(absl::string_view json, absl::string_view ends) {
  const size_t key = json.find(kAlphaKey);
  if (key == absl::string_view::npos) return {json.size(), 0};
  const size_t begin = key + kAlphaKey.size();
  return {begin,
          json.substr(begin, json.find_first_of(ends, begin) - begin).size()};
}

// The checksum is the sum of these, of those of the lines of factors, and of
// that of the header without it.
uint64_t ChecksumOfWeight(WeightAt entry) {
  static_assert(offsetof(WeightAt, weight) == sizeof(entry.slot));
  return Checksum({reinterpret_cast<const char*>(&entry),
                   sizeof(entry.slot) + sizeof(entry.weight)});
}

std::string CheckDigits(absl::string_view json, uint64_t sum_of_weights) {
  return absl::StrFormat("%020d", Checksum(json) + sum_of_weights);
}

std::string CheckedHeader(ExportHeader header, uint64_t sum_of_weights) {
  const double alpha = header.settings().alpha();
  header.mutable_settings()->set_alpha(alpha);
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  std::string json;
  google::protobuf::util::MessageToJsonString(header, &json, options);
  const TextRange number = FindAlpha(json, ",}");
  json.replace(number.begin, number.size, absl::StrFormat("%.24e", alpha));
  const std::string digits = CheckDigits(json, sum_of_weights);
  return json.insert(number.begin + kAlphaBytes, digits);
}

absl::Status CheckDigitsHold(std::string json, uint64_t sum) {
  const TextRange digits = FindAlpha(json, "e,}");
  if (digits.size <= kAlphaBytes) return absl::OkStatus();
  const std::string stated =
      json.substr(digits.begin + kAlphaBytes, digits.size - kAlphaBytes);
  json.erase(digits.begin + kAlphaBytes, stated.size());
  if (stated == CheckDigits(json, sum)) return absl::OkStatus();
  return DamagedError(
      "it fails its checksum. If you edited it on purpose, shorten the number "
      "of alpha in line 2, whose last digits are the checksum");
}

}  // namespace

absl::Status WriteTextExport(const ExportHeader& header, WeightSource weights,
                             const Factors& factors, bool half,
                             ByteSink& sink) {
  constexpr size_t kPieceBytes = size_t{1} << 20;
  uint64_t count = 0;
  uint64_t sum = 0;
  weights([&](WeightAt entry) {
    ++count;
    sum += ChecksumOfWeight(entry);
  });
  ForEachFactorLine(factors, half, [&](absl::string_view line) {
    ++count;
    sum += Checksum(line);
  });

  absl::Status status;
  std::string text =
      absl::StrCat(kTextExportMagic, VersionOfHeader(header), "\n# ",
                   CheckedHeader(header, sum), "\n", kTextColumns, "\n");
  const auto end_line = [&] {
    text += '\n';
    if (text.size() < kPieceBytes) return;
    if (status.ok()) status = sink.Append(text);
    text.clear();
  };
  weights([&](WeightAt entry) {
    absl::StrAppend(&text, entry.slot, "\t");
    AppendFloat(entry.weight, text);
    end_line();
  });
  ForEachFactorLine(factors, half, [&](absl::string_view line) {
    absl::StrAppend(&text, line);
    end_line();
  });
  FTRL_RETURN_IF_ERROR(status);
  return sink.Append(absl::StrCat(text, kTextEnd, count, "\n"));
}

absl::Status ParseTextExport(absl::string_view text, ExportFile& file) {
  size_t number = 0;
  bool ended = false;
  uint64_t count = 0;
  uint64_t sum = 0;
  std::string json;
  const char line_end = absl::StrContains(text, '\n') ? '\n' : '\r';
  for (absl::string_view line : absl::StrSplit(text, line_end)) {
    line = Trim(line);
    if (++number == 1) {
      uint32_t version = 0;
      if (!absl::SimpleAtoi(absl::StripPrefix(line, kTextExportMagic),
                            &version))
        return DamagedError("line 1 has no version");
      FTRL_RETURN_IF_ERROR(CheckVersion(kExportFile, version));
    } else if (number == 2) {
      json = std::string(Trim(absl::StripPrefix(line, "#")));
      if (!google::protobuf::util::JsonStringToMessage(json, &file.header).ok())
        return DamagedError("line 2 is not a header that this release knows");
      FTRL_RETURN_IF_ERROR(StartExport(file));
    } else if (absl::ConsumePrefix(&line, kTextEnd)) {
      if (line != absl::StrCat(count)) {
        return DamagedError(absl::StrCat("it has ", Counted(count, "weight"),
                                         ", but its last line says ",
                                         Quoted(line)));
      }
      ended = true;
    } else if (IsFactorLine(line)) {
      if (ended || !ReadFactorLine(line, file.factors))
        return DamagedError(absl::StrCat(
            "line ", number, " is not a pair or a vector of this model"));
      ++count;
      sum += Checksum(line);
    } else if (!line.empty() && line != kTextColumns) {
      const std::pair<absl::string_view, absl::string_view> cells =
          absl::StrSplit(line, absl::MaxSplits('\t', 1));
      WeightAt& entry = file.weights.emplace_back();
      if (ended || !absl::SimpleAtoi(cells.first, &entry.slot) ||
          !absl::SimpleAtof(cells.second, &entry.weight)) {
        return DamagedError(absl::StrCat("line ", number,
                                         " is not a slot, a tab and a weight"));
      }
      ++count;
      sum += ChecksumOfWeight(entry);
    }
  }
  return ended ? CheckDigitsHold(std::move(json), sum) : CutShortError();
}

}  // namespace ftrl
