// The C functions that run a command. Each parses its options into the
// command's request, and calls the function of trainer/core.h on what its
// handles hold.

#include <mutex>
#include <shared_mutex>

#include "absl/cleanup/cleanup.h"
#include "capi/handles.h"
#include "cli/program.h"
#include "io/base/machine.h"
#include "io/files/memory_io.h"
#include "model/files/model_file.h"
#include "trainer/core.h"
#include "trainer/report/summary_json.h"

namespace ftrl {

absl::StatusOr<Invocation> OptionCache::Parse(
    const std::string& command, std::vector<std::string> options) {
  constexpr size_t kMaxEntries = 8;
  // Entries expire because the process may be given other cores.
  constexpr double kMaxSeconds = 1;
  {
    const std::lock_guard lock(mutex_);
    for (const Entry& entry : entries_) {
      if (entry.command == command && entry.options == options &&
          entry.age.Seconds() < kMaxSeconds)
        return entry.invocation;
    }
  }
  FTRL_ASSIGN_OR_RETURN(Invocation invocation,
                        ParseOptionsOf(command, options));
  RunOptions& run = *invocation.run_options();
  if (!run.has_threads()) run.set_threads(UsableCores());
  // A config file may change between calls.
  if (!invocation.config.empty()) return invocation;

  const std::lock_guard lock(mutex_);
  entries_.push_front({command, std::move(options), invocation});
  if (entries_.size() > kMaxEntries) entries_.pop_back();
  return invocation;
}

namespace {

// The arguments for a function of trainer/core.h, apart from the model.
template <typename Request>
struct Call {
  // `model`, `rows` and `output` may be null.
  static absl::StatusOr<Call> Of(ftrl_context& context, const char* command,
                                 const char* const* options,
                                 const ftrl_model* model, const ftrl_rows* rows,
                                 const char* output = nullptr) {
    FTRL_ASSIGN_OR_RETURN(Invocation invocation,
                          model != nullptr
                              ? model->options.Parse(command, Words(options))
                              : ParseOptionsOf(command, Words(options)));
    Request& request = *invocation.As<Request>();
    if constexpr (requires { request.output(); }) {
      if (output != nullptr) request.set_output(output);
    }
    FTRL_RETURN_IF_ERROR(CheckInvocation(invocation, context));
    std::vector<InputPath> inputs;
    if constexpr (requires { request.files(); }) {
      if (rows != nullptr)
        request.mutable_files()->Assign(rows->files.begin(), rows->files.end());
      if (!request.files().empty()) {
        FTRL_ASSIGN_OR_RETURN(inputs,
                              context.catalog.FindRows(request.files()));
      } else if (rows != nullptr) {
        inputs = {InputOf(*rows)};
      }
    }
    return Call{std::move(request),
                std::move(inputs),
                {context, context.stop, Disk(), context.catalog}};
  }

