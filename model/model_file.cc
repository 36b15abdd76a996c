#include "model/model_file.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>
#include <vector>

#include "io/bytes.h"
#include "io/feature_hash.h"
#include "io/input_file.h"
#include "io/parallel.h"
#include "io/read_ahead.h"
#include "io/records.h"
#include "io/status_macros.h"
#include "model/export_file.h"
#include "model/settings.h"
#include "model/slot_chunk.h"

namespace ftrl {
namespace {

int UsefulThreads(const Model& model, int threads) {
  return static_cast<int>(std::min<uint64_t>(threads, ChunkCount(model)));
}

ModelFooter FooterOf(const Model& model,
                     const std::vector<ChunkCodec>& codecs) {
  SlotTally tally;
  for (const ChunkCodec& codec : codecs) tally.Add(codec.tally());
  return tally.Finish(model);
}

// With a null `records`, it only counts.
absl::StatusOr<ModelFooter> WriteChunks(const Model& model, int threads,
                                        RecordWriter* records) {
  std::vector<ChunkCodec> codecs(UsefulThreads(model, threads));
  FTRL_RETURN_IF_ERROR(MakeInOrder(
      ChunkCount(model), threads,
      [&](size_t index, int worker, std::string& piece) {
        return codecs[worker].Encode(model, index,
                                     records != nullptr ? &piece : nullptr);
      },
      [&](size_t, const std::string& piece) {
        return piece.empty() ? absl::OkStatus()
                             : records->Write(RecordKind::kSlots, piece);
      }));
  return FooterOf(model, codecs);
}

bool IsSound(const PendingRow& row, const Model& model) {
  const auto finite = [](const auto& numbers) {
    return std::all_of(numbers.begin(), numbers.end(),
                       [](float x) { return std::isfinite(x); });
  };
  return row.values_size() == row.slots_size() &&
         row.weights_size() == row.slots_size() && finite(row.values()) &&
         finite(row.weights()) &&
         std::isfinite(row.residual() + row.bias_weight()) &&
         std::all_of(row.slots().begin(), row.slots().end(),
                     [&](uint64_t slot) { return slot < model.table.size(); });
}

class ModelReader {
 public:
  explicit ModelReader(ByteWindow& window) : records_(window) {}

  absl::StatusOr<ModelFile> Read(int threads);

 private:
  using Record = RecordReader::Record;

  absl::StatusOr<Model> ReadHeader();
  // Takes in other records until it has a chunk or the footer.
  absl::Status NextChunk(Record& record, ModelFile& file);
  absl::Status TakeIn(const Record& record, ModelFile& file);
  void Work(ChunkCodec& codec, ModelFile& file);

