#include "model/files/stored_factors.h"

#include <algorithm>
#include <cmath>

#include "io/base/status_macros.h"
#include "io/files/records.h"

namespace ftrl {
namespace {

constexpr size_t kGroupsInBlock = kBlockFactors / kGroupFactors;

template <typename AnyLine>
auto LanesOf(AnyLine& line, size_t group) {
  return std::span(line.lanes)
      .subspan(group % kGroupsInBlock * kGroupFactors, kGroupFactors);
}

// The limit is far above what learning can reach.
bool IsSoundFactor(float value) { return std::abs(value) <= 1e9F; }

bool IsSoundSum(float squares) {
  return squares >= 0 && std::isfinite(squares);
}

}  // namespace

void ForEachVector(
    const Factors& factors, size_t group, SlotRange slots,
    absl::FunctionRef<void(uint32_t, const StoredVector&)> take) {
  const FactorBlock& block = factors.blocks[group / kGroupsInBlock];
  for (auto slot = static_cast<uint32_t>(slots.begin); slot < slots.end;
       ++slot) {
    StoredVector vector = {{}, block.squares()[slot]};
    if (vector.squares == 0) continue;
    std::ranges::copy(LanesOf(block.vectors()[slot], group),
                      vector.values.begin());
    take(slot, vector);
  }
}

FieldChunk FieldChunkOf(const Factors& factors, size_t group) {
  const auto copy = [&](const std::vector<FieldLines>& from, auto* to) {
    for (const FieldLines& lines : from) {
      for (const auto lanes :
           {LanesOf(lines.a, group), LanesOf(lines.b, group)})
        to->Add(lanes.begin(), lanes.end());
    }
  };
  const FieldVectors& fields = factors.blocks[group / kGroupsInBlock].fields;
  FieldChunk chunk;
  chunk.set_group(static_cast<uint32_t>(group));
  copy(fields.weights, chunk.mutable_weights());
  copy(fields.squares, chunk.mutable_squares());
  copy(fields.gradients, chunk.mutable_gradients());
  return chunk;
}

void UpgradeFactorSettings(uint32_t version, size_t fields,
                           LearningSettings& settings) {
  if (version < 4 && settings.factors() > 0)
    settings.set_factor_rank(
        static_cast<uint32_t>(std::max<size_t>(fields, 1)));
}

absl::Status StartFactors(
    const LearningSettings& settings,
    const google::protobuf::RepeatedPtrField<std::string>& fields,
    Factors& factors) {
  if (fields.size() > int{kMaxFactorFields}) return NewerReleaseError();
  FTRL_RETURN_IF_ERROR(factors.Reshape(settings));
  factors.AddFields({fields.begin(), fields.end()});
  return std::ranges::equal(factors.fields, fields) ? absl::OkStatus()
                                                    : InvalidFactorsError();
}

absl::Status InvalidFactorsError() {
  return DamagedError("its factors are invalid");
}

bool SetVector(uint64_t group, uint64_t slot, const StoredVector& vector,
               Factors& factors) {
  if (group >= GroupCount(factors)) return false;
  FactorBlock& block = factors.blocks[group / kGroupsInBlock];
  if (slot >= block.size() || vector.squares == 0 ||
      !IsSoundSum(vector.squares) ||
      !std::ranges::all_of(vector.values, IsSoundFactor))
    return false;
  std::ranges::copy(vector.values,
                    LanesOf(block.vectors()[slot], group).begin());
  // In versions 1 to 3, the two groups of a block have different sums.
  block.squares()[slot] = std::max(block.squares()[slot], vector.squares);
  return true;
}

bool SetFieldLines(uint64_t group, uint64_t index, StoredLines numbers,
                   std::vector<FieldLines> FieldVectors::* list,
                   Factors& factors) {
  const auto is_sound = [&](float number) {
    return list == &FieldVectors::weights   ? IsSoundFactor(number)
           : list == &FieldVectors::squares ? IsSoundSum(number)
                                            : std::isfinite(number);
  };
  if (group >= GroupCount(factors) ||
      index >= factors.fields.size() * factors.shape.rank ||
      !std::ranges::all_of(numbers, is_sound))
    return false;
  FieldLines& lines =
      (factors.blocks[group / kGroupsInBlock].fields.*list)[index];
  std::ranges::copy(numbers.first<kGroupFactors>(),
                    LanesOf(lines.a, group).begin());
  std::ranges::copy(numbers.last<kGroupFactors>(),
                    LanesOf(lines.b, group).begin());
  return true;
}

// With one term for each field, term g pairs field g with all the fields: its a
// selects that field, and its b holds half of each pair's weight.
bool SetPair(uint64_t group, const StoredPair& pair, Factors& factors) {
  // The first steps must be small, since each moves many pairs' weights.
  constexpr float kMinSquares = 1;
  const size_t rank = factors.shape.rank;
  if (rank != factors.fields.size() || std::max(pair.f, pair.g) >= rank)
    return false;
  std::array<float, 2 * kGroupFactors> weights;
  std::fill_n(weights.begin(), kGroupFactors, pair.f == pair.g ? 1.0F : 0.0F);
  std::fill_n(&weights[kGroupFactors], kGroupFactors, pair.weight / 2);
  std::array<float, 2 * kGroupFactors> squares;
  squares.fill(kMinSquares + pair.squares);
  return std::ranges::all_of(
      std::array{pair.f * rank + pair.g, pair.g * rank + pair.f},
      [&](uint64_t index) {
        return SetFieldLines(group, index, weights, &FieldVectors::weights,
                             factors) &&
               SetFieldLines(group, index, squares, &FieldVectors::squares,
                             factors);
      });
}

}  // namespace ftrl