  Request request;
  std::vector<InputPath> inputs;
  Environment environment;
};

absl::Status SetResult(const absl::StatusOr<Summary>& summary,
                       ftrl_context& context) {
  if (summary.ok()) context.result = SummaryJson(*summary);
  return summary.status();
}

// Returns the model's scorer with its counts and its fingerprint. The caller
// must hold the model's lock.
absl::StatusOr<Scorer> ScorerWithFooter(const ftrl_model& model) {
  if (!model.model || model.scorer.header().footer().has_fingerprint())
    return model.scorer;
  const std::lock_guard lock(model.footer_mutex);
  if (!model.with_footer) {
    FTRL_ASSIGN_OR_RETURN(const ModelFooter footer,
                          DescribeModel(*model.model, UsableCores()));
    model.with_footer.emplace(model.model, footer, model.scorer.shared_schema(),
                              nullptr);
  }
  return *model.with_footer;
}

// Runs TrainOn or TuneOn.
template <typename Request>
absl::Status NewModel(const auto& learn, const char* command,
                      ftrl_context& context, const ftrl_rows* rows,
                      const char* const* options, ftrl_model** model) {
  FTRL_ASSIGN_OR_RETURN(
      auto call, Call<Request>::Of(context, command, options, nullptr, rows));
  FTRL_ASSIGN_OR_RETURN(
      const TrainResult result,
      learn(call.request, call.inputs, call.environment, ReturnModel::kYes));
  context.result = SummaryJson(result.summary);
  *model = new ftrl_model(Scorer(result.model, {}));
  return absl::OkStatus();
}

// Runs EvaluateOn, CheckOn or InspectOn.
template <typename Request>
absl::Status Examine(const auto& examine, const char* command,
                     ftrl_context& context, const ftrl_model& model,
                     const ftrl_rows* rows, const char* const* options) {
  FTRL_ASSIGN_OR_RETURN(
      auto call, Call<Request>::Of(context, command, options, &model, rows));
  const std::shared_lock reading(model.mutex);
  const auto get_scorer = [&](ModelNeeds) { return ScorerWithFooter(model); };
  return SetResult(examine(call.request, get_scorer, std::move(call.inputs),
                           call.environment),
                   context);
}

absl::Status Update(ftrl_context& context, ftrl_model& model,
                    const ftrl_rows* rows, const char* const* options) {
  FTRL_ASSIGN_OR_RETURN(
      auto call,
      Call<TrainRequest>::Of(context, "train", options, &model, rows));
  const std::unique_lock writing(model.mutex);
  FTRL_RETURN_IF_ERROR(model.scorer.CheckHasState("updating"));
  // Any failure before the handle holds the new scorer undoes the update.
  Rollback rollback(*model.model);
  absl::Cleanup restore = [&] { rollback.Restore(); };
  const SharedSchema& schema = model.scorer.shared_schema();
  FTRL_ASSIGN_OR_RETURN(const TrainResult result,
                        UpdateOn(call.request, {model.model, schema, rollback},
                                 call.inputs, call.environment));
  context.result = SummaryJson(result.summary);
  model.scorer = Scorer(result.model, {}, schema, nullptr);
  model.with_footer.reset();
  model.model = result.model;
  std::move(restore).Cancel();
  return absl::OkStatus();
}

}  // namespace
}  // namespace ftrl

ftrl_status ftrl_train(ftrl_context* context, const ftrl_rows* rows,
                       const char* const* options, ftrl_model** model) {
  return ftrl::Guarded(context, {rows, model}, [&] {
    return ftrl::NewModel<ftrl::TrainRequest>(ftrl::TrainOn, "train", *context,
                                              rows, options, model);
  });
}

ftrl_status ftrl_tune(ftrl_context* context, const ftrl_rows* rows,
                      const char* const* options, ftrl_model** model) {
  return ftrl::Guarded(context, {rows, model}, [&] {
    return ftrl::NewModel<ftrl::TuneRequest>(ftrl::TuneOn, "tune", *context,
                                             rows, options, model);
  });
}

ftrl_status ftrl_update(ftrl_context* context, ftrl_model* model,
                        const ftrl_rows* rows, const char* const* options) {
  return ftrl::Guarded(context, {model, rows}, [&] {
    return ftrl::Update(*context, *model, rows, options);
  });
}

ftrl_status ftrl_predict(ftrl_context* context, const ftrl_model* model,
                         const ftrl_rows* rows, const char* const* options,
                         const double** scores, size_t* count) {
  return ftrl::Guarded(context, {model, rows, scores, count}, [&] {
    FTRL_ASSIGN_OR_RETURN(
        auto call, ftrl::Call<ftrl::PredictRequest>::Of(*context, "predict",
                                                        options, model, rows));
    const std::shared_lock reading(model->mutex);
    context->scores.clear();
    FTRL_RETURN_IF_ERROR(ftrl::SetResult(
        ftrl::PredictOn(
            call.request, [&](ftrl::ModelNeeds) { return model->scorer; },
            std::move(call.inputs), call.environment,
            call.request.has_output() ? nullptr : &context->scores),
        *context));
    *scores = context->scores.data();
    *count = context->scores.size();
    return absl::OkStatus();
  });
}