  std::mutex mutex_;  // Guards the rest, and all of the file but its slots.
  RecordReader records_;
  uint64_t next_chunk_ = 0;
  bool ended_ = false;
  absl::Status status_;
};

absl::StatusOr<Model> ModelReader::ReadHeader() {
  ModelHeader header;
  FTRL_RETURN_IF_ERROR(records_.ReadHeader(kModelFile, header));
  if (header.hash_rule() != kHashRule ||
      header.slot_bytes() != SlotBytes(header.settings()) ||
      !CheckSettings(header.settings()).ok()) {
    return NewerReleaseError();
  }
  const auto bias = header.bias().size() == sizeof(FtrlSlot)
                        ? LoadBytes<FtrlSlot>(header.bias().data())
                        : FtrlSlot{0, -1};
  if (!std::isfinite(bias.z) || !std::isfinite(bias.n) || bias.n < 0 ||
      header.squared_gradients() < 0 ||
      !std::isfinite(header.squared_gradients() + header.penalty_clock()) ||
      (header.has_penalty_clock() &&
       header.settings().algorithm() != LearningSettings::OGD)) {
    return DamagedError("its header is invalid");
  }
  FTRL_ASSIGN_OR_RETURN(Model model, Model::Create(header.settings()));
  model.schema = header.schema();
  model.bias = bias;
  model.squared_gradients = header.squared_gradients();
  model.penalty_clock = header.penalty_clock();
  model.rows_learned = header.rows_learned();
  return model;
}

absl::Status ModelReader::NextChunk(Record& record, ModelFile& file) {
  while (!ended_) {
    FTRL_RETURN_IF_ERROR(records_.Next(record));
    if (record.kind() == RecordKind::kSlots) {
      // Rising places keep two threads out of one chunk.
      FTRL_ASSIGN_OR_RETURN(const uint64_t index,
                            ChunkCodec::IndexOf(record.payload()));
      if (index < next_chunk_) return DamagedError("chunks are out of order");
      next_chunk_ = index + 1;
      break;
    }
    FTRL_RETURN_IF_ERROR(record.Check());
    FTRL_RETURN_IF_ERROR(TakeIn(record, file));
  }
  return absl::OkStatus();
}

absl::Status ModelReader::TakeIn(const Record& record, ModelFile& file) {
  Model& model = file.model;
  switch (record.kind()) {
    case RecordKind::kPendingRow:
      FTRL_RETURN_IF_ERROR(
          ParseStrictly(record.payload(), model.pending.emplace_back()));
      if (model.pending.size() > model.rows_learned ||
          !IsSound(model.pending.back(), model)) {
        return DamagedError("a pending row is invalid");
      }
      return absl::OkStatus();
    case RecordKind::kRunState:
      file.run_state = std::string(record.payload());
      return absl::OkStatus();
    case RecordKind::kFooter:
      ended_ = true;
      FTRL_RETURN_IF_ERROR(records_.CheckEnd());
      return ParseStrictly(record.payload(), file.footer);
    default:
      return NewerReleaseError();
  }
}

void ModelReader::Work(ChunkCodec& codec, ModelFile& file) {
  Record record;
  std::unique_lock lock(mutex_);
  while (status_.ok()) {
    status_ = NextChunk(record, file);
    if (!status_.ok() || ended_) return;
    lock.unlock();
    absl::Status decoded = record.Check();
    if (decoded.ok()) decoded = codec.Decode(record.payload(), file.model);
    lock.lock();
    status_.Update(decoded);
  }
}

absl::StatusOr<ModelFile> ModelReader::Read(int threads) {
  FTRL_ASSIGN_OR_RETURN(Model model, ReadHeader());
  ModelFile file = {std::move(model)};
  std::vector<ChunkCodec> codecs(UsefulThreads(file.model, threads));
  RunOnThreads(codecs.size(), [&](int i) { Work(codecs[i], file); });
  FTRL_RETURN_IF_ERROR(status_);
  if (FooterOf(file.model, codecs).fingerprint() != file.footer.fingerprint()) {
    return DamagedError("its slots do not match its fingerprint");
  }
  return file;
}

}  // namespace

absl::StatusOr<ModelFooter> WriteModel(
    const Model& model, std::optional<absl::string_view> run_state, int threads,
    ByteSink& sink) {
  ModelHeader header;
  *header.mutable_settings() = model.settings;
  *header.mutable_schema() = model.schema;
  header.set_hash_rule(kHashRule);
  header.set_slot_bytes(SlotBytes(model.settings));
  if (model.squared_gradients != 0)
    header.set_squared_gradients(model.squared_gradients);
  if (model.penalty_clock != 0) header.set_penalty_clock(model.penalty_clock);
  header.set_rows_learned(model.rows_learned);
  AppendBytes(model.bias, *header.mutable_bias());
  RecordWriter records(kModelFile, sink);
  FTRL_RETURN_IF_ERROR(
      records.Write(RecordKind::kHeader, header.SerializeAsString()));
  FTRL_ASSIGN_OR_RETURN(ModelFooter footer,
                        WriteChunks(model, threads, &records));
  for (const PendingRow& row : model.pending) {
    FTRL_RETURN_IF_ERROR(
        records.Write(RecordKind::kPendingRow, row.SerializeAsString()));
  }
  if (run_state) {
    FTRL_RETURN_IF_ERROR(records.Write(RecordKind::kRunState, *run_state));
  }
  FTRL_RETURN_IF_ERROR(
      records.Write(RecordKind::kFooter, footer.SerializeAsString()));
  return footer;
}

absl::StatusOr<ModelFooter> DescribeModel(const Model& model, int threads) {
  return WriteChunks(model, threads, nullptr);
}

absl::StatusOr<ModelFile> ReadModel(ByteWindow& window, int threads) {
  FTRL_RETURN_IF_ERROR(window.Await(kPreambleBytes));
  if (IsExport(window.bytes())) {
    return DataError(
        "this is an export, which can only score; use the model that it came "
        "from");
  }
  return ModelReader(window).Read(threads);
}

absl::StatusOr<ModelFile> ReadModel(ByteSource& source, int threads) {
  ByteWindow window(source);
  return ReadModel(window, threads);
}

absl::Status FinishCheckpoint(ModelFile& file, int threads) {
  if (file.model.pending.empty()) return absl::OkStatus();
  ApplyPending(file.model);
  FTRL_ASSIGN_OR_RETURN(file.footer, DescribeModel(file.model, threads));
  return absl::OkStatus();
}

absl::StatusOr<ModelFile> ReadModelFile(const std::string& path, int threads) {
  return ReadPath<ModelFile>(
      path, [&](ByteSource& source) { return ReadModel(source, threads); });
}

absl::StatusOr<ModelFile> LoadModel(const std::string& path, int threads) {
  FTRL_ASSIGN_OR_RETURN(ModelFile file, ReadModelFile(path, threads));
  FTRL_RETURN_IF_ERROR(FinishCheckpoint(file, threads));
  return file;
}

}  // namespace ftrl
