#include "model/learning/references.h"

#include "model/rules/rule_table.h"

namespace ftrl {
namespace {

// With this sum of squared gradients, a slot's learning rate is too small to
// matter.
constexpr float kFrozenSquares = 1e30F;

void SetSlot(uint64_t hash, FtrlSlot state, Model& model) {
  const uint64_t slot = SlotOfHash(hash, model) - model.first_slot;
  if (slot < model.table.size()) model.slots()[slot] = state;
}

// Returns the first row of `range` that has a weight and lacks `slot`, or else
// the end of the range.
size_t FirstRowWithout(uint32_t slot, const Row* rows, const SlotRows& features,
                       RowRange range) {
  const auto count = [&](size_t begin, size_t end) {
    uint32_t found = 0;
    for (size_t i = features.offsets[begin]; i < features.offsets[end]; ++i)
      found += features.slots[i] == slot;
    return found;
  };
  // A slot occurs at most once in a row.
  if (count(range.begin, range.end) == range.size()) return range.end;
  size_t r = range.begin;
  while (r < range.end && (rows[r].weight == 0 || count(r, r + 1) > 0)) ++r;
  return r;
}

}  // namespace

void FreezeReferences(std::span<const uint64_t> hashes, Model& model) {
  const LearningSettings& settings = model.settings;
  if (hashes.empty() || settings.delay() > 0 ||
      RuleOf(settings).stores_weights ||
      settings.rate() != LearningSettings::PER_COORDINATE)
    return;
  model.counts.mutable_references()->Assign(hashes.begin(), hashes.end());
  for (const uint64_t hash : hashes) SetSlot(hash, {0, kFrozenSquares}, model);
}

void ThawReferences(Model& model) {
  for (const uint64_t hash : model.counts.references())
    SetSlot(hash, {}, model);
  model.counts.clear_references();
}

size_t ThawMissingReferences(const Row* rows, const SlotRows& features,
                             RowRange range, Model& model) {
  auto& references = *model.counts.mutable_references();
  for (auto hash = references.begin(); hash != references.end();) {
    const size_t end = FirstRowWithout(
        static_cast<uint32_t>(SlotOfHash(*hash, model)), rows, features, range);
    if (end == range.begin) {
      SetSlot(*hash, {}, model);
      hash = references.erase(hash);
    } else {
      range.end = end;
      ++hash;
    }
  }
  return range.end;
}

}  // namespace ftrl
