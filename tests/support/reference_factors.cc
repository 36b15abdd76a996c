#include "tests/support/reference_factors.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <random>

#include "absl/strings/str_cat.h"
#include "io/base/bytes.h"
#include "io/rows/feature_hash.h"

namespace ftrl {

ReferenceFactors::Slopes ReferenceFactors::SlopesOf(const FieldRow& row) {
  double norm = 0;
  for (const auto& [feature, x] : row.features) norm += x * x;
  const auto slot_of = [&](const auto& feature) {
    return HashFeature(FieldSeed(feature.first), feature.second) >>
           (64 - settings_.factor_bits());
  };
  Slopes slopes;
  for (uint32_t block = 0; block < settings_.factors() / 8; ++block) {
    for (auto a = row.features.begin(); a != row.features.end(); ++a) {
      const VectorKey i = {block, slot_of(a->first)};
      slopes.vectors.try_emplace(i);
      for (auto b = std::next(a); b != row.features.end(); ++b) {
        const VectorKey j = {block, slot_of(b->first)};
        const PairKey pair = {block, a->first.first, b->first.first};
        const double scale = a->second * b->second / std::max(norm, 1.0);
        const double weight = pairs[pair].weight;
        const Eight u = vectors[i].values;
        const Eight v = vectors[j].values;
        double dot = 0;
        for (size_t k = 0; k < 8; ++k) dot += u[k] * v[k];
        Eight& of_u = slopes.vectors[i];
        Eight& of_v = slopes.vectors[j];
        for (size_t k = 0; k < 8; ++k) {
          of_u[k] += weight * scale * v[k];
          of_v[k] += weight * scale * u[k];
        }
        slopes.pairs[pair] += scale * dot;
        slopes.margin += weight * scale * dot;
      }
    }
  }
  return slopes;
}

ReferenceFactors::Eight ReferenceFactors::StartOf(VectorKey key) const {
  const uint64_t seed = MixBits(MixBits(settings_.seed()) + key.first);
  Eight values = {};
  for (size_t k = 0; k < 8; ++k) {
    const uint64_t bits =
        MixBits(seed + 2 * key.second + k / 4) >> (k % 4 * 16);
    values[k] = (static_cast<int16_t>(bits) + 0.5) * 0.3 / 32768;
  }
  return values;
}

double ReferenceFactors::Learn(const FieldRow& row) {
  const Slopes slopes = SlopesOf(row);
  ReferenceRow linear = {row.label, row.importance, slopes.margin};
  for (const auto& [feature, x] : row.features)
    linear.features.emplace_back(
        HashFeature(FieldSeed(feature.first), feature.second) >>
            (64 - settings_.bits()),
        x);
  const double p = linear_.Learn(linear);
  const double residual = row.importance * (p - row.label);
  for (auto [key, gradient] : slopes.vectors) {
    Vector& vector = vectors[key];
    if (vector.squares == 0) vector.values = StartOf(key);
    for (size_t k = 0; k < 8; ++k) {
      gradient[k] = residual * gradient[k] + 1e-4 * vector.values[k];
      vector.squares += gradient[k] * gradient[k] / 8;
    }
    for (size_t k = 0; k < 8; ++k)
      vector.values[k] -= settings_.factor_rate() * gradient[k] /
                          std::sqrt(vector.squares + 1e-4);
  }
  for (const auto& [key, slope] : slopes.pairs)
    pairs[key].gradient += row.features.size() < 4 ? 0 : residual * slope;
  if (++rows_ % 8 != 0) return p;
  for (auto& [key, pair] : pairs) {
    pair.squares += pair.gradient * pair.gradient;
    pair.weight -=
        0.3 * std::exchange(pair.gradient, 0) / std::sqrt(pair.squares + 1e-4);
  }
  return p;
}

PairedRows::PairedRows(int count, int fields, uint64_t seed) {
  std::mt19937_64 random(seed);
  for (int r = 0; r < count; ++r) {
    FieldRow& row = rows.emplace_back();
    std::string forwards;
    std::string backwards;
    uint64_t parity = 0;
    for (int f = 0; f < fields; ++f) {
      // The later fields of a wide row are rare, so they first appear partway
      // through training.
      const uint64_t items = f < 2                             ? 1
                             : random() % (f < 6 ? 2 : 8) != 0 ? 0
                             : f % 3 == 0 ? 1 + random() % 4
                                          : 1;
      std::string own;
      std::string own_backwards;
      for (uint64_t k = 0; k < items; ++k) {
        const uint64_t name = random() % 6;
        const double value =
            f % 4 == 3 ? 0.25 * static_cast<double>(1 + random() % 6) : 1;
        if (f < 2) parity += name;
        row.features[{absl::StrCat("f", f), absl::StrCat("n", name)}] += value;
        const std::string item = absl::StrCat(" n", name, ":", value);
        own += item;
        own_backwards.insert(0, item);
      }
      if (items == 0) continue;
      absl::StrAppend(&forwards, " |f", f, own);
      backwards.insert(0, absl::StrCat(" |f", f, own_backwards));
    }
    row.label = (parity % 2 == 1) != (random() % 10 == 0);
    row.importance = random() % 5 == 0 ? 2 : 1;
    const std::string head =
        absl::StrCat(row.label == 1 ? "1 " : "-1 ", row.importance);
    absl::StrAppend(&text, head, forwards, "\n");
    absl::StrAppend(&reversed, head, backwards, "\n");
  }
}

}  // namespace ftrl
