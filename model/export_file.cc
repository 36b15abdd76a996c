#include "model/export_file.h"

#include <bit>
#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "google/protobuf/util/json_util.h"
#include "io/feature_hash.h"
#include "io/status_macros.h"
#include "io/text.h"
#include "model/settings.h"

namespace ftrl {
namespace {

constexpr size_t kChunkWeights = size_t{1} << 16;
constexpr absl::string_view kTextMagic = "# ftrl export ";
constexpr absl::string_view kTextColumns = "slot\tweight";
constexpr absl::string_view kTextEnd = "# end, weights: ";

// bfloat16 keeps a float's range, so that the small weight of a large value
// does not vanish.
uint16_t ToHalf(float weight) {
  const auto bits = std::bit_cast<uint32_t>(weight);
  return static_cast<uint16_t>((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

float FromHalf(uint16_t half) {
  return std::bit_cast<float>(uint32_t{half} << 16);
}

absl::Status ReadBinary(ByteWindow& window, ExportFile& file) {
  RecordReader records(window);
  FTRL_RETURN_IF_ERROR(records.ReadHeader(kExportFile, file.header));
  RecordReader::Record record;
  ExportChunk chunk;
  for (uint64_t next_slot = 0;;) {
    FTRL_RETURN_IF_ERROR(records.Next(record));
    FTRL_RETURN_IF_ERROR(record.Check());
    if (record.kind() == RecordKind::kFooter) return records.CheckEnd();
    if (record.kind() != RecordKind::kWeights) return NewerReleaseError();
    FTRL_RETURN_IF_ERROR(ParseStrictly(record.payload(), chunk));
    const size_t count = chunk.gaps_size();
    if (chunk.has_halves() ? chunk.halves().size() != 2 * count
                           : chunk.weights_size() != chunk.gaps_size()) {
      return DamagedError("a chunk is invalid");
    }
    for (int i = 0; i < chunk.gaps_size(); ++i) {
      const float weight =
          chunk.has_halves()
              ? FromHalf(LoadBytes<uint16_t>(&chunk.halves()[size_t{2} * i]))
              : chunk.weights(i);
      file.weights.push_back({next_slot + chunk.gaps(i), weight});
      next_slot = file.weights.back().slot + 1;
    }
  }
}

absl::Status ReadText(ByteWindow& window, ExportFile& file) {
  FTRL_RETURN_IF_ERROR(window.Await(~size_t{0}));
  size_t number = 0;
  bool ended = false;
  const char line_end = absl::StrContains(window.bytes(), '\n') ? '\n' : '\r';
  for (absl::string_view line : absl::StrSplit(window.bytes(), line_end)) {
    line = Trim(line);
    if (++number == 1) {
      if (line != absl::StrCat(kTextMagic, kExportFile.version))
        return NewerReleaseError();
    } else if (number == 2) {
      if (!google::protobuf::util::JsonStringToMessage(
               std::string(absl::StripPrefix(line, "#")), &file.header)
               .ok()) {
        return DamagedError("line 2 is not a header that this release knows");
      }
    } else if (absl::ConsumePrefix(&line, kTextEnd)) {
      if (line != absl::StrCat(file.weights.size())) {
        return DamagedError(
            absl::StrCat("it has ", Counted(file.weights.size(), "weight"),
                         ", but its last line says ", Quoted(line)));
      }
      ended = true;
    } else if (!line.empty() && line != kTextColumns) {
      const std::pair<absl::string_view, absl::string_view> cells =
          absl::StrSplit(line, absl::MaxSplits('\t', 1));
      WeightAt& entry = file.weights.emplace_back();
      if (ended || !absl::SimpleAtoi(cells.first, &entry.slot) ||
          !absl::SimpleAtof(cells.second, &entry.weight)) {
        return DamagedError(absl::StrCat("line ", number,
                                         " is not a slot, a tab and a weight"));
      }
    }
  }
  return ended ? absl::OkStatus() : CutShortError();
}

}  // namespace

ExportWriter::ExportWriter(const ExportHeader& header, ExportStyle style,
                           ByteSink& sink)
    : style_(style), sink_(sink), records_(kExportFile, sink) {
  if (!style.text) {
    status_ = records_.Write(RecordKind::kHeader, header.SerializeAsString());
    return;
  }
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  std::string json;
  google::protobuf::util::MessageToJsonString(header, &json, options);
  status_ = sink.Append(absl::StrCat(kTextMagic, kExportFile.version, "\n# ",
                                     json, "\n", kTextColumns, "\n"));
}

void ExportWriter::Add(WeightAt entry) {
  if (style_.half) entry.weight = FromHalf(ToHalf(entry.weight));
  if (entry.weight != 0) waiting_.push_back(entry);
  if (waiting_.size() == kChunkWeights) Flush();
}

void ExportWriter::Flush() {
  std::string text;
  ExportChunk chunk;
  for (const auto [slot, weight] : waiting_) {
    if (style_.text) {
      absl::StrAppend(&text, slot, "\t");
      AppendFloat(weight, text);
      text += '\n';
      continue;
    }
    chunk.add_gaps(slot - next_slot_);
    next_slot_ = slot + 1;
    style_.half ? AppendBytes(ToHalf(weight), *chunk.mutable_halves())
                : chunk.add_weights(weight);
  }
  if (status_.ok() && !waiting_.empty()) {
    status_ = style_.text ? sink_.Append(text)
                          : records_.Write(RecordKind::kWeights,
                                           chunk.SerializeAsString());
  }
  count_ += waiting_.size();
  waiting_.clear();
}

absl::Status ExportWriter::Finish() {
  Flush();
  FTRL_RETURN_IF_ERROR(status_);
  return style_.text ? sink_.Append(absl::StrCat(kTextEnd, count_, "\n"))
                     : records_.Write(RecordKind::kFooter, "");
}

bool IsExport(absl::string_view head) {
  return absl::StartsWith(head, kExportFile.magic) ||
         absl::StartsWith(head, kTextMagic.substr(0, kPreambleBytes));
}

absl::StatusOr<ExportFile> ReadExport(ByteWindow& window) {
  ExportFile file;
  FTRL_RETURN_IF_ERROR(window.Await(1));
  FTRL_RETURN_IF_ERROR(absl::StartsWith(window.bytes(), "#")
                           ? ReadText(window, file)
                           : ReadBinary(window, file));
  const ExportHeader& header = file.header;
  if (header.hash_rule() != kHashRule || !CheckSettings(header.settings()).ok())
    return NewerReleaseError();
  uint64_t least = 0;
  for (const auto [slot, weight] : file.weights) {
    if (slot < least || slot >> header.settings().bits() != 0 ||
        !std::isfinite(weight)) {
      return DamagedError(absl::StrCat(
          "slot ", slot, " is out of place, or its weight is not finite"));
    }
    least = slot + 1;
  }
  if (!std::isfinite(header.bias()))
    return DamagedError("its bias is not finite");
  return file;
}

}  // namespace ftrl
