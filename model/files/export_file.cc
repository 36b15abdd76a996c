#include "model/files/export_file.h"

#include <cmath>

#include "absl/strings/match.h"
#include "io/base/bytes.h"
#include "io/base/status_macros.h"
#include "io/files/records.h"
#include "io/rows/feature_hash.h"
#include "io/rows/schema_upgrade.h"
#include "model/files/calibration.h"
#include "model/files/export_text.h"
#include "model/files/factor_records.h"
#include "model/files/history_records.h"
#include "model/rules/settings.h"

namespace ftrl {
namespace {

constexpr int kChunkWeights = 1 << 16;

absl::Status ReadBinary(ByteWindow& window, ExportFile& file) {
  RecordReader records(window);
  FTRL_RETURN_IF_ERROR(records.ReadHeader(kExportFile, file.header));
  FTRL_RETURN_IF_ERROR(StartExport(records.version(), file));
  RecordReader::Record record;
  ExportChunk chunk;
  for (uint64_t next_slot = 0;;) {
    FTRL_RETURN_IF_ERROR(records.Next(record));
    FTRL_RETURN_IF_ERROR(record.Check());
    if (record.kind() == RecordKind::kFooter) return records.CheckEnd();
    if (record.kind() == RecordKind::kHistory) {
      FTRL_RETURN_IF_ERROR(
          ReadHistoryRecord(record.payload(), file.history.get()));
      continue;
    }
    if (record.kind() != RecordKind::kWeights) {
      FTRL_RETURN_IF_ERROR(ReadFactorRecord(record, file.factors));
      continue;
    }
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

absl::Status WriteBinary(const ExportHeader& header, WeightSource weights,
                         const Factors& factors, const History* history,
                         bool half, ByteSink& sink) {
  RecordWriter records(kExportFile, sink);
  absl::Status status =
      records.Write(RecordKind::kHeader, header.SerializeAsString());
  ExportChunk chunk;
  const auto flush = [&] {
    if (status.ok() && !chunk.gaps().empty())
      status = records.Write(RecordKind::kWeights, chunk.SerializeAsString());
    chunk.Clear();
  };
  uint64_t next_slot = 0;
  weights([&](WeightAt entry) {
    chunk.add_gaps(entry.slot - next_slot);
    next_slot = entry.slot + 1;
    half ? AppendBytes(ToHalf(entry.weight), *chunk.mutable_halves())
         : chunk.add_weights(entry.weight);
    if (chunk.gaps_size() == kChunkWeights) flush();
  });
  flush();
  FTRL_RETURN_IF_ERROR(status);
  FTRL_RETURN_IF_ERROR(
      WriteFactors(factors,
                   half ? FactorDetail::kHalves : FactorDetail::kWeights, 1,
                   &records)
          .status());
  FTRL_RETURN_IF_ERROR(WriteHistory(history, History::Step::kClosed, records));
  return records.Write(RecordKind::kFooter, "");
}

}  // namespace

absl::Status WriteExport(const ExportHeader& header, WeightSource weights,
                         const Factors& factors, const History* history,
                         ExportStyle style, ByteSink& sink) {
  const auto kept = [&](absl::FunctionRef<void(WeightAt)> take) {
    weights([&](WeightAt entry) {
      if (style.half) entry.weight = FromHalf(ToHalf(entry.weight));
      if (entry.weight != 0) take(entry);
    });
  };
  return style.text
             ? WriteTextExport(header, kept, factors, history, style.half, sink)
             : WriteBinary(header, kept, factors, history, style.half, sink);
}

absl::Status StartExport(uint32_t version, ExportFile& file) {
  UpgradeSchema(version, *file.header.mutable_schema());
  UpgradeFactorSettings(version, file.header.paired_fields_size(),
                        *file.header.mutable_settings());
  const ExportHeader& header = file.header;
  if (header.hash_rule() != kHashRule || !CheckSettings(header.settings()).ok())
    return NewerReleaseError();
  if (header.has_calibration() && !IsSound(header.calibration()))
    return DamagedError("its calibration does not rise from -30 to 30");
  FTRL_ASSIGN_OR_RETURN(file.history,
                        StartHistory(header.schema(), header.history_clock()));
  return StartFactors(header.settings(), header.paired_fields(), file.factors);
}

bool IsExport(absl::string_view head) {
  return absl::StartsWith(head, kExportFile.magic) ||
         absl::StartsWith(head, kTextExportMagic.substr(0, kPreambleBytes));
}

absl::StatusOr<ExportFile> ReadExport(ByteWindow& window) {
  ExportFile file;
  FTRL_RETURN_IF_ERROR(window.Await(1));
  if (absl::StartsWith(window.bytes(), "#")) {
    FTRL_RETURN_IF_ERROR(window.Await(~size_t{0}));
    FTRL_RETURN_IF_ERROR(ParseTextExport(window.bytes(), file));
  } else {
    FTRL_RETURN_IF_ERROR(ReadBinary(window, file));
  }
  const ExportHeader& header = file.header;
  uint64_t min_slot = 0;
  for (const auto [slot, weight] : file.weights) {
    if (slot < min_slot || slot >> header.settings().bits() != 0 ||
        !std::isfinite(weight)) {
      return DamagedError(absl::StrCat(
          "slot ", slot, " is out of place, or its weight is not finite"));
    }
    min_slot = slot + 1;
  }
  if (!std::isfinite(header.bias()))
    return DamagedError("its bias is not finite");
  return file;
}

}  // namespace ftrl
