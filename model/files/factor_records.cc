#include "model/files/factor_records.h"

#include <algorithm>
#include <utility>

#include "io/base/bytes.h"
#include "io/base/parallel.h"
#include "io/base/status_macros.h"
#include "io/rows/feature_hash.h"
#include "model/factors/pair_terms.h"

namespace ftrl {
namespace {

constexpr uint64_t kChunkVectorSlots = uint64_t{1} << 14;

// One thread's part in writing vectors. It is aligned to avoid false sharing.
struct alignas(128) VectorWriter {
  void Encode(const Factors& factors, uint32_t group, SlotRange slots,
              FactorDetail detail, std::string* payload) {
    chunk.Clear();
    chunk.set_group(group);
    uint32_t next = 0;
    ForEachVector(factors, group, slots,
                  [&](uint32_t slot, const StoredVector& vector) {
                    if (detail == FactorDetail::kState)
                      tally.AddVector(group, slot, vector);
                    if (payload == nullptr) return;
                    chunk.add_gaps(slot - std::exchange(next, slot + 1));
                    if (detail == FactorDetail::kState)
                      chunk.add_squares(vector.squares);
                    if (detail != FactorDetail::kHalves)
                      return chunk.mutable_values()->Add(vector.values.begin(),
                                                         vector.values.end());
                    for (const float value : vector.values)
                      AppendBytes(ToHalf(value), *chunk.mutable_halves());
                  });
    if (!chunk.gaps().empty()) chunk.SerializeToString(payload);
  }

