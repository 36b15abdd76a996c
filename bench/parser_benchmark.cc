// Benchmarks parsing, hashing and slot lookup on one thread, for blocks of each
// format. Benchmark names are parse/INPUT/TARGET.

#include <benchmark/benchmark.h>

#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "bench/workload.h"
#include "hwy/targets.h"
#include "io/formats/format_table.h"
#include "io/reader/block_reader.h"
#include "trainer/commands.h"
#include "trainer/stream/parse_worker.h"

namespace ftrl {
namespace {

enum class Variant : uint8_t { kText, kCrossed, kPacked, kAdLog };

// Writes the rows to a scratch file, and returns its path.
std::string WriteInput(Format format, Variant variant, Observer& observer,
                       const StopFlag& stop) {
  std::string path = std::filesystem::temp_directory_path() /
                     absl::StrCat("ftrl-", getpid(), ".", FormatName(format));
  GenerateRequest rows;
  rows.set_output(path);
  rows.set_rows(65536);
  if (variant == Variant::kAdLog) rows.set_shape(GenerateRequest::AD_LOG);
  Generate(rows, {observer, stop}).value();
  if (variant != Variant::kPacked) return path;
  PackRequest request;
  request.add_files(path);
  request.set_output(path + ".pack");
  Pack(request, {observer, stop}).value();
  std::filesystem::remove(path);
  return request.output();
}

void Parse(benchmark::State& state, Format format, Variant variant) {
  Observer observer;
  const StopFlag stop;
  const std::string path = WriteInput(format, variant, observer, stop);
  InputRequest request;
  if (variant == Variant::kAdLog) {
    request.options.add_bucket("price");
    request.options.add_bucket("age");
    request.options.add_multi("segments");
  }
  if (variant == Variant::kCrossed) request.options.add_cross("i*:c*");
  const auto reader =
      BlockReader::Open(ListInputs({path}).value(), request, {}, observer, stop)
          .value();
  std::vector<Block> blocks(1);
  while (reader->Next(blocks.back()).value() != Flow::kEnd)
    blocks.emplace_back();
  blocks.pop_back();
  std::filesystem::remove(path);

  const WorkerOptions options = {.slots = SlotOptions{24}};
  ParseWorker worker(reader->shared_schema(), options);
  Batch batch;
  size_t rows = 0;
  for ([[maybe_unused]] auto step : state) {
    for (Block& block : blocks) {
      std::swap(block, worker.block());
      worker.Start(absl::OkStatus());
      while (worker.busy()) {
        worker.Fill(batch);
        rows += batch.rows.rows.size();
      }
      std::swap(block, worker.block());
    }
  }
  CountRows(state, rows);
}

void RegisterParsers() {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    const auto add = [&](const char* name, Format format, Variant variant) {
      RegisterOnTarget(
          absl::StrCat("parse/", name, "/", hwy::TargetName(target)), target,
          [=](benchmark::State& state) { Parse(state, format, variant); });
    };
    add("ad-log", FORMAT_CSV, Variant::kAdLog);
    add("criteo", FORMAT_CRITEO, Variant::kText);
    add("vw", FORMAT_VW, Variant::kText);
    add("libsvm", FORMAT_LIBSVM, Variant::kText);
    add("libffm", FORMAT_LIBFFM, Variant::kText);
    add("packed", FORMAT_CRITEO, Variant::kPacked);
    add("crossed", FORMAT_CRITEO, Variant::kCrossed);
  }
}

}  // namespace
}  // namespace ftrl

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  ftrl::RegisterParsers();
  benchmark::RunSpecifiedBenchmarks();
}
