// Implements the reading functions of model_file.h.

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>
#include <vector>

#include "io/base/bytes.h"
#include "io/base/parallel.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/records.h"
#include "io/rows/feature_hash.h"
#include "io/rows/schema_upgrade.h"
#include "model/files/chunk_codec.h"
#include "model/files/export_file.h"
#include "model/files/factor_records.h"
#include "model/files/history_records.h"
#include "model/files/model_file.h"
#include "model/learning/kernels.h"
#include "model/rules/rule_table.h"
#include "model/rules/settings.h"

namespace ftrl {
namespace {

bool IsSound(const PendingRow& row, const Model& model) {
  const auto finite = [](const auto& numbers) {
    return std::ranges::all_of(numbers,
                               [](float x) { return std::isfinite(x); });
  };
  return row.values_size() == row.slots_size() &&
         row.weights_size() == row.slots_size() && finite(row.values()) &&
         finite(row.weights()) &&
         std::isfinite(row.residual() + row.bias_weight()) &&
         std::ranges::all_of(row.slots(), [&](uint64_t slot) {
           return slot >> model.settings.bits() == 0;
         });
}

class ModelReader {
 public:
  ModelReader(ByteWindow& window, Team* team, ModelNeeds needs)
      : team_(team), needs_(needs), records_(window) {}

  absl::StatusOr<ModelFile> Read(int threads);

 private:
  using Record = RecordReader::Record;

  absl::StatusOr<ModelFile> ReadHeader();
  absl::StatusOr<ModelFile> Allocate(const LearningSettings& settings);
  // Returns whether listing the weights takes less time and memory than loading
  // the table.
  bool IsSparse(const LearningSettings& settings);
  // Advances to the next chunk that this process holds, or to the footer, and
  // handles the other records on the way. Requires `mutex_`.
  absl::Status NextChunk(Record& record, ModelFile& file);
  absl::Status ReadOtherRecord(const Record& record, ModelFile& file);
  // Runs on each thread until the file ends or any thread fails.
  void DecodeChunks(ChunkCodec& codec, ModelFile& file);

