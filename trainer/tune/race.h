// Several models that learn the same rows side by side, a round at a time. Both
// the grid and the trials of `tune --auto` are races.
//
//   for (each range of rows) {
//     race.Add(batch, range);
//     if (the round is full) race.Play([&](const Round& round) { ... });
//   }
//   FTRL_RETURN_IF_ERROR(race.Finish());

#ifndef FTRL_TRAINER_TUNE_RACE_H_
#define FTRL_TRAINER_TUNE_RACE_H_

#include <functional>
#include <future>
#include <memory>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "trainer/learn/learner.h"
#include "trainer/learn/sampling.h"
#include "trainer/stream/batch.h"
#include "trainer/train/starting_point.h"

namespace ftrl {

// Consecutive rows of one pass, after sampling.
struct Round {
  RowRange all() const { return {0, rows.size()}; }

  Buffer<Row> rows;
  // What is learned in place of `rows`, if they are heavy; see ShareOfRows.
  Buffer<Row> shares;
  Buffer<Timestamp> times;  // Empty unless the batches have timestamps.
  SlotRows features;
  Buffer<uint64_t> groups;  // Empty unless the batches have a key.
};

// One model of a race.
struct Racer {
  Racer(size_t number, std::shared_ptr<Model> start, const Sampling& sampling)
      : number(number),
        sampling(sampling),
        model(std::move(start)),
        learner(*model) {}

  // Sets `margins` to those that scored each row just before it was learned.
  void Learn(const Round& round);
  // Sets `margins` to those of the model as it stands, and learns nothing.
  void Score(const Round& round);

  const size_t number;  // Racers are numbered from 0 as they enter.
  const Sampling& sampling;
  const std::shared_ptr<Model> model;
  Learner learner;
  Buffer<Margin> margins;
  ModelFooter footer;  // Race::Finish sets it.
};

// The results do not depend on the number of threads. Not thread-safe.
class Race {
 public:
  // The racers have all learned `rows_learned` rows before the race.
  // Each row is learned with one of `shares` shares of its weight.
  Race(const Sampling& sampling, uint64_t rows_learned, int threads,
       uint32_t shares = 1)
      : shares_(shares),
        sampling_(sampling),
        rows_learned_(rows_learned),
        threads_(threads) {}
  Race(const Race&) = delete;
  Race& operator=(const Race&) = delete;

  // Adds a racer, and gives it the schema of the rows.
  absl::Status Enter(StartingPoint start, const SharedSchema& schema);

  // Appends rows to the round that is being gathered.
  void Add(const Batch& batch, RowRange range);
  const Round& gathered() const { return gathering_; }

  // Waits for the previous step, and then runs `step` on the gathered round in
  // the background, so that the caller can gather the next one. What `step`
  // refers to must outlive the race.
  void Play(std::function<void(const Round&)> step);
  // Waits for the current step, and rethrows any exception from it.
  void Wait();

  // Call these only from a step, or while no step runs. A step may remove
  // racers.
  std::vector<std::unique_ptr<Racer>>& racers() { return racers_; }
  void ForEachRacer(absl::FunctionRef<void(Racer&)> work);

  // Waits, applies any delayed updates, and sets the racers' footers.
  absl::Status Finish();

  double negative_weight() const { return sampling_.negative_weight(); }

 private:
  const uint32_t shares_;
  const Sampling sampling_;
  uint64_t rows_learned_;
  const int threads_;
  std::vector<std::unique_ptr<Racer>> racers_;
  Buffer<Row> sampled_rows_;
  SlotRows sampled_slots_;
  Round gathering_;
  Round playing_;
  // This is declared last so that its destructor waits for the step before the
  // other members are destroyed.
  std::future<void> step_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TUNE_RACE_H_
