#include "model/files/factor_lines.h"

#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "io/base/text.h"
#include "model/files/factor_records.h"
#include "model/files/halves.h"

namespace ftrl {
namespace {

constexpr absl::string_view kPairLine = "pair\t";
constexpr absl::string_view kVectorLine = "vector\t";

}  // namespace

void ForEachFactorLine(const Factors& factors, bool half,
                       absl::FunctionRef<void(absl::string_view)> take) {
  std::string line;
  for (size_t k = 0; k < factors.blocks.size(); ++k) {
    const FactorBlock& block = factors.blocks[k];
    ForEachPair(factors.fields.size(), [&](size_t f, size_t g) {
      line = absl::StrCat(kPairLine, k, "\t", f, "\t", g, "\t");
      AppendFloat(block.pairs.Get(f, g).weight, line);
      take(line);
    });
    for (const FactorVector& vector : block.vectors()) {
      if (!vector.in_use()) continue;
      line =
          absl::StrCat(kVectorLine, k, "\t", &vector - block.vectors().data());
      for (const float value : vector.values)
        AppendFloat(half ? FromHalf(ToHalf(value)) : value, line += '\t');
      take(line);
    }
  }
}

bool IsFactorLine(absl::string_view line) {
  return absl::StartsWith(line, kPairLine) ||
         absl::StartsWith(line, kVectorLine);
}

bool ReadFactorLine(absl::string_view line, Factors& factors) {
  const std::vector<absl::string_view> cells = absl::StrSplit(line, '\t');
  const bool is_pair = absl::StartsWith(line, kPairLine);
  uint32_t block = 0;
  uint32_t place = 0;
  if (cells.size() != (is_pair ? 5 : 3 + kBlockFactors) ||
      !absl::SimpleAtoi(cells[1], &block) ||
      !absl::SimpleAtoi(cells[2], &place) || block >= factors.blocks.size())
    return false;
  if (is_pair) {
    uint32_t other = 0;
    PairState state;
    if (!absl::SimpleAtoi(cells[3], &other) ||
        !absl::SimpleAtof(cells[4], &state.weight) ||
        std::max(place, other) >= factors.fields.size() ||
        !IsSoundFactor(state.weight))
      return false;
    factors.blocks[block].pairs.Set(place, other, state);
    return true;
  }
  FactorVector vector = {{}, kUnknownSquares};
  for (size_t k = 0; k < kBlockFactors; ++k) {
    if (!absl::SimpleAtof(cells[3 + k], &vector.values[k]) ||
        !IsSoundFactor(vector.values[k]))
      return false;
  }
  if (place >= factors.blocks[block].vectors().size()) return false;
  factors.blocks[block].vectors()[place] = vector;
  return true;
}

}  // namespace ftrl
