// Measures how long a checkpoint pauses training, and how long it takes to
// load, with every slot in use. The argument is the table size in bits. The
// file is written to $TMPDIR.

#include <benchmark/benchmark.h>
#include <unistd.h>

#include <filesystem>
#include <string>

#include "absl/strings/str_cat.h"
#include "bench/workload.h"
#include "io/base/bytes.h"
#include "io/base/machine.h"
#include "io/files/output_file.h"
#include "model/files/model_file.h"

namespace ftrl {
namespace {

Model FullModel(int64_t bits) {
  Model model = WarmModel(static_cast<uint32_t>(bits));
  for (uint64_t i = 0; i < model.table.size(); ++i) {
    const uint64_t noise = MixBits(i);
    model.slots()[i] = {
        static_cast<float>(static_cast<int32_t>(noise)) * 0x1p-30F,
        static_cast<float>(noise >> 32) * 0x1p-28F};
  }
  return model;
}

std::string ScratchPath() {
  return std::filesystem::temp_directory_path() /
         absl::StrCat("ftrl-", getpid(), ".ftrl");
}

uint64_t SaveTo(const std::string& path, const Model& model,
                benchmark::State& state) {
  const auto file = OutputFile::Create(Disk(), path).value();
  const ModelFooter footer =
      WriteModel(model, std::nullopt, UsableCores(), *file).value();
  if (!file->Commit().ok()) state.SkipWithError("the save failed");
  state.counters["file_bytes"] =
      static_cast<double>(std::filesystem::file_size(path));
  return footer.fingerprint();
}

void Save(benchmark::State& state) {
  const Model model = FullModel(state.range(0));
  for ([[maybe_unused]] auto step : state) SaveTo(ScratchPath(), model, state);
  std::filesystem::remove(ScratchPath());
}

void Load(benchmark::State& state) {
  const uint64_t saved =
      SaveTo(ScratchPath(), FullModel(state.range(0)), state);
  for ([[maybe_unused]] auto step : state) {
    const ModelFile file = LoadModel(ScratchPath(), UsableCores()).value();
    if (file.footer.fingerprint() != saved) state.SkipWithError("it differs");
  }
  std::filesystem::remove(ScratchPath());
}

BENCHMARK(Save)->Arg(24)->Arg(29)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(Load)->Arg(24)->Arg(29)->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace ftrl

BENCHMARK_MAIN();
