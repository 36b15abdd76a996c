// Rows for the benchmarks, from the generator's click log.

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

// Batches of the size that the pipeline makes, with 32 million features in all,
// which is too many for their slots to stay in the cache. A row has about 35
// features, or with `crossed` about 250. The reference lasts until the next
// call.
const std::vector<WorkBatch>& Workload(uint32_t bits, bool crossed);

// With all its pages touched.
Model WarmModel(uint32_t bits, uint32_t delay = 0);

std::string ClickText(Format format, uint64_t rows);

// `run` is timed by the clock, with only that Highway target; 0 means all.
void RegisterOnTarget(const std::string& name, int64_t target,
                      const std::function<void(benchmark::State&)>& run);

// Adds the counter `per_row`, in seconds.
void CountRows(benchmark::State& state, size_t rows);

}  // namespace ftrl

#endif  // FTRL_BENCH_WORKLOAD_H_
