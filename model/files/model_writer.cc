// The writing half of model_file.h.

#include <algorithm>

#include "io/bytes.h"
#include "io/feature_hash.h"
#include "io/parallel.h"
#include "io/reading_rule.h"
#include "io/records.h"
#include "io/status_macros.h"
#include "model/model_file.h"
#include "model/slot_chunk.h"

namespace ftrl {
namespace {

// The chunks that a rank sends at once: up to 32 MiB of slots.
constexpr uint64_t kChunksInParcel = 64;

absl::Status EncodeChunks(const Model& model, uint64_t first, uint64_t count,
                          std::vector<ChunkCodec>& codecs, bool only_count,
                          const TakePiece& take) {
  const auto make = [&](size_t i, int worker, std::string& piece) {
    return codecs[worker].Encode(model, first + i,
                                 only_count ? nullptr : &piece);
  };
  return MakeInOrder(count, static_cast<int>(codecs.size()), make,
                     [&](size_t i, const std::string& piece) {
                       return piece.empty() ? absl::OkStatus() : take(i, piece);
                     });
}

absl::Status RelayChunks(const Model& model, int sender,
                         std::vector<ChunkCodec>& codecs,
                         RecordWriter& records) {
  const SlotRange range =
      RankRange(model.settings.bits(), sender, model.team->size());
  const uint64_t first = range.begin / kChunkSlots;
  const uint64_t count = (range.size() + kChunkSlots - 1) / kChunkSlots;
  Buffer<uint64_t> own;
  Parcels all;
  for (uint64_t done = 0; done < count; done += kChunksInParcel) {
    own.Clear();
    if (model.team->rank() == sender) {
      FTRL_RETURN_IF_ERROR(EncodeChunks(
          model, first + done, std::min(kChunksInParcel, count - done), codecs,
          false, [&](size_t, const std::string& piece) {
            PutBytes(piece, own);
            return absl::OkStatus();
          }));
    }
    GatherToLeader(*model.team, own, all);
    for (std::span<const uint64_t> words = all.From(sender); !words.empty();) {
      FTRL_RETURN_IF_ERROR(records.Write(RecordKind::kSlots, TakeBytes(words)));
    }
  }
  return absl::OkStatus();
}

// With a null `records`, it only counts.
absl::StatusOr<ModelFooter> WriteChunks(const Model& model, int threads,
                                        RecordWriter* records) {
  std::vector<ChunkCodec> codecs = CodecsFor(model, threads);
  if (records == nullptr || Leads(model.team)) {
    FTRL_RETURN_IF_ERROR(EncodeChunks(
        model, model.first_slot / kChunkSlots, ChunkCount(model), codecs,
        records == nullptr, [&](size_t, const std::string& piece) {
          return records->Write(RecordKind::kSlots, piece);
        }));
  }
  for (int rank = 1;
       records != nullptr && model.team != nullptr && rank < model.team->size();
       ++rank) {
    FTRL_RETURN_IF_ERROR(RelayChunks(model, rank, codecs, *records));
  }
  return FooterOf(model, codecs);
}

// Each rank has every pending row, with the features that it owns.
std::vector<PendingRow> WholePendingRows(const Model& model) {
  std::vector<PendingRow> rows = model.pending;
  if (model.team == nullptr) return rows;
  Buffer<uint64_t> own;
  for (PendingRow& row : rows) {
    if (Leads(model.team)) break;
    row.clear_bias_weight();
    PutBytes(row.SerializeAsString(), own);
  }
  Parcels all;
  GatherToLeader(*model.team, own, all);
  for (int rank = 1; Leads(model.team) && rank < model.team->size(); ++rank) {
    std::span<const uint64_t> words = all.From(rank);
    for (PendingRow& row : rows)
      row.MergeFromString(std::string(TakeBytes(words)));
  }
  return rows;
}

}  // namespace

absl::StatusOr<ModelFooter> WriteModel(
    const Model& model, std::optional<absl::string_view> run_state, int threads,
    ByteSink& sink) {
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
  RecordWriter records(kModelFile, sink, FormatVersionOf(model.schema));
  FTRL_RETURN_IF_ERROR(
      records.Write(RecordKind::kHeader, header.SerializeAsString()));
  FTRL_ASSIGN_OR_RETURN(ModelFooter footer,
                        WriteChunks(model, threads, &records));
  for (const PendingRow& row : WholePendingRows(model)) {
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

absl::StatusOr<ModelFooter> DescribeModel(const Model& model, int threads) {
  return WriteChunks(model, threads, nullptr);
}

}  // namespace ftrl
