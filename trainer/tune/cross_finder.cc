#include "trainer/tune/cross_finder.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "io/base/parallel.h"
#include "io/rows/feature_hash.h"
#include "model/table/field_registry.h"
#include "trainer/defaults/train_config.h"
#include "trainer/metrics/metrics.h"

namespace ftrl {
namespace {

constexpr size_t kMaxRowsPerRound = 12000;
constexpr size_t kMaxCrossedFields = 64;
constexpr int kCellBits = 15;
// This keeps the Newton steps of rare combinations short.
constexpr float kCellDamping = 10;

}  // namespace

void CrossFinder::Add(const Round& round, const Margin* margins) {
  const FactorRows& features = round.features.factors;
  const size_t rows = std::min(round.rows.size(), kMaxRowsPerRound);
  std::vector<Cells*> by_number(kMaxFactorFields);
  for (size_t k = 0; k < rows; ++k) {
    const size_t r = k * round.rows.size() / rows;
    const ClassWeights weights = WeightsOf(round.rows[r], negative_weight_);
    const double p = Probability(margins[r]);
    slopes_.push_back(
        {static_cast<float>(weights[0] * p - weights[1] * (1 - p)),
         static_cast<float>((weights[0] + weights[1]) * p * (1 - p))});
    for (const FactorFeature& feature : features[r]) {
      Cells*& cells = by_number[feature.field];
      if (cells == nullptr)
        cells = &fields_[features.registry->name(feature.field)];
      cells->resize(slopes_.size());
      cells->back() = std::max(cells->back(), feature.slot + 1);
    }
  }
  for (auto& [name, cells] : fields_) cells.resize(slopes_.size());
}

double CrossFinder::Gain(const Cells& first, const Cells& second) const {
  std::vector<Slope> sums(size_t{1} << kCellBits);
  double gain = 0;
  for (size_t r = 0; r < slopes_.size(); ++r) {
    if (first[r] == 0 || second[r] == 0) continue;
    Slope& sum =
        sums[(uint64_t{first[r]} << 32 | second[r]) * kCrossMultiplier >>
             (64 - kCellBits)];
    const Slope own = slopes_[r];
    if (3 * r < 2 * slopes_.size()) {
      sum = {sum.gradient + own.gradient, sum.curvature + own.curvature};
      continue;
    }
    const double step = -sum.gradient / (sum.curvature + kCellDamping);
    gain -= step * (own.gradient + step * own.curvature / 2);
  }
  return gain;
}

std::vector<std::string> CrossFinder::Best(size_t max_crosses, bool of_table,
                                           int threads) const {
  struct Field {
    const std::string* name;
    const Cells* cells;
    ptrdiff_t empty_rows;
    double gain;  // What the field gains alone, without any interaction.
  };
  std::vector<Field> fields;
  for (const auto& [name, cells] : fields_) {
    if (CanBeNamed(name) && (of_table || !absl::StrContains(name, ':')))
      fields.push_back({&name, &cells, std::ranges::count(cells, 0),
                        std::max(Gain(cells, cells), 0.0)});
  }
  std::ranges::stable_sort(fields, {}, &Field::empty_rows);
  fields.resize(std::min(fields.size(), kMaxCrossedFields));

  // Each entry is the estimated change in loss, and the indices of two fields.
  std::vector<std::tuple<double, size_t, size_t>> pairs;
  for (size_t g = 0; g < fields.size(); ++g) {
    for (size_t f = 0; f < g; ++f) pairs.emplace_back(0, f, g);
  }
  ForEachInParallel(pairs.size(), threads, [&](size_t k) {
    auto& [loss, f, g] = pairs[k];
    loss = std::max(fields[f].gain, fields[g].gain) -
           Gain(*fields[f].cells, *fields[g].cells);
  });
  std::ranges::sort(pairs);
  std::vector<std::string> crosses;
  for (const auto& [loss, f, g] : pairs) {
    if (loss < 0 && crosses.size() < max_crosses)
      crosses.push_back(absl::StrCat(*fields[f].name, ":", *fields[g].name));
  }
  return crosses;
}

}  // namespace ftrl
