#include "bench/workload.h"

#include <algorithm>
#include <utility>

#include "hwy/targets.h"
#include "io/base/bytes.h"
#include "io/rows/feature_hash.h"
#include "model/table/slot_finder.h"
#include "trainer/data/click_log.h"

namespace ftrl {
namespace {

constexpr size_t kBatchFeatures = size_t{1} << 15;
constexpr size_t kBatches = 1024;
constexpr int kCrossedCategories = 21;

void AddFeatures(const ClickRow& row, bool crossed, FeatureRows& features) {
  for (int a = 0; a < kClickColumns; ++a) {
    if (row.ranks[a] == 0) continue;
    const uint64_t hash = ClickFeatureId(a, row.ranks[a]);
    features.Add(0, hash);
    for (int k = 0; crossed && a < kCriteoCounts && k < kCrossedCategories;
         ++k) {
      const int b = kCriteoCounts + k;
      if (row.ranks[b] == 0) continue;
      features.Add(0, HashCross(hash + ClickFeatureId(b, row.ranks[b])));
    }
  }
  features.EndRow();
}

}  // namespace

const std::vector<WorkBatch>& Workload(uint32_t bits, bool crossed) {
  static std::pair<uint32_t, bool> made;
  static std::vector<WorkBatch> batches;
  if (std::exchange(made, {bits, crossed}) == std::pair(bits, crossed)) {
    return batches;
  }
  batches = std::vector<WorkBatch>(kBatches);
  SlotFinder slot_finder(bits);
  uint64_t index = 0;
  for (WorkBatch& work : batches) {
    RowBatch batch;
    FeatureRows features;
    while (features.hashes.size() < kBatchFeatures) {
      const ClickRow row = DrawClickRow(1, index++);
      batch.rows.Add({.label = row.clicked ? 1.0F : 0.0F});
      AddFeatures(row, crossed, features);
    }
    slot_finder.Add(features, batch, work.slots);
    work.slots.Seal();
    work.rows.assign(batch.rows.begin(), batch.rows.end());
  }
  return batches;
}

Model WarmModel(uint32_t bits, uint32_t delay) {
  LearningSettings settings;
  settings.set_bits(bits);
  settings.set_delay(delay);
  Model model = Model::Create(settings).value();
  std::fill_n(model.slots(), model.table.size(), FtrlSlot());
  // This makes the model old enough for the full delay to apply.
  model.rows_learned = uint64_t{1} << 30;
  return model;
}

std::string ClickText(Format format, uint64_t rows) {
  std::string text = ClickLogHeader(format);
  for (uint64_t r = 0; r < rows; ++r) {
    AppendClickRow(DrawClickRow(1, r), format, text);
  }
  return text;
}

void RegisterOnTarget(const std::string& name, int64_t target,
                      const std::function<void(benchmark::State&)>& run) {
  // The benchmark library owns the registered benchmark.
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks)
  benchmark::RegisterBenchmark(name.c_str(), [=](benchmark::State& state) {
    hwy::SetSupportedTargetsForTest(target);
    run(state);
  })->UseRealTime();
}

void CountRows(benchmark::State& state, size_t rows) {
  state.counters["per_row"] = benchmark::Counter(
      static_cast<double>(rows),
      benchmark::Counter::kIsRate | benchmark::Counter::kInvert);
}

}  // namespace ftrl
