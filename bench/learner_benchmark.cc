// Benchmarks the update loop and scoring, along with the minimum cost of
// touching the same slots. Benchmark names are WORK/bits:B/features:F/VARIANT.

#include <benchmark/benchmark.h>

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "bench/workload.h"
#include "hwy/targets.h"
#include "io/base/machine.h"
#include "model/learning/kernels.h"
#include "model/scorer.h"
#include "trainer/learn/learner.h"

namespace ftrl {
namespace {

struct Shape {
  uint32_t bits;
  bool crossed;
};

// Times `work` on one batch after another, after one pass to warm the model.
template <typename Work>
void OverBatches(benchmark::State& state, Shape shape, const Work& work) {
  const std::vector<WorkBatch>& batches = Workload(shape.bits, shape.crossed);
  for (const WorkBatch& batch : batches) work(batch);
  size_t next = 0;
  size_t rows = 0;
  for ([[maybe_unused]] auto step : state) {
    work(batches[next]);
    rows += batches[next].rows.size();
    next = (next + 1) % batches.size();
  }
  CountRows(state, rows);
}

// Prefetches each slot and adds 1 to it.
void Floor(benchmark::State& state, Shape shape) {
  Model model = WarmModel(shape.bits);
  FtrlSlot* const table = model.slots();
  OverBatches(state, shape, [&](const WorkBatch& batch) {
    const uint32_t* const slots = batch.slots.slots.data();
    const size_t count = batch.slots.slots.size();
    for (size_t i = 0; i < count; ++i) {
      __builtin_prefetch(table + slots[i + 128]);
      table[slots[i]].n += 1;
    }
    benchmark::ClobberMemory();
  });
}

void Update(benchmark::State& state, Shape shape, int threads, uint32_t delay) {
  Model model = WarmModel(shape.bits, delay);
  ThreadPool pool;
  pool.Start(threads - 1);
  Learner learner(model, {threads, true});
  if (!learner.UseThreadPool(pool).ok())
    return state.SkipWithError("too few threads");
  Buffer<Margin> margins;
  OverBatches(state, shape, [&](const WorkBatch& batch) {
    margins.Resize(batch.rows.size());
    learner.Learn(batch.rows.data(), batch.slots, {0, batch.rows.size()},
                  margins.data());
  });
}

void Score(benchmark::State& state, Shape shape) {
  Model model = WarmModel(shape.bits);
  Buffer<Margin> margins;
  Buffer<float> scratch;
  for (const WorkBatch& batch : Workload(shape.bits, shape.crossed)) {
    margins.Resize(batch.rows.size());
    LearnRows(batch.rows.data(), batch.slots, {0, batch.rows.size()}, model,
              margins.data(), scratch);
  }
  const Scorer scorer(std::make_shared<Model>(std::move(model)), {});
  OverBatches(state, shape, [&](const WorkBatch& batch) {
    scorer.Score(batch.rows.data(), batch.slots, margins, scratch);
  });
}

void Register(const char* work, Shape shape, const std::string& variant,
              int64_t target,
              const std::function<void(benchmark::State&)>& run) {
  const std::string name =
      absl::StrCat(work, "/bits:", shape.bits,
                   "/features:", shape.crossed ? 250 : 35, "/", variant);
  RegisterOnTarget(name, target, run);
}

void RegisterAll() {
  const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  for (const uint32_t bits : {16, 24, 28}) {
    for (const bool crossed : {false, true}) {
      const Shape shape = {bits, crossed};
      Register("floor", shape, "scalar", 0, [=](auto& s) { Floor(s, shape); });
      for (const int64_t target : targets) {
        const std::string name = hwy::TargetName(target);
        Register("update", shape, name, target,
                 [=](auto& s) { Update(s, shape, 1, 0); });
        Register("score", shape, name, target,
                 [=](auto& s) { Score(s, shape); });
      }
      for (int threads = 1; threads <= UsableCores(); threads *= 2) {
        const std::string name = absl::StrCat("threads:", threads);
        Register("exact", shape, name, 0,
                 [=](auto& s) { Update(s, shape, threads, 0); });
        Register("delayed", shape, name, 0,
                 [=](auto& s) { Update(s, shape, threads, 255); });
      }
    }
  }
}

}  // namespace
}  // namespace ftrl

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  ftrl::RegisterAll();
  benchmark::RunSpecifiedBenchmarks();
}
