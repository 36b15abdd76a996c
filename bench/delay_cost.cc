// What a delay costs in log loss on a long generated stream: delay_cost [ROWS].
//
// The delay grows with the rows learned, and 4,096 is reached only after 2^32
// of them. So one more learner has its count of rows raised past that halfway,
// which gives it the whole delay while its rates are still large.

#include <deque>
#include <iostream>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "io/machine.h"
#include "io/parallel.h"
#include "model/slotter.h"
#include "trainer/click_log.h"
#include "trainer/learner.h"
#include "trainer/metrics.h"

namespace ftrl {
namespace {

constexpr size_t kPartRows = 8192;
constexpr size_t kParts = 16;
constexpr uint64_t kStepRows = kPartRows * kParts;

struct Part {
  void Draw(uint64_t first) {
    batch.Clear();
    slots.Clear();
    FeatureRows features;
    for (uint64_t r = first; r < first + kPartRows; ++r) {
      const ClickRow row = DrawClickRow(1, r);
      features.Clear();
      for (int c = 0; c < kClickColumns; ++c) {
        if (row.ranks[c] != 0) features.Add(0, ClickFeatureId(c, row.ranks[c]));
      }
      features.EndRow();
      batch.rows.Add({.label = row.clicked ? 1.0F : 0.0F});
      slotter.Add(features, batch, slots);
    }
    slots.Seal();
  }

  Slotter slotter{LearningSettings().bits()};
  RowBatch batch;
  SlotRows slots;
};

struct Trial {
  Trial(uint32_t delay, bool raised) : is_raised(raised) {
    model.settings.set_delay(delay);
  }

  void Learn(const std::vector<Part>& parts, bool last_tenth) {
    std::vector<Margin> margins(kPartRows);
    for (const Part& part : parts) {
      const Row* const rows = part.batch.rows.data();
      learner.Learn(rows, part.slots, {}, {0, kPartRows}, margins.data());
      AddLosses(rows, margins.data(), {0, kPartRows}, 1, all);
      if (last_tenth) AddLosses(rows, margins.data(), {0, kPartRows}, 1, late);
    }
  }

  const bool is_raised;
  Model model = Model::Create({}).value();
  Learner learner{model, 1, false};
  LossSums all;
  LossSums late;
};

void Measure(uint64_t steps) {
  std::deque<Trial> trials;
  trials.emplace_back(0, false);
  for (const uint32_t delay : {256, 1024, 4096})
    trials.emplace_back(delay, false);
  trials.emplace_back(4096, true);
  std::vector<Part> parts(kParts);
  for (uint64_t step = 0; step < steps; ++step) {
    ForEachInParallel(kParts, UsableCores(), [&](size_t k) {
      parts[k].Draw(step * kStepRows + k * kPartRows);
    });
    ForEachInParallel(trials.size(), UsableCores(), [&](size_t k) {
      if (trials[k].is_raised && step == steps / 2)
        trials[k].model.rows_learned += uint64_t{1} << 32;
      trials[k].Learn(parts, 10 * (step + 1) > 9 * steps);
    });
  }
  std::cout << "| `--delay` | Delay reached | Extra log loss, all rows | The "
               "last tenth |\n|---|---|---|---|\n";
  for (size_t k = 1; k < trials.size(); ++k) {
    const Trial& trial = trials[k];
    const uint32_t delay = trial.model.settings.delay();
    std::cout << absl::StrFormat(
        "| %d%s | %d | %+.5f%% | %+.5f%% |\n", delay,
        trial.is_raised ? ", count raised" : "",
        2 * GroupSize(trial.model.rows_learned - 1, delay) - 1,
        100 * (trial.all.loss() / trials[0].all.loss() - 1),
        100 * (trial.late.loss() / trials[0].late.loss() - 1));
  }
}

}  // namespace
}  // namespace ftrl

int main(int argc, char** argv) {
  uint64_t rows = 300'000'000;
  if (argc > 1 && !absl::SimpleAtoi(argv[1], &rows)) return 2;
  ftrl::Measure(rows / ftrl::kStepRows + 1);
}
