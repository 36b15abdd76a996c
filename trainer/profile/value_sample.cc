#include "trainer/profile/value_sample.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ftrl {
namespace {

using Entries = std::span<const ValueSample::Entry>;

Entries UpTo(const ValueSample& sample, uint64_t limit) {
  return {sample.entries.begin(),
          std::ranges::upper_bound(sample.entries, limit, {},
                                   &ValueSample::Entry::hash)};
}

double UsesOf(Entries entries) {
  uint64_t sum = 0;
  for (const ValueSample::Entry& entry : entries) sum += entry.uses();
  return static_cast<double>(sum);
}

// If the first of `entries` has this hash, removes it and returns its uses.
// Otherwise returns 0.
double TakeUses(uint64_t hash, Entries& entries) {
  if (entries.empty() || entries[0].hash != hash) return 0;
  const auto uses = static_cast<double>(entries[0].uses());
  entries = entries.subspan(1);
  return uses;
}

}  // namespace

double ValueSample::Distinct() const {
  const auto size = static_cast<double>(entries.size());
  return is_whole()
             ? size
             : std::round((size - 1) * 0x1p64 / static_cast<double>(limit));
}

uint64_t ValueSample::Uses() const {
  return static_cast<uint64_t>(UsesOf(entries));
}

double ValueSample::ExpectedRecurring() const {
  return 1 - static_cast<double>(std::ranges::count(entries, 1, &Entry::uses)) /
                 std::max(UsesOf(entries), 1.0);
}

double ShiftBetween(const ValueSample& a, const ValueSample& b) {
  constexpr double kDeviations = 2;
  Entries first = UpTo(a, b.limit);
  Entries second = UpTo(b, a.limit);
  const double m = UsesOf(first);
  const double n = UsesOf(second);
  if (m == 0 || n == 0) return 0;
  double sum = 0;
  while (!first.empty() || !second.empty()) {
    const uint64_t hash =
        std::min(first.empty() ? UINT64_MAX : first[0].hash,
                 second.empty() ? UINT64_MAX : second[0].hash);
    const double x = TakeUses(hash, first);
    const double y = TakeUses(hash, second);
    const double deviation =
        std::sqrt((x + y) * (1 - (x + y) / (m + n)) / (m * n));
    sum += std::max(0.0, std::abs(x / m - y / n) - kDeviations * deviation);
  }
  return sum / 2;
}

double RecurringShare(const ValueSample& own,
                      std::span<const ValueSample* const> others) {
  uint64_t limit = own.limit;
  for (const ValueSample* other : others) limit = std::min(limit, other->limit);
  const Entries entries = UpTo(own, limit);
  uint64_t recurring = 0;
  for (const ValueSample::Entry& entry : entries) {
    if (std::ranges::any_of(others, [&](const ValueSample* other) {
          return std::ranges::binary_search(other->entries, entry.hash, {},
                                            &ValueSample::Entry::hash);
        }))
      recurring += entry.uses();
  }
  return entries.empty() ? 1 : static_cast<double>(recurring) / UsesOf(entries);
}

void ValueSampler::Insert(const Entry& entry) {
  if (!Wants(entry.hash)) return;
  Find(entry.hash) = entry;
  const bool has_too_many = ++size_ >= kValues * 3 / 2;
  if (!has_too_many && 2 * size_ <= table_.size()) return;

  const ValueSample kept =
      has_too_many ? Sample() : ValueSample{table_, limit_};
  limit_ = kept.limit;
  table_.assign(has_too_many ? table_.size() : 2 * table_.size(), {});
  mask_ = table_.size() - 1;
  size_ = 0;
  for (const Entry& old : kept.entries) {
    if (old.uses() == 0) continue;
    Find(old.hash) = old;
    ++size_;
  }
}

void ValueSampler::Merge(const ValueSampler& other) {
  limit_ = std::min(limit_, other.limit_);
  for (const Entry& more : other.table_) {
    if (more.uses() == 0) continue;
    Entry& own = Find(more.hash);
    if (own.uses() == 0) {
      Insert(more);
    } else {
      for (const size_t label : {0, 1})
        own.uses_by_label[label] += more.uses_by_label[label];
    }
  }
}

ValueSample ValueSampler::Sample() const {
  ValueSample sample = {{}, limit_};
  for (const Entry& entry : table_) {
    if (entry.uses() != 0 && Wants(entry.hash)) sample.entries.push_back(entry);
  }
  std::ranges::sort(sample.entries, {}, &ValueSample::Entry::hash);
  if (sample.entries.size() > kValues) {
    sample.entries.resize(kValues);
    sample.limit = sample.entries.back().hash;
  }
  return sample;
}

}  // namespace ftrl
