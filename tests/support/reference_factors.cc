#include "tests/support/reference_factors.h"

#include <algorithm>
#include <cmath>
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
  for (uint32_t block = 0; 16 * block < settings_.factors(); ++block) {
    for (const auto& [first, x] : row.features) {
      const VectorKey i = {block, slot_of(first)};
      slopes.vectors.try_emplace(i);
      for (const auto& [second, y] : row.features) {
        if (second == first) continue;
        const VectorKey j = {block, slot_of(second)};
        const double scale = x * y / std::max(norm, 1.0);
        const Lanes u = vectors[i].values;
        const Lanes v = vectors[j].values;
        for (uint32_t term = 0; term < settings_.factor_rank(); ++term) {
          const FieldKey f = {block, first.first, term, 0};
          const FieldKey g = {block, second.first, term, 1};
          const Lanes a = ValuesOf(f);
          const Lanes b = ValuesOf(g);
          Lanes& of_u = slopes.vectors[i];
          Lanes& of_v = slopes.vectors[j];
          Lanes& of_a = slopes.fields[f];
          Lanes& of_b = slopes.fields[g];
          for (size_t k = 0; k < 16; ++k) {
            slopes.margin += scale * a[k] * u[k] * b[k] * v[k];
            of_u[k] += scale * a[k] * b[k] * v[k];
            of_v[k] += scale * a[k] * u[k] * b[k];
            of_a[k] += scale * u[k] * b[k] * v[k];
            of_b[k] += scale * a[k] * u[k] * v[k];
          }
        }
      }
    }
  }
  return slopes;
}

size_t ReferenceFactors::WidthOf(uint32_t block) const {
  return std::min(16U, settings_.factors() - 16 * block);
}

uint64_t ReferenceFactors::KeyOf(uint32_t block) const {
  return MixBits(MixBits(settings_.seed()) + block);
}

ReferenceFactors::Lanes ReferenceFactors::RandomLanes(uint32_t block,
                                                      uint64_t key,
                                                      double size) const {
  Lanes values = {};
  for (size_t k = 0; k < WidthOf(block); ++k) {
    const uint64_t bits = MixBits(key + k / 4) >> (k % 4 * 16);
    values[k] = (static_cast<int16_t>(bits) + 0.5) * size / 32768;
  }
  return values;
}

const ReferenceFactors::Lanes& ReferenceFactors::ValuesOf(const FieldKey& key) {
  const auto& [block, field, term, side] = key;
  const auto [entry, is_new] = fields.try_emplace(key);
  if (is_new)
    entry->second.values =
        RandomLanes(block,
                    MixBits(KeyOf(block) + FieldSeed(field)) +
                        uint64_t{4} * (2 * term + side),
                    0.6);
  return entry->second.values;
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
    const size_t width = WidthOf(key.first);
    for (size_t k = 0; k < width; ++k)
      gradient[k] = residual * gradient[k] + 1e-4 * (vector.values[k] - 1e-8);
    if (vector.squares == 0)
      vector.values =
          RandomLanes(key.first, KeyOf(key.first) + 4 * key.second, 0.3);
    for (const double part : gradient)
      vector.squares += part * part / static_cast<double>(width);
    for (size_t k = 0; k < width; ++k)
      vector.values[k] -= settings_.factor_rate() * gradient[k] /
                          std::sqrt(vector.squares + 1e-4);
  }
  const uint64_t stride = rows_ < 524288 ? 1 : 8;
  if (row.features.size() >= 4 && rows_ % stride == 0) {
    for (const auto& [key, slope] : slopes.fields) {
      for (size_t k = 0; k < 16; ++k)
        fields[key].gradient[k] +=
            static_cast<double>(stride) * residual * slope[k];
    }
  }
  if (++rows_ % (8 * stride) != 0) return p;
  for (auto& [key, field] : fields) {
    for (size_t k = 0; k < 16; ++k) {
      field.squares[k] += field.gradient[k] * field.gradient[k];
      field.values[k] -= 0.2 * std::exchange(field.gradient[k], 0) /
                         std::sqrt(field.squares[k] + 1e-4);
    }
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
