// Measures the log loss that delayed updates add, compared with exact learning:
//
//   delay_cost ROWS COLUMNS DELAY...
//
// The stream has the last COLUMNS columns of the generated click log, and is
// never stored. A delay D is reached after 256 D^2 rows.

#include <deque>
#include <iostream>
#include <span>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "io/base/machine.h"
#include "io/base/parallel.h"
#include "model/table/slot_finder.h"
#include "trainer/data/click_log.h"
#include "trainer/learn/learner.h"
#include "trainer/metrics/metrics.h"

namespace ftrl {
namespace {

constexpr size_t kPartRows = 8192;
constexpr size_t kParts = 16;
constexpr uint64_t kStepRows = kPartRows * kParts;

struct Part {
  void Draw(uint64_t first_row, int first_column) {
    batch.Clear();
    slots.Clear();
    FeatureRows features;
    for (uint64_t r = first_row; r < first_row + kPartRows; ++r) {
      const ClickRow row = DrawClickRow(1, r, first_column);
      features.Clear();
      for (int c = first_column; c < kClickColumns; ++c) {
        if (row.ranks[c] != 0) features.Add(0, ClickFeatureId(c, row.ranks[c]));
      }
      features.EndRow();
      batch.rows.Add({.label = row.clicked ? 1.0F : 0.0F});
      slot_finder.Add(features, batch, slots);
    }
    slots.Seal();
  }

  SlotFinder slot_finder{LearningSettings().bits()};
  RowBatch batch;
  SlotRows slots;
};

struct Trial {
  explicit Trial(uint32_t delay) { model.settings.set_delay(delay); }

  void Learn(const std::vector<Part>& parts) {
    std::vector<Margin> margins(kPartRows);
    LossSums sums;
    for (const Part& part : parts) {
      const Row* const rows = part.batch.rows.data();
      learner.Learn(rows, part.slots, {0, kPartRows}, margins.data());
      AddLosses(rows, margins.data(), {0, kPartRows}, 1, sums);
    }
    loss_before.push_back(loss_before.back() + sums.loss());
  }

  double LossFrom(size_t step) const {
    return loss_before.back() - loss_before[step];
  }

  Model model = Model::Create({}).value();
  Learner learner{model};
  std::vector<double> loss_before = {0};  // By step.
};

void PrintCost(const Trial& trial, const Trial& exact) {
  const uint32_t delay = trial.model.settings.delay();
  const uint64_t rows = trial.model.rows_learned;
  const uint64_t group = GroupSize(rows - 1, delay);
  const uint64_t reached_at = kFirstDelayedRow * group * group;
  const auto percent_more = [&](size_t step) {
    return 100 * (trial.LossFrom(step) / exact.LossFrom(step) - 1);
  };
  std::cout << absl::StrFormat("| %d | %d | %d | %+.5f%% | %+.5f%% |\n", delay,
                               2 * group - 1, reached_at, percent_more(0),
                               percent_more(reached_at / kStepRows));
}

void Measure(uint64_t rows, int columns, std::span<const uint64_t> delays) {
  std::deque<Trial> trials;
  trials.emplace_back(0);
  for (const uint64_t delay : delays) trials.emplace_back(delay);
  std::vector<Part> parts(kParts);
  for (uint64_t first = 0; first < rows; first += kStepRows) {
    ForEachInParallel(kParts, UsableCores(), [&](size_t k) {
      parts[k].Draw(first + k * kPartRows, kClickColumns - columns);
    });
    ForEachInParallel(trials.size(), UsableCores(),
                      [&](size_t k) { trials[k].Learn(parts); });
  }
  std::cout << "| `--delay` | Delay reached | From row | Extra log loss, all "
               "rows | From that row on |\n|---|---|---|---|---|\n";
  for (size_t k = 1; k < trials.size(); ++k) PrintCost(trials[k], trials[0]);
}

}  // namespace
}  // namespace ftrl

int main(int argc, char** argv) {
  std::vector<uint64_t> numbers(argc - 1);
  bool valid = argc > 3;
  for (int i = 1; i < argc; ++i)
    valid &= absl::SimpleAtoi(argv[i], &numbers[i - 1]) && numbers[i - 1] > 0;
  if (!valid || numbers[1] > ftrl::kClickColumns) {
    std::cerr << "usage: delay_cost ROWS COLUMNS DELAY...\n";
    return 2;
  }
  ftrl::Measure(numbers[0], static_cast<int>(numbers[1]),
                std::span(numbers).subspan(2));
}
