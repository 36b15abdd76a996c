// Implements the writing functions of model_file.h.

#include "io/base/bytes.h"
#include "io/base/status_macros.h"
#include "io/files/records.h"
#include "io/rows/feature_hash.h"
#include "model/files/chunk_codec.h"
#include "model/files/factor_records.h"
#include "model/files/model_file.h"
#include "model/rules/rule_table.h"

namespace ftrl {

absl::StatusOr<ModelFooter> WriteModel(
    const Model& model, std::optional<absl::string_view> run_state, int threads,
    ByteSink& sink, TableParts& parts) {
  ModelHeader header;
  *header.mutable_settings() = model.settings;
  *header.mutable_schema() = model.schema;
  header.set_hash_rule(kHashRule);
  header.set_slot_bytes(SlotBytes(model.settings));
  if (model.squared_gradients != 0)
    header.set_squared_gradients(model.squared_gradients);
  if (model.penalty_clock != 0) header.set_penalty_clock(model.penalty_clock);
  header.set_rows_learned(model.rows_learned);
  AppendBytes(model.bias, *header.mutable_bias());
  header.mutable_paired_fields()->Add(model.factors.fields.begin(),
                                      model.factors.fields.end());
  if (!model.minutes.rows().empty()) *header.mutable_minutes() = model.minutes;
  RecordWriter records(kModelFile, sink);
  FTRL_RETURN_IF_ERROR(
      records.Write(RecordKind::kHeader, header.SerializeAsString()));
  std::vector<ChunkCodec> codecs = CodecsFor(model, threads);
  if (parts.share().index == 0) {
    FTRL_RETURN_IF_ERROR(EncodeChunks(
        model, 0, ChunkCount(model), codecs, [&](const std::string& chunk) {
          return records.Write(RecordKind::kSlots, chunk);
        }));
  }
  FTRL_RETURN_IF_ERROR(parts.RelayChunks(model, codecs, records));
  FTRL_RETURN_IF_ERROR(
      WriteFactors(model.factors, FactorDetail::kState, records));
  ModelFooter footer = FooterOf(model, codecs, parts);
  for (const PendingRow& row : parts.WholePendingRows(model)) {
    FTRL_RETURN_IF_ERROR(
        records.Write(RecordKind::kPendingRow, row.SerializeAsString()));
  }
  if (run_state) {
    FTRL_RETURN_IF_ERROR(records.Write(RecordKind::kRunState, *run_state));
  }
  FTRL_RETURN_IF_ERROR(
      records.Write(RecordKind::kFooter, footer.SerializeAsString()));
  return footer;
}

absl::Status CopyAsDamaged(ByteSource& source, const std::string& input,
                           ByteSink& sink) {
  ByteWindow window(source);
  RecordReader from(window);
  ModelHeader header;
  FTRL_RETURN_IF_ERROR(from.ReadHeader(kModelFile, header));
  header.set_damaged_input(input);
  // The other records are copied as they are, so they keep their version.
  RecordWriter to({kModelFile.magic, from.version(), kModelFile.name}, sink);
  FTRL_RETURN_IF_ERROR(
      to.Write(RecordKind::kHeader, header.SerializeAsString()));
  RecordReader::Record record;
  do {
    FTRL_RETURN_IF_ERROR(from.Next(record));
    FTRL_RETURN_IF_ERROR(record.Check());
    FTRL_RETURN_IF_ERROR(to.Write(record.kind(), record.payload()));
  } while (record.kind() != RecordKind::kFooter);
  return absl::OkStatus();
}

absl::StatusOr<ModelFooter> DescribeModel(const Model& model, int threads,
                                          TableParts& parts) {
  std::vector<ChunkCodec> codecs = CodecsFor(model, threads);
  FTRL_RETURN_IF_ERROR(EncodeChunks(model, model.first_slot / kChunkSlots,
                                    ChunkCount(model), codecs, nullptr));
  return FooterOf(model, codecs, parts);
}

}  // namespace ftrl