  VectorChunk chunk;
  FactorTally tally;
};

bool SetPairs(const FieldChunk& chunk, Factors& factors) {
  bool is_sound = static_cast<size_t>(chunk.weights_size()) ==
                  PairCount(factors.fields.size());
  ForEachPair(factors.fields.size(), [&](size_t f, size_t g) {
    const auto i = static_cast<int>(PairIndex(f, g));
    is_sound =
        is_sound && SetPair(chunk.group(),
                            {f, g, chunk.weights(i),
                             chunk.squares().empty() ? 0 : chunk.squares(i)},
                            factors);
  });
  return is_sound;
}

bool SetFields(const FieldChunk& chunk, Factors& factors) {
  constexpr size_t kSize = StoredLines::extent;
  const size_t count = factors.fields.size() * factors.shape.rank;
  if (static_cast<size_t>(chunk.weights_size()) != count * kSize) return false;
  for (const auto& [numbers, list] :
       {std::pair(&chunk.weights(), &FieldVectors::weights),
        {&chunk.squares(), &FieldVectors::squares},
        {&chunk.gradients(), &FieldVectors::gradients}}) {
    for (size_t i = 0; !numbers->empty() && i < count; ++i) {
      if (!SetFieldLines(chunk.group(), i,
                         StoredLines(numbers->data() + i * kSize, kSize), list,
                         factors))
        return false;
    }
  }
  return true;
}

absl::Status ReadFields(const RecordReader::Record& record, Factors& factors,
                        FactorTally* tally) {
  FieldChunk chunk;
  FTRL_RETURN_IF_ERROR(ParseStrictly(record.payload(), chunk));
  if (chunk.group() >= GroupCount(factors) ||
      chunk.gradients_size() != chunk.squares_size() ||
      (chunk.squares_size() != chunk.weights_size() &&
       (!chunk.squares().empty() || tally != nullptr)) ||
      !(record.kind() == RecordKind::kPairs ? SetPairs : SetFields)(chunk,
                                                                    factors))
    return InvalidFactorsError();
  if (tally != nullptr) tally->AddFields(chunk);
  return absl::OkStatus();
}

absl::Status ReadVectors(absl::string_view payload, Factors& factors,
                         FactorTally* tally) {
  VectorChunk chunk;
  FTRL_RETURN_IF_ERROR(ParseStrictly(payload, chunk));
  const size_t count = chunk.gaps_size();
  const size_t values = chunk.has_halves()
                            ? chunk.halves().size() / sizeof(uint16_t)
                            : chunk.values_size();
  if (values != count * kGroupFactors ||
      (!chunk.squares().empty() && chunk.squares_size() != chunk.gaps_size()))
    return InvalidFactorsError();
  uint64_t slot = 0;
  for (int i = 0; i < chunk.gaps_size(); ++i, ++slot) {
    slot += chunk.gaps(i);
    StoredVector vector = {};
    for (size_t k = 0, at = i * kGroupFactors; k < kGroupFactors; ++k, ++at) {
      vector.values[k] = chunk.has_halves()
                             ? FromHalf(LoadBytes<uint16_t>(
                                   &chunk.halves()[at * sizeof(uint16_t)]))
                             : chunk.values(static_cast<int>(at));
    }
    if (!chunk.squares().empty()) vector.squares = chunk.squares(i);
    if (!SetVector(chunk.group(), slot, vector, factors))
      return InvalidFactorsError();
    if (tally != nullptr) tally->AddVector(chunk.group(), slot, vector);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<FactorTally> WriteFactors(const Factors& factors,
                                         FactorDetail detail, int threads,
                                         RecordWriter* records) {
  FactorTally tally;
  if (factors.empty()) return tally;
  for (uint32_t group = 0; group < GroupCount(factors); ++group) {
    FieldChunk chunk = FieldChunkOf(factors, group);
    tally.AddFields(chunk);
    if (detail != FactorDetail::kState) {
      chunk.clear_squares();
      chunk.clear_gradients();
    }
    if (records != nullptr)
      FTRL_RETURN_IF_ERROR(
          records->Write(RecordKind::kFieldVectors, chunk.SerializeAsString()));
  }
  // The groups of one range of slots go together, while it is in the cache.
  const uint64_t size = std::min(kChunkVectorSlots, factors.blocks[0].size());
  const size_t groups = GroupCount(factors);
  std::vector<VectorWriter> writers(threads);
  FTRL_RETURN_IF_ERROR(MakeInOrder(
      factors.blocks[0].size() / size * groups, threads,
      [&](size_t i, int worker, std::string& piece) {
        const uint64_t first = i / groups * size;
        writers[worker].Encode(factors, static_cast<uint32_t>(i % groups),
                               {first, first + size}, detail,
                               records != nullptr ? &piece : nullptr);
        return absl::OkStatus();
      },
      [&](size_t, const std::string& piece) {
        return piece.empty() ? absl::OkStatus()
                             : records->Write(RecordKind::kVectors, piece);
      }));
  for (const VectorWriter& writer : writers) tally.Merge(writer.tally);
  return tally;
}

absl::Status ReadFactorRecord(const RecordReader::Record& record,
                              Factors& factors, FactorTally* tally) {
  if (record.kind() == RecordKind::kFieldVectors ||
      record.kind() == RecordKind::kPairs)
    return ReadFields(record, factors, tally);
  if (record.kind() == RecordKind::kVectors)
    return ReadVectors(record.payload(), factors, tally);
  return NewerReleaseError();
}

FactorTally::Group& FactorTally::GroupAt(size_t group) {
  if (group >= groups_.size()) groups_.resize(group + 1);
  return groups_[group];
}

void FactorTally::AddFields(const FieldChunk& chunk) {
  std::string& bytes = GroupAt(chunk.group()).field_bytes;
  for (int i = 0; i < chunk.weights_size(); ++i)
    AppendBytes(
        std::array{chunk.weights(i), chunk.squares(i), chunk.gradients(i)},
        bytes);
}

void FactorTally::AddVector(size_t group, uint64_t slot,
                            const StoredVector& vector) {
  Group& sums = GroupAt(group);
  ++sums.vectors;
  sums.checksum +=
      Checksum({reinterpret_cast<const char*>(&vector), sizeof(vector)}, slot);
}

void FactorTally::Merge(const FactorTally& other) {
  for (size_t group = 0; group < other.groups_.size(); ++group) {
    const Group& more = other.groups_[group];
    Group& sums = GroupAt(group);
    sums.field_bytes += more.field_bytes;
    sums.vectors += more.vectors;
    sums.checksum += more.checksum;
  }
}

uint64_t FactorTally::vectors() const {
  uint64_t most = 0;
  for (const Group& group : groups_) most = std::max(most, group.vectors);
  return most;
}

uint64_t FactorTally::ChecksumWith(
    const std::vector<std::string>& fields) const {
  std::string bytes;
  for (const std::string& field : fields) AppendBytes(FieldSeed(field), bytes);
  for (const Group& group : groups_) {
    bytes += group.field_bytes;
    AppendBytes(group.checksum, bytes);
  }
  return Checksum(bytes);
}

}  // namespace ftrl
