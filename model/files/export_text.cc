#include "model/files/export_text.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "google/protobuf/util/json_util.h"
#include "io/base/bytes.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/records.h"
#include "model/files/factor_records.h"

namespace ftrl {
namespace {

constexpr absl::string_view kTextColumns = "slot\tweight";
constexpr absl::string_view kTextEnd = "# end, weights: ";
constexpr absl::string_view kChecksumLine = "# checksum: ";
constexpr absl::string_view kFieldLine = "field\t";
constexpr absl::string_view kPairLine = "pair\t";  // In versions 1 to 3.
constexpr absl::string_view kVectorLine = "vector\t";
constexpr absl::string_view kHistoryLine = "history\t";

uint64_t ChecksumOfWeight(WeightAt entry) {
  static_assert(offsetof(WeightAt, weight) == sizeof(entry.slot));
  return Checksum({reinterpret_cast<const char*>(&entry),
                   sizeof(entry.slot) + sizeof(entry.weight)});
}

// Calls `take` with the line of each field and vector, without a line feed.
void ForEachFactorLine(const Factors& factors, bool half,
                       absl::FunctionRef<void(absl::string_view)> take) {
  const size_t rank = factors.shape.rank;
  std::string line;
  for (size_t group = 0; group < GroupCount(factors); ++group) {
    const FieldChunk chunk = FieldChunkOf(factors, group);
    const float* next = chunk.weights().data();
    for (size_t i = 0; i < factors.fields.size() * rank; ++i) {
      line = absl::StrCat(kFieldLine, group, "\t", i / rank, "\t", i % rank);
      for (size_t k = 0; k < StoredLines::extent; ++k)
        AppendFloat(*next++, line += '\t');
      take(line);
    }
    ForEachVector(factors, group, {0, factors.blocks[0].size()},
                  [&](uint32_t slot, const StoredVector& vector) {
                    line = absl::StrCat(kVectorLine, group, "\t", slot);
                    for (const float value : vector.values)
                      AppendFloat(half ? FromHalf(ToHalf(value)) : value,
                                  line += '\t');
                    take(line);
                  });
  }
}

bool IsFactorLine(absl::string_view line) {
  return absl::StartsWith(line, kFieldLine) ||
         absl::StartsWith(line, kPairLine) ||
         absl::StartsWith(line, kVectorLine);
}

// Returns false if the line is malformed or does not fit `factors`, which
// StartFactors has allocated.
bool ReadFactorLine(absl::string_view line, Factors& factors) {
  const std::vector<absl::string_view> cells = absl::StrSplit(line, '\t');
  std::array<uint32_t, 3> at = {};
  std::array<float, StoredLines::extent> numbers = {};
  const auto read = [&](size_t integers, size_t floats) {
    bool is_valid = cells.size() == 1 + integers + floats;
    for (size_t i = 0; is_valid && i < integers + floats; ++i)
      is_valid = i < integers
                     ? absl::SimpleAtoi(cells[1 + i], &at[i])
                     : absl::SimpleAtof(cells[1 + i], &numbers[i - integers]);
    return is_valid;
  };
  if (absl::StartsWith(line, kPairLine))
    return read(3, 1) && SetPair(at[0], {at[1], at[2], numbers[0]}, factors);
  if (absl::StartsWith(line, kFieldLine))
    return read(3, numbers.size()) && at[2] < factors.shape.rank &&
           SetFieldLines(at[0], at[1] * factors.shape.rank + at[2], numbers,
                         &FieldVectors::weights, factors);
  if (!read(2, kGroupFactors)) return false;
  StoredVector vector = {};
  std::copy_n(numbers.begin(), kGroupFactors, vector.values.begin());
  return SetVector(at[0], at[1], vector, factors);
}

// Returns the line of an entry of a closed step, without a line feed.
std::string HistoryLine(const History::Entry& entry) {
  return absl::StrFormat("%s%d\t%d\t%d\t%d\t%.17g\t%.17g\t%.17g\t%.17g",
                         kHistoryLine, entry.index, entry.tag, entry.first,
                         entry.last, entry.views[0], entry.views[1],
                         entry.clicks[0], entry.clicks[1]);
}

// Returns false if the line is invalid, or if `history` is null.
bool ReadHistoryLine(absl::string_view line, History* history) {
  const std::vector<absl::string_view> cells = absl::StrSplit(line, '\t');
  History::Entry entry = {};
  size_t next = 1;
  bool is_valid = history != nullptr && cells.size() == 9;
  for (uint32_t* number : {&entry.index, &entry.tag, &entry.first, &entry.last})
    is_valid = is_valid && absl::SimpleAtoi(cells[next++], number);
  for (History::Pair* pair : {&entry.views, &entry.clicks}) {
    for (double& count : *pair)
      is_valid = is_valid && absl::SimpleAtod(cells[next++], &count);
  }
  return is_valid && history->PutEntry(entry);
}

}  // namespace

absl::Status WriteTextExport(const ExportHeader& header, WeightSource weights,
                             const Factors& factors, const History* history,
                             bool half, ByteSink& sink) {
  constexpr size_t kPieceBytes = size_t{1} << 20;
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  std::string json;
  google::protobuf::util::MessageToJsonString(header, &json, options);
  uint64_t count = 0;
  uint64_t sum = Checksum(json, kExportFile.version);
  absl::Status status;
  std::string text = absl::StrCat(kTextExportMagic, kExportFile.version, "\n# ",
                                  json, "\n", kTextColumns, "\n");
  const auto end_line = [&] {
    ++count;
    text += '\n';
    if (text.size() < kPieceBytes) return;
    if (status.ok()) status = sink.Append(text);
    text.clear();
  };
  weights([&](WeightAt entry) {
    absl::StrAppend(&text, entry.slot, "\t");
    AppendFloat(entry.weight, text);
    sum += ChecksumOfWeight(entry);
    end_line();
  });
  const auto add_line = [&](absl::string_view line) {
    absl::StrAppend(&text, line);
    sum += Checksum(line);
    end_line();
  };
  ForEachFactorLine(factors, half, add_line);
  if (history != nullptr)
    history->ForEachEntry(
        History::Step::kClosed,
        [&](const History::Entry& entry) { add_line(HistoryLine(entry)); });
  FTRL_RETURN_IF_ERROR(status);
  return sink.Append(
      absl::StrCat(text, kChecksumLine, sum, "\n", kTextEnd, count, "\n"));
}

absl::Status ParseTextExport(absl::string_view text, ExportFile& file) {
  size_t number = 0;
  bool ended = false;
  uint64_t count = 0;
  uint64_t sum = 0;
  uint32_t version = 0;
  std::optional<absl::string_view> stated_sum;
  const char line_end = absl::StrContains(text, '\n') ? '\n' : '\r';
  for (absl::string_view line : absl::StrSplit(text, line_end)) {
    line = Trim(line);
    if (++number == 1) {
      if (!absl::SimpleAtoi(absl::StripPrefix(line, kTextExportMagic),
                            &version))
        return DamagedError("line 1 has no version");
      FTRL_RETURN_IF_ERROR(CheckVersion(kExportFile, version));
    } else if (number == 2) {
      const std::string json(Trim(absl::StripPrefix(line, "#")));
      sum += Checksum(json, version);
      if (!google::protobuf::util::JsonStringToMessage(json, &file.header).ok())
        return DamagedError("line 2 is not a header that this release knows");
      FTRL_RETURN_IF_ERROR(StartExport(version, file));
    } else if (absl::ConsumePrefix(&line, kChecksumLine)) {
      stated_sum = line;
    } else if (absl::ConsumePrefix(&line, kTextEnd)) {
      if (line != absl::StrCat(count)) {
        return DamagedError(absl::StrCat("it has ", Counted(count, "weight"),
                                         ", but its last line says ",
                                         Quoted(line)));
      }
      ended = true;
    } else if (IsFactorLine(line) || absl::StartsWith(line, kHistoryLine)) {
      if (ended ||
          !(IsFactorLine(line) ? ReadFactorLine(line, file.factors)
                               : ReadHistoryLine(line, file.history.get())))
        return DamagedError(absl::StrCat(
            "line ", number,
            " is not a field, a vector or a history of this model"));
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
  if (!ended) return CutShortError();
  if (!stated_sum || *stated_sum == absl::StrCat(sum)) return absl::OkStatus();
  return DamagedError(
      "it fails its checksum. If you edited it on purpose, delete the line "
      "that starts with '# checksum'");
}

}  // namespace ftrl
