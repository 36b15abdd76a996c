// Implements the writing functions of model_file.h.

#include <algorithm>

#include "io/base/bytes.h"
#include "io/base/status_macros.h"
#include "io/files/records.h"
#include "io/rows/feature_hash.h"
#include "model/files/chunk_codec.h"
#include "model/files/factor_records.h"
#include "model/files/history_records.h"
#include "model/files/model_file.h"
#include "model/rules/rule_table.h"
#include "model/table/slot_rows.h"

namespace ftrl {

namespace {

// Has rank 0 write the chunks of every other rank, in order.
absl::Status RelayChunks(Team* team, const Model& model,
                         std::vector<ChunkCodec>& codecs,
                         RecordWriter& records) {
  constexpr uint64_t kChunksAtOnce = 64;  // Up to 32 MiB of slots.
  Buffer<uint64_t> own;
  RankBuffers all;
  const auto put = [&](const std::string& chunk) {
    PutBytes(chunk, own);
    return absl::OkStatus();
  };
  for (int sender = 1; team != nullptr && sender < team->size(); ++sender) {
    const SlotRange range =
        RankRange(model.settings.bits(), sender, team->size());
    const uint64_t first = range.begin / kChunkSlots;
    const uint64_t count = (range.size() + kChunkSlots - 1) / kChunkSlots;
    for (uint64_t done = 0; done < count; done += kChunksAtOnce) {
      own.Clear();
      if (team->rank() == sender)
        FTRL_RETURN_IF_ERROR(EncodeChunks(model, first + done,
                                          std::min(kChunksAtOnce, count - done),
                                          codecs, put));
      GatherToLeader(*team, own, all);
      for (std::span<const uint64_t> words = all.From(sender); !words.empty();)
        FTRL_RETURN_IF_ERROR(
            records.Write(RecordKind::kSlots, TakeBytes(words)));
    }
  }
  return absl::OkStatus();
}

// Each rank has every pending row, but only with the features that it owns. On
// rank 0, this returns the rows with all their features.
std::vector<PendingRow> WholePendingRows(Team* team, const Model& model) {
  std::vector<PendingRow> rows = model.pending;
  if (team == nullptr) return rows;
  Buffer<uint64_t> own;
  for (size_t i = 0; !IsLeader(team) && i < rows.size(); ++i) {
    rows[i].clear_bias_weight();
    PutBytes(rows[i].SerializeAsString(), own);
  }
  RankBuffers all;
  GatherToLeader(*team, own, all);
  for (int rank = 1; IsLeader(team) && rank < team->size(); ++rank) {
    std::span<const uint64_t> words = all.From(rank);
    for (PendingRow& row : rows)
      row.MergeFromString(std::string(TakeBytes(words)));
  }
  return rows;
}

}  // namespace

absl::StatusOr<ModelFooter> WriteModel(
    const Model& model, std::optional<absl::string_view> run_state, int threads,
    ByteSink& sink, Team* team) {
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
  if (model.shift != 0) header.set_shift(model.shift);
  if (model.counts.ByteSizeLong() > 0) *header.mutable_counts() = model.counts;
  if (model.history)
    *header.mutable_history_clock() =
        model.history->SaveClock(History::Step::kOpen);
  if (model.settings.has_half_life_seconds())
    *header.mutable_forgetting_clock() = model.forgetting_clock;
  RecordWriter records(kModelFile, sink);
  FTRL_RETURN_IF_ERROR(
      records.Write(RecordKind::kHeader, header.SerializeAsString()));
  std::vector<ChunkCodec> codecs = CodecsFor(model, threads);
  if (IsLeader(team)) {
    FTRL_RETURN_IF_ERROR(EncodeChunks(
        model, 0, ChunkCount(model), codecs, [&](const std::string& chunk) {
          return records.Write(RecordKind::kSlots, chunk);
        }));
  }
  FTRL_RETURN_IF_ERROR(RelayChunks(team, model, codecs, records));
  FTRL_ASSIGN_OR_RETURN(
      const FactorTally factors,
      WriteFactors(model.factors, FactorDetail::kState, threads, &records));
  FTRL_RETURN_IF_ERROR(
      WriteHistory(model.history.get(), History::Step::kOpen, records));
  ModelFooter footer = FooterOf(model, codecs, factors, team);
  for (const PendingRow& row : WholePendingRows(team, model)) {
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
                                          Team* team) {
  std::vector<ChunkCodec> codecs = CodecsFor(model, threads);
  FTRL_RETURN_IF_ERROR(EncodeChunks(model, model.first_slot / kChunkSlots,
                                    ChunkCount(model), codecs, nullptr));
  FTRL_ASSIGN_OR_RETURN(
      const FactorTally factors,
      WriteFactors(model.factors, FactorDetail::kState, threads, nullptr));
  return FooterOf(model, codecs, factors, team);
}

}  // namespace ftrl