  Team* team_;
  const ModelNeeds needs_;
  // Guards the members below, and all of the ModelFile except its slots.
  std::mutex mutex_;
  RecordReader records_;
  FactorTally factor_tally_;
  uint64_t next_chunk_ = 0;
  bool ended_ = false;
  absl::Status status_;
};

// Decodes a chunk into a table the size of one chunk, appends its nonzero
// weights to `file.weights`, and clears the table again.
absl::Status KeepWeights(absl::string_view payload, ChunkCodec& codec,
                         ModelFile& file) {
  Model& model = file.model;
  FTRL_ASSIGN_OR_RETURN(const uint64_t index, ChunkCodec::IndexOf(payload));
  model.first_slot = index * kChunkSlots;
  FTRL_RETURN_IF_ERROR(codec.Decode(payload, model));
  const size_t slot_bytes = SlotBytes(model.settings);
  for (const uint16_t place : codec.places()) {
    if (const float weight = SlotWeight(model, place); weight != 0)
      file.weights->push_back({model.first_slot + place, weight});
    std::fill_n(model.table.slots<char>() + place * slot_bytes, slot_bytes, 0);
  }
  return absl::OkStatus();
}

bool ModelReader::IsSparse(const LearningSettings& settings) {
  // Only one thread can list the weights, and pending updates need a table.
  constexpr uint32_t kMaxBits = 24;
  if (settings.bits() > kMaxBits || settings.delay() > 0) return false;
  // Hashing fills all chunks evenly, so the first is a good sample. A touched
  // slot takes about 7 bytes.
  Record first;
  return records_.Peek(0, first).ok() && first.header().size <= 2 * kChunkSlots;
}

absl::StatusOr<ModelFile> ModelReader::Allocate(
    const LearningSettings& settings) {
  const bool has_chunks = settings.bits() > kChunkBits;
  absl::StatusOr<Model> model =
      absl::UnavailableError("it was loaded for prediction only");
  if (needs_ != ModelNeeds::kWeights || !has_chunks || !IsSparse(settings))
    model = Model::Create(settings, TableShare::Of(team_));
  if (model.ok()) return ModelFile{*std::move(model)};
  if (needs_ == ModelNeeds::kState || !has_chunks) return model.status();
  FTRL_ASSIGN_OR_RETURN(SlotTable one_chunk,
                        SlotTable::Create(kChunkSlots, SlotBytes(settings)));
  return ModelFile{{MergeSettings({}, settings), std::move(one_chunk)},
                   {},
                   {},
                   std::vector<WeightAt>(),
                   model.status()};
}

absl::StatusOr<ModelFile> ModelReader::ReadHeader() {
  ModelHeader header;
  FTRL_RETURN_IF_ERROR(records_.ReadHeader(kModelFile, header));
  UpgradeFactorSettings(records_.version(), header.paired_fields_size(),
                        *header.mutable_settings());
  if (header.hash_rule() != kHashRule ||
      header.slot_bytes() != SlotBytes(header.settings()) ||
      !CheckSettings(header.settings()).ok()) {
    return NewerReleaseError();
  }
  const auto bias = header.bias().size() == sizeof(FtrlSlot)
                        ? LoadBytes<FtrlSlot>(header.bias().data())
                        : FtrlSlot{0, -1};
  if (!std::isfinite(bias.z) || !std::isfinite(bias.n) || bias.n < 0 ||
      !std::isfinite(header.shift()) || header.squared_gradients() < 0 ||
      !std::isfinite(header.squared_gradients() + header.penalty_clock()) ||
      (header.counts().references_size() > 0 &&
       RuleOf(header.settings()).stores_weights) ||
      (header.has_penalty_clock() &&
       !RuleOf(header.settings()).charges_each_row)) {
    return DamagedError("its header is invalid");
  }
  FTRL_ASSIGN_OR_RETURN(ModelFile file, Allocate(header.settings()));
  Model& model = file.model;
  FTRL_RETURN_IF_ERROR(
      StartFactors(header.settings(), header.paired_fields(), model.factors));
  model.schema = header.schema();
  file.version = records_.version();
  file.damaged_input = header.damaged_input();
  UpgradeSchema(file.version, model.schema);
  FTRL_ASSIGN_OR_RETURN(model.history,
                        StartHistory(model.schema, header.history_clock()));
  model.forgetting_clock = header.forgetting_clock();
  model.bias = bias;
  model.minutes.Swap(header.mutable_minutes());
  model.counts.Swap(header.mutable_counts());
  model.shift = header.shift();
  model.squared_gradients = header.squared_gradients();
  model.penalty_clock = header.penalty_clock();
  model.rows_learned = header.rows_learned();
  return file;
}

absl::Status ModelReader::NextChunk(Record& record, ModelFile& file) {
  while (!ended_) {
    FTRL_RETURN_IF_ERROR(records_.Peek(sizeof(uint64_t), record));
    if (record.kind() == RecordKind::kSlots) {
      // Requiring increasing indices keeps two threads from writing one chunk.
      FTRL_ASSIGN_OR_RETURN(const uint64_t index,
                            ChunkCodec::IndexOf(record.payload()));
      if (index < next_chunk_) return DamagedError("chunks are out of order");
      if (index * kChunkSlots >> file.model.settings.bits() != 0)
        return DamagedError("a chunk lies past the table");
      next_chunk_ = index + 1;
      if (file.weights ||
          index * kChunkSlots - file.model.first_slot < file.model.table.size())
        return records_.Next(record);
      // The process that holds this chunk verifies it.
      FTRL_RETURN_IF_ERROR(records_.Skip(record));
      continue;
    }
    FTRL_RETURN_IF_ERROR(records_.Next(record));
    FTRL_RETURN_IF_ERROR(record.Check());
    FTRL_RETURN_IF_ERROR(ReadOtherRecord(record, file));
  }
  return absl::OkStatus();
}

absl::Status ModelReader::ReadOtherRecord(const Record& record,
                                          ModelFile& file) {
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
    case RecordKind::kHistory:
      return ReadHistoryRecord(record.payload(), model.history.get());
    case RecordKind::kRunState:
      file.run_state = std::string(record.payload());
      return absl::OkStatus();
    case RecordKind::kFooter:
      ended_ = true;
      FTRL_RETURN_IF_ERROR(records_.CheckEnd());
      return ParseStrictly(record.payload(), file.footer);
    default:
      return ReadFactorRecord(record, model.factors, &factor_tally_);
  }
}

void ModelReader::DecodeChunks(ChunkCodec& codec, ModelFile& file) {
  Record record;
  std::unique_lock lock(mutex_);
  while (status_.ok()) {
    status_ = NextChunk(record, file);
    if (!status_.ok() || ended_) return;
    lock.unlock();
    absl::Status decoded = record.Check();
    if (decoded.ok())
      decoded = file.weights ? KeepWeights(record.payload(), codec, file)
                             : codec.Decode(record.payload(), file.model);
    lock.lock();
    status_.Update(decoded);
  }
}

absl::StatusOr<ModelFile> ModelReader::Read(int threads) {
  FTRL_ASSIGN_OR_RETURN(ModelFile file, ReadHeader());
  std::vector<ChunkCodec> codecs = CodecsFor(file.model, threads);
  RunOnThreads(codecs.size(), [&](int i) { DecodeChunks(codecs[i], file); });
  FTRL_RETURN_IF_ERROR(status_);
  if (FooterOf(file.model, codecs, factor_tally_, team_).fingerprint() !=
      file.footer.fingerprint()) {
    return DamagedError("its slots do not match its fingerprint");
  }
  return file;
}

// Applies a checkpoint's pending updates, as LoadModel describes.
absl::Status FinishCheckpoint(ModelFile& file, int threads, Team* team) {
  if (!file.damaged_input.empty()) {
    return DataError("this checkpoint was saved while reading ",
                     Printable(file.damaged_input),
                     ", which proved to be damaged, so it may have learned "
                     "damaged rows. Restore that file and run with --resume, "
                     "which checks them, or start afresh");
  }
  if (file.model.pending.empty()) return absl::OkStatus();
  ApplyPending(file.model);
  FTRL_ASSIGN_OR_RETURN(file.footer, DescribeModel(file.model, threads, team));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ModelFile> ReadModelToScore(ByteWindow& window, int threads,
                                           ModelNeeds needs) {
  FTRL_ASSIGN_OR_RETURN(ModelFile file,
                        ModelReader(window, nullptr, needs).Read(threads));
  if (file.weights && !file.model.pending.empty()) {
    return DataError(
        "this checkpoint has delayed updates that are not yet applied, and "
        "there is not enough memory here to apply them. Finish its run with "
        "--resume, and use the resulting model");
  }
  FTRL_RETURN_IF_ERROR(FinishCheckpoint(file, threads, nullptr));
  return file;
}

absl::StatusOr<ModelFile> ReadModel(ByteSource& source, int threads,
                                    Team* team) {
  ByteWindow window(source);
  FTRL_RETURN_IF_ERROR(window.Await(kPreambleBytes));
  if (IsExport(window.bytes()))
    return DataError(
        "this is an export, which can only make predictions. Use the model "
        "that it was exported from");
  return ModelReader(window, team, ModelNeeds::kState).Read(threads);
}

absl::StatusOr<ModelFile> ReadModelFile(const std::string& path, int threads,
                                        Team* team) {
  return ReadPath<ModelFile>(path, [&](ByteSource& source) {
    return ReadModel(source, threads, team);
  });
}

absl::StatusOr<ModelFile> LoadModel(const std::string& path, int threads,
                                    Team* team) {
  FTRL_ASSIGN_OR_RETURN(ModelFile file, ReadModelFile(path, threads, team));
  FTRL_RETURN_IF_ERROR(FinishCheckpoint(file, threads, team));
  return file;
}

}  // namespace ftrl
