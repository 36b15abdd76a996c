// A libFuzzer target for the reader that FTRL_FUZZ_TARGET names: csv, vw,
// libsvm, libffm, jsonl, dialect, archive, packed, model, config or request.
// `./dev fuzz` runs it.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <type_traits>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "cli/config_syntax.h"
#include "io/base/bytes.h"
#include "io/files/compress.h"
#include "io/files/decompress.h"
#include "io/files/memory_io.h"
#include "io/files/records.h"
#include "io/formats/format_table.h"
#include "io/reader/file_splitter.h"
#include "io/rows/feature_hash.h"
#include "model/files/model_file.h"
#include "model/learning/kernels.h"
#include "model/scorer.h"
#include "tests/fuzz/arrow_fuzzer.h"
#include "tests/fuzz/request_fuzzer.h"
#include "trainer/stream/parse_worker.h"

namespace ftrl {
namespace {

void Require(bool holds) {
  if (!holds) std::abort();
}

// Trains on all that can be read, and returns a digest of what happened.
std::string Digest(absl::string_view bytes, const std::string& path,
                   const InputRequest& request, size_t block_bytes,
                   bool names) {
  StringSource source(bytes);
  LayoutBinder binder(request);
  FileSplitter reader(path, source, binder);
  if (reader.ReadHead().value_or(Flow::kEnd) != Flow::kData) return "";
  LearningSettings settings;
  settings.set_bits(6);
  Model model = Model::Create(settings).value();
  const WorkerOptions options = {.parse = {.names = names, .ids = true},
                                 .slots = SlotOptions{6}};
  ParseWorker worker(*binder.schema(), options);
  Batch batch;
  std::string digest;
  while (reader.Next(block_bytes, worker.block()).value_or(Flow::kEnd) ==
         Flow::kData) {
    for (worker.Start(absl::OkStatus()); worker.busy();) {
      worker.Fill(batch);
      if (!batch.status.ok()) return digest;
      batch.scores.margins.Resize(batch.rows.rows.size());
      for (size_t r = 0; r < batch.rows.rows.size(); ++r) {
        if (batch.rows.bad_rows.contains(r)) {
          if (batch.rows.bad_rows[r].fatal) return digest;
          digest += "bad";
        } else if (!std::isnan(batch.rows.rows[r].label)) {
          LearnRows(batch.rows.rows.data(), batch.slots.whole, {r, r + 1},
                    model, batch.scores.margins.data(), batch.scores.scratch);
          AppendBytes(batch.scores.margins[r], digest);
          digest += std::string(batch.rows.ids[r]);
        }
      }
      for (uint64_t i = 0; i < model.table.size(); ++i) {
        Require(std::isfinite(model.slots()[i].z) &&
                std::isfinite(model.slots()[i].n));
      }
    }
  }
  return digest;
}

// Checks that the result depends neither on how the input is split into blocks
// nor on whether the scalar path is used.
void FuzzRows(absl::string_view bytes, const std::string& path,
              uint8_t choices) {
  InputRequest request;
  if (path.ends_with("jsonl") && (choices & 64) != 0)
    request.options.set_time("t");
  if (path.ends_with("csv") || path.ends_with("jsonl")) {
    if ((choices & 1) != 0) request.options.add_bucket("b*");
    if ((choices & 2) != 0) request.options.add_numeric("n*");
    if ((choices & 4) != 0) request.options.add_multi("m*");
    if ((choices & 8) != 0)
      request.options.mutable_dialect()->set_header(false);
  }
  if ((choices & 16) != 0 && bytes.size() < 400) {
    const bool has_overlapping_globs =
        !path.ends_with("csv") && (choices & 1) != 0;
    request.options.add_cross(has_overlapping_globs ? "n*:*s:*r:k" : "*:*");
    if (has_overlapping_globs) request.options.add_cross("*:o*");
  }
  Require(Digest(bytes, path, request, 1 << 16, false) ==
          Digest(bytes, path, request, 1 + choices / 32 * 9, true));
}

void FuzzDialect(absl::string_view bytes, uint8_t choices) {
  InputRequest request;
  InputOptions& options = request.options;
  Dialect& dialect = *options.mutable_dialect();
  options.add_bucket("b*");
  options.add_numeric("n*");
  options.add_multi("m*");
  options.set_time("t");
  dialect.add_missing("\\N");
  dialect.set_time_zone("Europe/Oslo");
  dialect.set_time_format(std::array{"iso", "unix-ms", "%y%m%d%H",
                                     "%d %b %Y %H:%M %z"}[choices & 3]);
  if ((choices & 4) != 0) dialect.set_escape("\\");
  if ((choices & 8) != 0) dialect.set_thousands(".");
  if ((choices & 16) != 0) options.set_since("2024-03-14");
  if ((choices & 32) != 0)
    dialect.set_encoding((choices & 64) != 0 ? "utf-16le" : "shift_jis");
  Require(Digest(bytes, "k=v/rows.csv", request, 1 << 16, false) ==
          Digest(bytes, "k=v/rows.csv", request, 1 + choices / 32 * 9, true));
}

// Large tables would take all the fuzzer's time.
template <typename Header>
void LimitTables(std::string& payload) {
  Header header;
  if (!header.ParseFromString(payload)) return;
  LearningSettings& settings = *header.mutable_settings();
  if (std::is_same_v<Header, ModelHeader>)
    settings.set_bits(std::min(settings.bits(), 12U));
  if (settings.has_factors())
    settings.set_factor_bits(std::min(settings.factor_bits(), 8U));
  payload = header.SerializeAsString();
}

// Gives the input's records valid checksums and compression, so that the fuzzer
// reaches the code behind those checks. Each record starts with its kind.
std::string Framed(const FileType& type, absl::string_view input) {
  static auto* const compressor =
      new FrameCompressor(FrameCompressor::Tuning::kColumns);
  StringSink file;
  RecordWriter records(type, file);
  for (absl::string_view record :
       absl::StrSplit(input, "####", absl::SkipEmpty())) {
    const auto kind = static_cast<RecordKind>(record[0] & 15);
    record.remove_prefix(1);
    std::string payload(record);
    if (kind == RecordKind::kRows || kind == RecordKind::kSlots) {
      payload.assign(kind == RecordKind::kSlots ? 8 : 0, '\0');
      Require(compressor->Compress({&record, 1}, payload).ok());
    }
    if (kind == RecordKind::kHeader && type.magic == kModelFile.magic)
      LimitTables<ModelHeader>(payload);
    if (kind == RecordKind::kHeader && type.magic == kExportFile.magic)
      LimitTables<ExportHeader>(payload);
    Require(records.Write(kind, payload).ok());
  }
  return file.bytes;
}

// Checks that the result does not depend on the size of each read.
void FuzzArchive(absl::string_view bytes) {
  static const std::string path = std::filesystem::temp_directory_path() /
                                  absl::StrCat("ftrl-fuzz-", getpid());
  if (CompressionOf(bytes) == Compression::kZip) std::ofstream(path) << bytes;
  const auto read_all = [&](size_t step) -> std::optional<std::string> {
    const auto source = Decompress(std::make_unique<StringSource>(bytes), path);
    Buffer<char> plain;
    while (plain.size() < (size_t{1} << 20)) {
      const absl::StatusOr<Flow> flow = source->Read(step, plain);
      if (!flow.ok()) break;
      if (*flow == Flow::kEnd) return std::string(View(plain));
    }
    return std::nullopt;
  };
  const std::optional<std::string> whole = read_all(size_t{1} << 16);
  const std::optional<std::string> by_pieces = read_all(64);
  Require(!whole || !by_pieces || whole == by_pieces);
  std::filesystem::remove(path);
}

void FuzzModel(absl::string_view bytes) {
  StringSource source(bytes);
  const absl::StatusOr<Scorer> scorer = Scorer::Read(source, 1);
  StringSink exported;
  if (scorer.ok()) Require(scorer->Export({}, exported).ok());
}

}  // namespace
}  // namespace ftrl

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const char* const chosen = std::getenv("FTRL_FUZZ_TARGET");
  const std::string target = chosen != nullptr ? chosen : "csv";
  if (size == 0) return 0;
  const absl::string_view input(reinterpret_cast<const char*>(data) + 1,
                                size - 1);
  const google::protobuf::LogSilencer silencer;
  if (target == "model") {
    ftrl::FuzzModel(input);
    ftrl::FuzzModel(ftrl::Framed(ftrl::kModelFile, input));
    ftrl::FuzzModel(ftrl::Framed(ftrl::kExportFile, input));
  } else if (target == "config") {
    ftrl::ParseConfig(input).IgnoreError();
  } else if (target == "request") {
    ftrl::FuzzRequest(input, data[0]);
  } else if (target == "http") {
    ftrl::FuzzHttp(input, data[0]);
  } else if (target == "arrow") {
    ftrl::FuzzArrow(input);
  } else if (target == "dialect") {
    ftrl::FuzzDialect(input, data[0]);
  } else if (target == "archive") {
    ftrl::FuzzArchive(input);
  } else if (target == "packed") {
    ftrl::FuzzRows(ftrl::Framed(ftrl::kPackedFile, input), "", data[0]);
  } else {
    ftrl::FuzzRows(input, "rows." + target, data[0]);
  }
  return 0;
}
