#include "trainer/ranks/team_table.h"

#include <algorithm>

#include "io/base/status_macros.h"
#include "io/files/records.h"
#include "model/files/chunk_codec.h"
#include "model/table/slot_rows.h"

namespace ftrl {

absl::Status TeamTable::RelayChunks(const Model& model,
                                    std::vector<ChunkCodec>& codecs,
                                    RecordWriter& records) {
  for (int sender = 1; sender < team_.size(); ++sender)
    FTRL_RETURN_IF_ERROR(RelayFrom(sender, model, codecs, records));
  return absl::OkStatus();
}

absl::Status TeamTable::RelayFrom(int sender, const Model& model,
                                  std::vector<ChunkCodec>& codecs,
                                  RecordWriter& records) {
  constexpr uint64_t kChunksInBuffer = 64;  // Up to 32 MiB of slots.
  const SlotRange range =
      RankRange(model.settings.bits(), sender, team_.size());
  const uint64_t first = range.begin / kChunkSlots;
  const uint64_t count = (range.size() + kChunkSlots - 1) / kChunkSlots;
  Buffer<uint64_t> own;
  RankBuffers all;
  for (uint64_t done = 0; done < count; done += kChunksInBuffer) {
    own.Clear();
    if (team_.rank() == sender) {
      FTRL_RETURN_IF_ERROR(EncodeChunks(model, first + done,
                                        std::min(kChunksInBuffer, count - done),
                                        codecs, [&](const std::string& chunk) {
                                          PutBytes(chunk, own);
                                          return absl::OkStatus();
                                        }));
    }
    GatherToLeader(team_, own, all);
    for (std::span<const uint64_t> words = all.From(sender); !words.empty();) {
      FTRL_RETURN_IF_ERROR(records.Write(RecordKind::kSlots, TakeBytes(words)));
    }
  }
  return absl::OkStatus();
}

// Each rank has every pending row, with the features that it owns.
std::vector<PendingRow> TeamTable::WholePendingRows(const Model& model) {
  std::vector<PendingRow> rows = model.pending;
  const bool leads = Leads(&team_);
  Buffer<uint64_t> own;
  for (size_t i = 0; !leads && i < rows.size(); ++i) {
    rows[i].clear_bias_weight();
    PutBytes(rows[i].SerializeAsString(), own);
  }
  RankBuffers all;
  GatherToLeader(team_, own, all);
  for (int rank = 1; leads && rank < team_.size(); ++rank) {
    std::span<const uint64_t> words = all.From(rank);
    for (PendingRow& row : rows)
      row.MergeFromString(std::string(TakeBytes(words)));
  }
  return rows;
}

}  // namespace ftrl
