#include "model/files/factor_records.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/base/bytes.h"
#include "io/base/status_macros.h"
#include "io/rows/feature_hash.h"

namespace ftrl {
namespace {

constexpr int kChunkVectors = 1 << 14;

bool IsSoundSum(float squares) {
  return squares >= 0 && std::isfinite(squares);
}

absl::Status InvalidFactors() {
  return DamagedError("its factors are invalid");
}

absl::Status WritePairs(const Factors& factors, FactorDetail detail,
                        RecordWriter& records) {
  for (uint32_t block = 0; block < factors.blocks.size(); ++block) {
    PairChunk chunk;
    chunk.set_block(block);
    ForEachPair(factors.fields.size(), [&](size_t f, size_t g) {
      const PairState state = factors.blocks[block].pairs.Get(f, g);
      chunk.add_weights(state.weight);
      if (detail != FactorDetail::kState) return;
      chunk.add_squares(state.squares);
      chunk.add_gradients(state.gradient);
    });
    FTRL_RETURN_IF_ERROR(
        records.Write(RecordKind::kPairs, chunk.SerializeAsString()));
  }
  return absl::OkStatus();
}

absl::Status WriteVectors(const Factors& factors, FactorDetail detail,
                          RecordWriter& records) {
  VectorChunk chunk;
  for (uint32_t block = 0; block < factors.blocks.size(); ++block) {
    const std::span<const FactorVector> vectors =
        factors.blocks[block].vectors();
    for (uint32_t slot = 0; slot < vectors.size();) {
      chunk.Clear();
      chunk.set_block(block);
      for (uint32_t next = 0;
           slot < vectors.size() && chunk.gaps_size() < kChunkVectors; ++slot) {
        const FactorVector& vector = vectors[slot];
        if (!vector.in_use()) continue;
        chunk.add_gaps(slot - std::exchange(next, slot + 1));
        if (detail == FactorDetail::kState) chunk.add_squares(vector.squares);
        if (detail != FactorDetail::kHalves) {
          chunk.mutable_values()->Add(vector.values.begin(),
                                      vector.values.end());
          continue;
        }
        for (const float value : vector.values)
          AppendBytes(ToHalf(value), *chunk.mutable_halves());
      }
      if (chunk.gaps().empty()) continue;
      FTRL_RETURN_IF_ERROR(
          records.Write(RecordKind::kVectors, chunk.SerializeAsString()));
    }
  }
  return absl::OkStatus();
}

absl::Status ReadPairs(absl::string_view payload, Factors& factors) {
  PairChunk chunk;
  FTRL_RETURN_IF_ERROR(ParseStrictly(payload, chunk));
  const auto count = static_cast<int>(PairCount(factors.fields.size()));
  const bool has_state = !chunk.squares().empty();
  if (chunk.block() >= factors.blocks.size() || chunk.weights_size() != count ||
      chunk.squares_size() != (has_state ? count : 0) ||
      chunk.gradients_size() != chunk.squares_size() ||
      !std::ranges::all_of(chunk.weights(), IsSoundFactor) ||
      !std::ranges::all_of(chunk.squares(), IsSoundSum) ||
      !std::ranges::all_of(chunk.gradients(),
                           [](float x) { return std::isfinite(x); }))
    return InvalidFactors();
  ForEachPair(factors.fields.size(), [&](size_t f, size_t g) {
    const auto i = static_cast<int>(PairIndex(f, g));
    factors.blocks[chunk.block()].pairs.Set(
        f, g,
        has_state
            ? PairState{chunk.weights(i), chunk.squares(i), chunk.gradients(i)}
            : PairState{chunk.weights(i)});
  });
  return absl::OkStatus();
}

absl::Status ReadVectors(absl::string_view payload, Factors& factors) {
  VectorChunk chunk;
  FTRL_RETURN_IF_ERROR(ParseStrictly(payload, chunk));
  const size_t count = chunk.gaps_size();
  const size_t values = chunk.has_halves()
                            ? chunk.halves().size() / sizeof(uint16_t)
                            : chunk.values_size();
  if (chunk.block() >= factors.blocks.size() ||
      values != count * kBlockFactors ||
      (!chunk.squares().empty() && chunk.squares_size() != chunk.gaps_size()))
    return InvalidFactors();
  const std::span<FactorVector> vectors =
      factors.blocks[chunk.block()].vectors();
  uint64_t slot = 0;
  for (int i = 0; i < chunk.gaps_size(); ++i, ++slot) {
    slot += chunk.gaps(i);
    if (slot >= vectors.size()) return InvalidFactors();
    FactorVector& vector = vectors[slot];
    for (size_t k = 0, at = i * kBlockFactors; k < kBlockFactors; ++k, ++at) {
      vector.values[k] = chunk.has_halves()
                             ? FromHalf(LoadBytes<uint16_t>(
                                   &chunk.halves()[at * sizeof(uint16_t)]))
                             : chunk.values(static_cast<int>(at));
    }
    vector.squares =
        chunk.squares().empty() ? kUnknownSquares : chunk.squares(i);
    if (!vector.in_use() || !IsSoundSum(vector.squares) ||
        !std::ranges::all_of(vector.values, IsSoundFactor))
      return InvalidFactors();
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status WriteFactors(const Factors& factors, FactorDetail detail,
                          RecordWriter& records) {
  FTRL_RETURN_IF_ERROR(WritePairs(factors, detail, records));
  return WriteVectors(factors, detail, records);
}

absl::Status StartFactors(
    const LearningSettings& settings,
    const google::protobuf::RepeatedPtrField<std::string>& fields,
    Factors& factors) {
  if (fields.size() > int{kMaxFactorFields}) return NewerReleaseError();
  FTRL_RETURN_IF_ERROR(factors.AddBlocks(settings));
  factors.AddFields({fields.begin(), fields.end()});
  return std::ranges::equal(factors.fields, fields) ? absl::OkStatus()
                                                    : InvalidFactors();
}

absl::Status ReadFactorRecord(const RecordReader::Record& record,
                              Factors& factors) {
  if (record.kind() == RecordKind::kPairs)
    return ReadPairs(record.payload(), factors);
  if (record.kind() == RecordKind::kVectors)
    return ReadVectors(record.payload(), factors);
  return NewerReleaseError();
}

FactorTally TallyOf(const Factors& factors) {
  FactorTally tally;
  std::string bytes;
  for (const std::string& field : factors.fields)
    AppendBytes(FieldSeed(field), bytes);
  for (const FactorBlock& block : factors.blocks) {
    ForEachPair(factors.fields.size(), [&](size_t f, size_t g) {
      AppendBytes(block.pairs.Get(f, g), bytes);
    });
    uint64_t vectors = 0;
    uint64_t sum = 0;
    for (const FactorVector& vector : block.vectors()) {
      if (!vector.in_use()) continue;
      ++vectors;
      sum += Checksum({reinterpret_cast<const char*>(&vector), sizeof(vector)},
                      &vector - block.vectors().data());
    }
    AppendBytes(sum, bytes);
    tally.vectors = std::max(tally.vectors, vectors);
  }
  tally.checksum = Checksum(bytes);
  return tally;
}

}  // namespace ftrl
