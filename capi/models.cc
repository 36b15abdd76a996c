// The C functions that load and save models, and that score single rows.

#include <algorithm>
#include <mutex>
#include <ranges>
#include <span>
#include <vector>

#include "capi/handles.h"
#include "io/base/machine.h"
#include "io/base/text.h"
#include "io/files/memory_io.h"
#include "io/files/output_file.h"
#include "io/formats/output_checks.h"
#include "model/files/model_file.h"
#include "trainer/row_scorer.h"

// NOLINTNEXTLINE(readability-identifier-naming): the name is C's.
struct ftrl_scorer : ftrl::RowScorer {
  using RowScorer::RowScorer;
  // These buffers are reused by each call of ftrl_score_candidates.
  std::vector<std::span<const ftrl_feature>> rows;
  std::vector<ftrl::Margin> margins;
};

namespace ftrl {
namespace {

// Wraps a loaded model in a handle, and warns if its learning state did not fit
// in memory.
absl::Status NewHandle(const absl::StatusOr<Scorer>& scorer, Observer& observer,
                       ftrl_model** model) {
  FTRL_RETURN_IF_ERROR(scorer.status());
  if (const absl::Status whole = scorer->CheckHasState("saving or updating");
      !whole.ok() && !scorer->is_export())
    observer.Warn(whole.message());
  *model = new ftrl_model(*scorer);
  return absl::OkStatus();
}

absl::Status CheckSavePath(const ftrl_model& model, const std::string& path) {
  const std::shared_lock reading(model.mutex);
  absl::Status status =
      CheckMayReplace(path, model.scorer.is_export() ? OutputKind::kExport
                                                     : OutputKind::kModel);
  if (status.ok()) return status;
  return UsageError(Printable(path), ": ", status.message(),
                    ". Name another file, or delete it first");
}

absl::Status WriteHandle(const ftrl_model& model, ByteSink& sink) {
  const std::shared_lock reading(model.mutex);
  if (model.scorer.is_export()) return model.scorer.Export({}, sink).status();
  FTRL_RETURN_IF_ERROR(model.scorer.CheckHasState("saving"));
  return WriteModel(*model.model, std::nullopt, UsableCores(), sink).status();
}

Triple TripleOf(const ftrl_feature& feature) {
  return {{feature.field, feature.field_size},
          {feature.name, feature.name_size},
          feature.value};
}

auto TriplesOf(std::span<const ftrl_feature> features) {
  return features | std::views::transform(TripleOf);
}

}  // namespace
}  // namespace ftrl

ftrl_status ftrl_load(ftrl_context* context, const char* path,
                      ftrl_model** model) {
  return ftrl::Guarded(context, {path, model}, [&] {
    return ftrl::NewHandle(ftrl::Scorer::Load(path, ftrl::UsableCores()),
                           *context, model);
  });
}

ftrl_status ftrl_load_bytes(ftrl_context* context, const void* bytes,
                            size_t size, ftrl_model** model) {
  return ftrl::Guarded(context, {bytes, model}, [&] {
    ftrl::StringSource source(
        absl::string_view(static_cast<const char*>(bytes), size));
    return ftrl::NewHandle(ftrl::Scorer::Read(source, ftrl::UsableCores()),
                           *context, model);
  });
}

ftrl_status ftrl_set_classes(ftrl_context* context, ftrl_model* model,
                             const char* classes) {
  return ftrl::Guarded(context, {model, classes}, [&] {
    if (!ftrl::IsUtf8Text(classes))
      return ftrl::UsageError("the classes are not UTF-8 text");
    const std::unique_lock writing(model->mutex);
    ftrl::Scorer scorer = model->scorer.WithClasses(classes);
    if (model->model) model->model->schema.set_classes(classes);
    model->scorer = std::move(scorer);
    model->with_footer.reset();
    return absl::OkStatus();
  });
}

ftrl_status ftrl_save(ftrl_context* context, const ftrl_model* model,
                      const char* path) {
  return ftrl::Guarded(context, {model, path}, [&]() -> absl::Status {
    FTRL_RETURN_IF_ERROR(ftrl::CheckSavePath(*model, path));
    FTRL_ASSIGN_OR_RETURN(const auto file,
                          ftrl::OutputFile::Create(ftrl::Disk(), path));
    FTRL_RETURN_IF_ERROR(ftrl::WriteHandle(*model, *file));
    return file->Commit();
  });
}

ftrl_status ftrl_save_bytes(ftrl_context* context, const ftrl_model* model,
                            const void** bytes, size_t* size) {
  return ftrl::Guarded(context, {model, bytes, size}, [&] {
    ftrl::StringSink sink;
    FTRL_RETURN_IF_ERROR(ftrl::WriteHandle(*model, sink));
    context->bytes = std::move(sink.bytes);
    *bytes = context->bytes.data();
    *size = context->bytes.size();
    return absl::OkStatus();
  });
}

void ftrl_model_free(ftrl_model* model) { delete model; }

ftrl_status ftrl_scorer_new(ftrl_context* context, const ftrl_model* model,
                            ftrl_scorer** scorer) {
  return ftrl::Guarded(context, {model, scorer}, [&] {
    const std::shared_lock reading(model->mutex);
    *scorer = new ftrl_scorer(model->scorer);
    return absl::OkStatus();
  });
}

ftrl_status ftrl_score(ftrl_context* context, ftrl_scorer* scorer,
                       const ftrl_feature* features, size_t count,
                       float* probability, double* margin) {
  return ftrl::Guarded(
      context,
      {scorer, count > 0 ? static_cast<const void*>(features) : scorer},
      [&]() -> absl::Status {
        FTRL_ASSIGN_OR_RETURN(
            const ftrl::Margin scored,
            scorer->Score(ftrl::TriplesOf({features, count})));
        if (probability != nullptr) *probability = ftrl::Probability(scored);
        if (margin != nullptr) *margin = ftrl::LogOdds(scored);
        return absl::OkStatus();
      });
}

ftrl_status ftrl_score_candidates(ftrl_context* context, ftrl_scorer* scorer,
                                  const ftrl_feature* shared,
                                  size_t shared_count,
                                  const ftrl_feature* features,
                                  const size_t* offsets, size_t row_count,
                                  float* probabilities, double* margins) {
  return ftrl::Guarded(context, {scorer, offsets}, [&]() -> absl::Status {
    if (!std::is_sorted(offsets, offsets + row_count + 1))
      return ftrl::UsageError("the offsets must not decrease");
    if ((shared_count > 0 && shared == nullptr) ||
        (offsets[row_count] > 0 && features == nullptr))
      return ftrl::UsageError("an argument is null");
    std::vector<std::span<const ftrl_feature>>& rows = scorer->rows;
    rows.clear();
    for (size_t r = 0; r < row_count; ++r)
      rows.emplace_back(features + offsets[r], features + offsets[r + 1]);
    FTRL_RETURN_IF_ERROR(scorer->ScoreCandidates(
        ftrl::TriplesOf({shared, shared_count}),
        rows | std::views::transform(ftrl::TriplesOf), scorer->margins));
    if (probabilities != nullptr)
      std::ranges::transform(scorer->margins, probabilities, ftrl::Probability);
    if (margins != nullptr)
      std::ranges::transform(scorer->margins, margins, ftrl::LogOdds);
    return absl::OkStatus();
  });
}

void ftrl_scorer_free(ftrl_scorer* scorer) { delete scorer; }
