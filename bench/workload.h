// Provides rows from the generated click log, and helpers for the benchmarks.

#ifndef FTRL_BENCH_WORKLOAD_H_
#define FTRL_BENCH_WORKLOAD_H_

#include <benchmark/benchmark.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "io/input.pb.h"
#include "io/rows/row_batch.h"
#include "model/learning/model.h"
#include "model/table/slot_rows.h"

namespace ftrl {

struct WorkBatch {
  std::vector<Row> rows;
  SlotRows slots;
};

// Returns batches of the size that the pipeline makes. They hold 32 million
// features in all, which is too many for their slots to stay in the cache. A
// row has about 35 features, or about 250 if `crossed` is set. The reference is
// valid until the next call.
const std::vector<WorkBatch>& Workload(uint32_t bits, bool crossed);

// Returns a model whose memory pages have all been touched.
Model WarmModel(uint32_t bits, uint32_t delay = 0);

std::string ClickText(Format format, uint64_t rows);

// Registers `run` as a benchmark that is timed by the wall clock. It may use
// only the Highway target `target`, or any target if that is 0.
void RegisterOnTarget(const std::string& name, int64_t target,
                      const std::function<void(benchmark::State&)>& run);

// Adds the counter `per_row`, in seconds.
void CountRows(benchmark::State& state, size_t rows);

}  // namespace ftrl

#endif  // FTRL_BENCH_WORKLOAD_H_