ftrl_status ftrl_eval(ftrl_context* context, const ftrl_model* model,
                      const ftrl_rows* rows, const char* const* options) {
  return ftrl::Guarded(context, {model, rows}, [&] {
    return ftrl::Examine<ftrl::EvalRequest>(ftrl::EvaluateOn, "eval", *context,
                                            *model, rows, options);
  });
}

ftrl_status ftrl_check(ftrl_context* context, const ftrl_model* model,
                       const ftrl_rows* rows, const char* const* options) {
  return ftrl::Guarded(context, {model, rows}, [&] {
    return ftrl::Examine<ftrl::CheckRequest>(ftrl::CheckOn, "check", *context,
                                             *model, rows, options);
  });
}

ftrl_status ftrl_inspect(ftrl_context* context, const ftrl_model* model,
                         const ftrl_rows* rows, const char* const* options) {
  return ftrl::Guarded(context, {model}, [&] {
    return ftrl::Examine<ftrl::InspectRequest>(ftrl::InspectOn, "inspect",
                                               *context, *model, rows, options);
  });
}

ftrl_status ftrl_export(ftrl_context* context, const ftrl_model* model,
                        const char* path, const char* const* options) {
  return ftrl::Guarded(context, {model, path}, [&] {
    FTRL_ASSIGN_OR_RETURN(const auto call, ftrl::Call<ftrl::ExportRequest>::Of(
                                               *context, "export", options,
                                               model, nullptr, path));
    const std::shared_lock reading(model->mutex);
    const auto get_scorer = [&](ftrl::ModelNeeds) {
      return ftrl::ScorerWithFooter(*model);
    };
    return ftrl::SetResult(
        ftrl::ExportOn(call.request, get_scorer, call.environment), *context);
  });
}

ftrl_status ftrl_pack(ftrl_context* context, const ftrl_rows* rows,
                      const char* path, const char* const* options) {
  return ftrl::Guarded(context, {rows, path}, [&] {
    FTRL_ASSIGN_OR_RETURN(
        auto call, ftrl::Call<ftrl::PackRequest>::Of(*context, "pack", options,
                                                     nullptr, rows, path));
    return ftrl::SetResult(
        ftrl::PackOn(call.request, std::move(call.inputs), call.environment),
        *context);
  });
}

ftrl_status ftrl_context_name_model(ftrl_context* context, const char* name,
                                    const ftrl_model* model) {
  return ftrl::Guarded(context, {name, model}, [&] {
    // With a copy, no call ever holds the locks of two models.
    const std::shared_lock reading(model->mutex);
    FTRL_ASSIGN_OR_RETURN(const ftrl::Scorer own,
                          ftrl::ScorerWithFooter(*model));
    ftrl::StringSink bytes;
    FTRL_RETURN_IF_ERROR(own.Export({}, bytes).status());
    ftrl::StringSource source(bytes.bytes);
    FTRL_ASSIGN_OR_RETURN(ftrl::Scorer copy, ftrl::Scorer::Read(source, 1));
    context->catalog.named_scorers.insert_or_assign(name, std::move(copy));
    return absl::OkStatus();
  });
}

int ftrl_main(ftrl_context* context, const char* const* arguments) {
  int status = 1;
  ftrl::Guarded(context, {}, [&] {
    status =
        ftrl::RunProgram(ftrl::Words(arguments), {.stop = context->stop,
                                                  .catalog = context->catalog,
                                                  .reload = &context->reload});
    if (status == ftrl::kStoppedStatus) context->stop = false;
    return absl::OkStatus();
  });
  return status;
}
