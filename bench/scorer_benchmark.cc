// Measures the latency of scoring one Criteo-shaped row through the C API.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "bench/workload.h"
#include "benchmark/benchmark.h"
#include "capi/ftrl.h"
#include "io/files/output_file.h"

namespace ftrl {
namespace {

constexpr uint64_t kTrainingRows = 1'000'000;
constexpr uint64_t kScoredRows = 200'000;

// Splits `text` into `rows`, whose features point into `text`.
void SplitRows(absl::string_view text,
               std::vector<std::vector<ftrl_feature>>& rows) {
  const std::vector<absl::string_view> lines =
      absl::StrSplit(text, '\n', absl::SkipEmpty());
  const std::vector<absl::string_view> names = absl::StrSplit(lines[0], '\t');
  for (size_t r = lines.size() - kScoredRows; r < lines.size(); ++r) {
    const std::vector<absl::string_view> cells = absl::StrSplit(lines[r], '\t');
    std::vector<ftrl_feature>& row = rows.emplace_back();
    for (size_t i = 1; i < cells.size(); ++i) {
      double value = 1;
      const bool is_count =
          names[i][0] == 'i' && absl::SimpleAtod(cells[i], &value);
      if (!cells[i].empty())
        row.push_back({names[i].data(), names[i].size(), cells[i].data(),
                       is_count ? 0 : cells[i].size(), value});
    }
  }
}

// Returns null on failure.
ftrl_scorer* TrainedScorer(ftrl_context* context, absl::string_view text,
                           bool exported, const char* factors) {
  const std::string path =
      std::filesystem::temp_directory_path() / "ftrl-scorer-benchmark";
  const auto file = OutputFile::Create(Disk(), path).value();
  if (!file->Append(text).ok() || !file->Commit().ok()) return nullptr;
  const std::array<const char*, 2> paths = {path.c_str()};
  const std::array<const char*, 3> options = {"--bucket=i*", factors};
  ftrl_rows* rows = nullptr;
  ftrl_model* model = nullptr;
  ftrl_scorer* scorer = nullptr;
  ftrl_rows_from_files(context, paths.data(), &rows);
  if (ftrl_train(context, rows, options.data(), &model) == FTRL_OK &&
      exported) {
    std::filesystem::remove(path);  // An export may not replace rows.
    ftrl_export(context, model, path.c_str(), nullptr);
    ftrl_model_free(std::exchange(model, nullptr));
    ftrl_load(context, path.c_str(), &model);
  }
  ftrl_scorer_new(context, model, &scorer);
  ftrl_model_free(model);
  ftrl_rows_free(rows);
  std::filesystem::remove(path);
  return scorer;
}

void ScoreOneRow(benchmark::State& state, bool exported, const char* factors) {
  using Clock = std::chrono::steady_clock;
  const std::string text = ClickText(FORMAT_TSV, kTrainingRows + kScoredRows);
  std::vector<std::vector<ftrl_feature>> rows;
  SplitRows(text, rows);
  ftrl_context* const context = ftrl_context_new();
  const size_t learned =
      text.rfind('\n', rows[0].back().name - text.data()) + 1;
  ftrl_scorer* const scorer = TrainedScorer(
      context, absl::string_view(text).substr(0, learned), exported, factors);
  std::vector<double> times;
  times.reserve(kScoredRows);
  for ([[maybe_unused]] auto step : state) {
    const std::vector<ftrl_feature>& row = rows[times.size()];
    // In a server the row has just been built, so it is in the cache, while the
    // weights are not.
    for (const ftrl_feature& feature : row)
      benchmark::DoNotOptimize(char{*feature.name});
    float probability = 0;
    const Clock::time_point start = Clock::now();
    const ftrl_status status = ftrl_score(context, scorer, row.data(),
                                          row.size(), &probability, nullptr);
    times.push_back(
        std::chrono::duration<double>(Clock::now() - start).count());
    if (status == FTRL_OK) continue;
    state.SkipWithError(ftrl_context_message(context));
    break;
  }
  std::sort(times.begin(), times.end());
  state.counters["per_row"] = times[times.size() / 2];
  state.counters["p99"] = times[times.size() * 99 / 100];
  ftrl_scorer_free(scorer);
  ftrl_context_free(context);
}

BENCHMARK_CAPTURE(ScoreOneRow, model, false, nullptr)->Iterations(kScoredRows);
BENCHMARK_CAPTURE(ScoreOneRow, export, true, nullptr)->Iterations(kScoredRows);
BENCHMARK_CAPTURE(ScoreOneRow, factors, true, "--factors=16")
    ->Iterations(kScoredRows);

}  // namespace
}  // namespace ftrl

BENCHMARK_MAIN();
