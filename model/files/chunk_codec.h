// Encodes and decodes the chunks of a model file. A chunk holds the touched
// (not all-zero) slots of one fixed range of the table.

#ifndef FTRL_MODEL_FILES_CHUNK_CODEC_H_
#define FTRL_MODEL_FILES_CHUNK_CODEC_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "io/base/buffer.h"
#include "io/base/team.h"
#include "io/files/compress.h"
#include "model/files/factor_records.h"
#include "model/learning/model.h"
#include "model/table/slot_rows.h"

namespace ftrl {

// Returns the number of chunks in this process's part of the table.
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

// Holds one thread's buffers and running totals. Chunk indices count from the
// start of the whole table, even if the model holds only a part of it.
class ChunkCodec {
 public:
  // Appends the record of chunk `index` to `payload`, or nothing if the chunk
  // is empty. If `payload` is null, it only updates the tally.
  absl::Status Encode(const Model& model, uint64_t index, std::string* payload);

  // Returns the index of the chunk in a record's payload.
  static absl::StatusOr<uint64_t> IndexOf(absl::string_view payload);

  // Stores the slots of a record in `model`. If the record is damaged, it
  // returns an error and may have stored some of them.
  absl::Status Decode(absl::string_view payload, Model& model);

  // Returns the totals of all the chunks encoded or decoded so far.
  const SlotTally& tally() const { return tally_; }
  // Returns the offsets of the touched slots in the chunk that was last
  // decoded.
  const Buffer<uint16_t>& places() const { return places_; }

 private:
  void Count(const Model& model, uint64_t index);

  FrameCompressor compressor_{FrameCompressor::Tuning::kColumns};
  FrameDecompressor decompressor_;
  Buffer<uint16_t> places_;  // Offsets within the chunk.
  Buffer<uint64_t> states_;  // Every slot's first word, then its second.
  Buffer<char> planes_;
  SlotTally tally_;
};

// Returns one codec for each thread that will have a chunk, and at least one.
std::vector<ChunkCodec> CodecsFor(const Model& model, int threads);
// Encodes `count` chunks from `first` in parallel, and passes the records of
// the nonempty ones to `take` in order. If `take` is null, it only updates the
// tallies.
absl::Status EncodeChunks(
    const Model& model, uint64_t first, uint64_t count,
    std::vector<ChunkCodec>& codecs,
    const std::function<absl::Status(const std::string&)>& take);

// Returns the model's counts and fingerprint. `codecs` must have seen all the
// chunks of this process, and every process of `team` must call it.
ModelFooter FooterOf(const Model& model, const std::vector<ChunkCodec>& codecs,
                     const FactorTally& factors, Team* team);

}  // namespace ftrl

#endif  // FTRL_MODEL_FILES_CHUNK_CODEC_H_
