// The touched slots of one fixed range of the table, as a model file holds
// them.

#ifndef FTRL_MODEL_FILES_CHUNK_CODEC_H_
#define FTRL_MODEL_FILES_CHUNK_CODEC_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "io/base/buffer.h"
#include "io/files/compress.h"
#include "model/files/table_parts.h"
#include "model/learning/model.h"
#include "model/table/slot_rows.h"

namespace ftrl {

// Of those that `model` holds.
inline uint64_t ChunkCount(const Model& model) {
  return (model.table.size() + kChunkSlots - 1) / kChunkSlots;
}

// Totals over chunks, which may be added in any order.
struct SlotTally {
  void Add(const SlotTally& other);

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
// Gives `take` the records of `count` chunks from `first` in order, less the
// empty ones. With a null `take`, the codecs only count.
absl::Status EncodeChunks(
    const Model& model, uint64_t first, uint64_t count,
    std::vector<ChunkCodec>& codecs,
    const std::function<absl::Status(const std::string&)>& take);

// Once `codecs` have seen all its chunks.
ModelFooter FooterOf(const Model& model, const std::vector<ChunkCodec>& codecs,
                     TableParts& parts);

}  // namespace ftrl

#endif  // FTRL_MODEL_FILES_CHUNK_CODEC_H_
