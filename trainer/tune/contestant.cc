#include "trainer/tune/contestant.h"

#include "io/base/status_macros.h"
#include "io/schema/roles.h"
#include "model/rules/settings.h"

namespace ftrl {

void Round::Add(const Batch& batch, RowRange range, const Sampling& sampling,
                uint64_t number) {
  const Row* const sampled =
      sampling.Sample(batch.rows.rows.data(), range, number, sampled_);
  for (size_t r = range.begin; !batch.rows.times.empty() && r < range.end;
       ++r) {
    times.Fill(rows.size() + r - range.begin, Timestamp());
    times.Add(batch.rows.time(r));
  }
  rows.Append({sampled + range.begin, range.size()});
  if (!sampling.drops_rows()) return features.Append(batch.slots.whole, range);
  KeepWeighted(sampled, batch.slots.whole, range, kept_);
  features.Append(kept_, {0, range.size()});
}

void Round::Clear() {
  rows.Clear();
  times.Clear();
  features.Clear();
}

void Contestant::Learn(const Round& round, const Sampling& sampling) {
  margins.Resize(round.rows.size());
  learner.Learn(round.rows.data(), round.features, round.all(), margins.data());
  if (!round.is_measured) return;
  sampling.Unshift(margins.data(), round.all());
  metrics.Add(round.rows.data(), margins.data(), round.all());
  timeline.Add(round.rows.data(), round.times, margins.data(), round.all());
}

}  // namespace ftrl
