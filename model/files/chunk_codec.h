// The touched slots of one fixed range of the table, as a model file holds
// them.

#ifndef FTRL_MODEL_SLOT_CHUNK_H_
#define FTRL_MODEL_SLOT_CHUNK_H_

#include <cstdint>
#include <string>
#include <vector>

#include "io/buffer.h"
#include "io/compress.h"
#include "model/model.h"
#include "model/slot_rows.h"

namespace ftrl {

// Of those that `model` holds.
inline uint64_t ChunkCount(const Model& model) {
  return (model.table.size() + kChunkSlots - 1) / kChunkSlots;
}

// Totals over chunks, which may be added in any order.
struct SlotTally {
  void Add(const SlotTally& other);
  // Becomes the sum over all ranks.
  void SumOverRanks(Team* team);
  // The counts and the fingerprint of the model whose chunks these are.
  ModelFooter Finish(const Model& model) const;

  uint64_t touched = 0;
  uint64_t nonzero = 0;
  uint64_t checksum = 0;
};

// Work space for one thread. Indices count chunks from the start of the whole
// table.
class ChunkCodec {
 public:
  // Sets `payload` to the record of chunk `index`; to nothing if it is empty.
  // A null `payload` only counts.
  absl::Status Encode(const Model& model, uint64_t index, std::string* payload);

  // The chunk that a record's payload says it is.
  static absl::StatusOr<uint64_t> IndexOf(absl::string_view payload);

  // Puts the slots of a record into `model`.
  absl::Status Decode(absl::string_view payload, Model& model);

  // Of all the chunks so far.
  const SlotTally& tally() const { return tally_; }
  // The touched slots of the chunk that was last decoded.
  const Buffer<uint16_t>& places() const { return places_; }

 private:
  void Count(const Model& model, uint64_t index);

  FrameCompressor compressor_{FrameCompressor::Tuning::kColumns};
  FrameDecompressor decompressor_;
  Buffer<uint16_t> places_;  // Within the chunk.
  Buffer<uint64_t> states_;  // Every slot's first word, then its second.
  Buffer<char> planes_;
  SlotTally tally_;
};

// One for each thread that has a chunk to work on, and at least one.
std::vector<ChunkCodec> CodecsFor(const Model& model, int threads);
// Once `codecs` have seen all its chunks. Every rank calls it.
ModelFooter FooterOf(const Model& model, const std::vector<ChunkCodec>& codecs);

}  // namespace ftrl

#endif  // FTRL_MODEL_SLOT_CHUNK_H_
