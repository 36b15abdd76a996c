#include "trainer/train/best_model.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <filesystem>

#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/output_file.h"
#include "io/files/records.h"
#include "model/files/model_file.h"

namespace ftrl {
namespace {

std::string BestPath(const TrainRequest& request,
                     const Environment& environment) {
  if (!IsLeader(environment.team)) return "";
  if (request.checkpoint().has_path())
    return HiddenSibling(request.checkpoint().path(), "best");
  return request.has_output() && !IsStream(request.output())
             ? HiddenSibling(request.output(), "best")
             : "";
}

// Computes a checksum of the bytes, and forwards them to `sink` if it is set.
class ChecksumSink : public ByteSink {
 public:
  explicit ChecksumSink(ByteSink* sink) : sink_(sink) {
    XXH3_64bits_reset(&state_);
  }

  absl::Status Append(absl::string_view bytes) override {
    XXH3_64bits_update(&state_, bytes.data(), bytes.size());
    return sink_ != nullptr ? sink_->Append(bytes) : absl::OkStatus();
  }
  uint64_t checksum() const { return XXH3_64bits_digest(&state_); }

 private:
  XXH3_state_t state_ = {};
  ByteSink* const sink_;
};

// Appends the file to `sink`. A missing file counts as empty.
absl::Status CopyFile(const std::string& path, ByteSink& sink) {
  constexpr size_t kStep = size_t{1} << 20;
  const std::string where = "cannot read " + Printable(path);
  const auto file = InputFile::Open(path);
  if (absl::IsNotFound(file.status())) return absl::OkStatus();
  FTRL_RETURN_IF_ERROR(WithContext(where, file.status()));
  Buffer<char> bytes;
  for (uint64_t at = 0; at < (*file)->size(); at += kStep) {
    FTRL_RETURN_IF_ERROR(WithContext(where, (*file)->ReadAt(at, kStep, bytes)));
    FTRL_RETURN_IF_ERROR(sink.Append(View(bytes)));
  }
  return absl::OkStatus();
}

}  // namespace

BestModel::BestModel(const TrainRequest& request, ValidationState& state,
                     const Environment& environment, ReturnModel returns)
    : request_(request),
      state_(state),
      environment_(environment),
      is_wanted_(request.has_output() || returns == ReturnModel::kYes),
      path_(BestPath(request, environment)) {}

void BestModel::RemoveLeftover(const TrainRequest& request,
                               const Environment& environment) {
  const std::string path = BestPath(request, environment);
  std::error_code error;
  if (!request.checkpoint().has_path() && std::filesystem::exists(path, error))
    environment.disk.Remove(path).IgnoreError();
}

BestModel::~BestModel() {
  if (!request_.checkpoint().has_path()) Remove();
}

absl::Status BestModel::Replace(const Model& model) {
  FTRL_ASSIGN_OR_RETURN(const int threads, ThreadCount(request_.run()));
  std::unique_ptr<OutputFile> file;
  ByteSink* sink = nullptr;
  if (!path_.empty()) {
    // The last checkpoint may still refer to the previous best model. That is
    // safe to replace, since a run that resumes from there gets here again.
    FTRL_ASSIGN_OR_RETURN(file, OutputFile::Create(environment_.disk, path_));
    sink = file.get();
  } else if (IsLeader(environment_.team) && is_wanted_) {
    memory_.bytes.clear();
    sink = &memory_;
  }
  ChecksumSink summed(sink);
  FTRL_ASSIGN_OR_RETURN(
      const ModelFooter footer,
      WriteModel(model, std::nullopt, threads, summed, environment_.team));
  state_.set_best_footer(footer.SerializeAsString());
  state_.set_best_checksum(summed.checksum());
  return file ? file->Commit() : absl::OkStatus();
}

absl::StatusOr<ModelFooter> BestModel::CopyTo(ByteSink& sink) const {
  if (path_.empty()) {
    FTRL_RETURN_IF_ERROR(sink.Append(memory_.bytes));
  } else {
    ChecksumSink summed(&sink);
    FTRL_RETURN_IF_ERROR(CopyFile(path_, summed));
    if (summed.checksum() != state_.best_checksum()) {
      return DataError(Printable(path_), " no longer holds the best model",
                       request_.checkpoint().has_path()
                           ? ". Delete the checkpoint to start afresh"
                           : "");
    }
  }
  ModelFooter footer;
  FTRL_RETURN_IF_ERROR(ParseStrictly(state_.best_footer(), footer));
  return footer;
}

absl::StatusOr<std::shared_ptr<Model>> BestModel::Read(int threads) const {
  StringSink copy;
  FTRL_RETURN_IF_ERROR(CopyTo(copy).status());
  StringSource source(copy.bytes);
  FTRL_ASSIGN_OR_RETURN(ModelFile file, ReadModel(source, threads));
  return std::make_shared<Model>(std::move(file.model));
}

void BestModel::Remove() {
  if (!path_.empty()) environment_.disk.Remove(path_).IgnoreError();
}

}  // namespace ftrl
