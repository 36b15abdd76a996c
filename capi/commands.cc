// The commands: options to a request, as on the command line, with what is in
// memory attached.

#include <mutex>

#include "absl/cleanup/cleanup.h"
#include "capi/handles.h"
#include "cli/program.h"
#include "io/base/machine.h"
#include "io/base/text.h"
#include "io/files/memory_io.h"
#include "model/files/model_file.h"
#include "trainer/report/summary_json.h"

namespace ftrl {
namespace {

class Call {
 public:
  // `words` is the command, with a stand-in for each path that it requires.
  Call(ftrl_context& context, std::vector<std::string> words)
      : context_(context),
        words_(std::move(words)),
        attached_(context.attached) {}

  Attachments& attached() { return attached_; }
  const Invocation& invocation() const { return invocation_; }

  // `rows` and `model` may be null.
  absl::Status Parse(const char* const* options, const ftrl_rows* rows,
                     const ftrl_model* model = nullptr);
  // With the counts and the fingerprint, if `described`.
  absl::Status Use(const ftrl_model& model, bool described);
  absl::Status Run();

 private:
  ftrl_context& context_;
  std::vector<std::string> words_;
  Invocation invocation_;
  Attachments attached_;
  std::shared_lock<TurnLock> reading_;
};

absl::Status Call::Parse(const char* const* options, const ftrl_rows* rows,
                         const ftrl_model* model) {
  for (std::string& word : Words(options)) words_.push_back(std::move(word));
  FTRL_ASSIGN_OR_RETURN(invocation_, model != nullptr
                                         ? model->options.Parse(words_)
                                         : ParseCommandLine(words_));
  if (invocation_.As<TextToPrint>() != nullptr)
    return UsageError("--help is not an option here");
  const auto* const training = invocation_.As<TrainRequest>();
  if (training != nullptr && training->checkpoint().has_path() &&
      attached_.named_rows.contains(training->validation()))
    return UsageError("--checkpoint needs --validation in files");
  if (rows == nullptr) return absl::OkStatus();
  auto& files = *invocation_.files();
  if (files.size() > 1)
    return UsageError("the option ", Quoted(files[1]), " is not a flag");
  if (!rows->files.empty()) {
    files = {rows->files.begin(), rows->files.end()};
  } else if (training != nullptr && training->checkpoint().has_path()) {
    return UsageError("--checkpoint needs rows in files");
  } else {
    attached_.rows = {InputOf(*rows)};
  }
  return absl::OkStatus();
}

absl::Status Call::Use(const ftrl_model& model, bool described) {
  reading_ = std::shared_lock(model.mutex);
  attached_.scorer = model.scorer;
  if (!described || !model.model ||
      model.scorer.header().footer().has_fingerprint())
    return absl::OkStatus();
  const std::lock_guard lock(model.describing);
  if (!model.described) {
    FTRL_ASSIGN_OR_RETURN(const ModelFooter footer,
                          DescribeModel(*model.model, UsableCores()));
    model.described.emplace(model.model, footer, model.scorer.shared_schema(),
                            WholeTable());
  }
  attached_.scorer = model.described;
  return absl::OkStatus();
}

absl::Status Call::Run() {
  FTRL_ASSIGN_OR_RETURN(
      const Summary summary,
      RunCommand(invocation_, {context_, context_.stop, Disk(), attached_}));
  context_.result = SummaryJson(summary);
  return absl::OkStatus();
}

ftrl_status Learn(const char* command, ftrl_context* context,
                  const ftrl_rows* rows, const char* const* options,
                  ftrl_model** model) {
  return Guarded(context, {rows, model}, [&] {
    Call call(*context, {command, "(rows)"});
    std::shared_ptr<Model> learned;
    call.attached().model = &learned;
    FTRL_RETURN_IF_ERROR(call.Parse(options, rows));
    FTRL_RETURN_IF_ERROR(call.Run());
    *model = new ftrl_model(Scorer(learned, {}));
    return absl::OkStatus();
  });
}

absl::Status Describe(Call call, const ftrl_model& model, const ftrl_rows* rows,
                      const char* const* options) {
  FTRL_RETURN_IF_ERROR(call.Parse(options, rows, &model));
  FTRL_RETURN_IF_ERROR(call.Use(model, true));
  return call.Run();
}

}  // namespace
}  // namespace ftrl

ftrl_status ftrl_train(ftrl_context* context, const ftrl_rows* rows,
                       const char* const* options, ftrl_model** model) {
  return ftrl::Learn("train", context, rows, options, model);
}

ftrl_status ftrl_tune(ftrl_context* context, const ftrl_rows* rows,
                      const char* const* options, ftrl_model** model) {
  return ftrl::Learn("tune", context, rows, options, model);
}

ftrl_status ftrl_update(ftrl_context* context, ftrl_model* model,
                        const ftrl_rows* rows, const char* const* options) {
  return ftrl::Guarded(context, {model, rows}, [&] {
    ftrl::Call call(*context, {"train", "(rows)"});
    FTRL_RETURN_IF_ERROR(call.Parse(options, rows, model));
    const std::unique_lock writing(model->mutex);
    FTRL_RETURN_IF_ERROR(model->scorer.CheckHasState("updating"));

    std::shared_ptr<ftrl::Model> learned = model->model;
    ftrl::Rollback rollback(*model->model);
    absl::Cleanup on_failure = [&] { rollback.Restore(); };
    call.attached().scorer = model->scorer;
    call.attached().model = &learned;
    call.attached().rollback = &rollback;
    FTRL_RETURN_IF_ERROR(call.Run());
    model->scorer = ftrl::Scorer(learned, {}, model->scorer.shared_schema(),
                                 ftrl::WholeTable());
    model->described.reset();
    model->model = learned;
    std::move(on_failure).Cancel();
    return absl::OkStatus();
  });
}

ftrl_status ftrl_predict(ftrl_context* context, const ftrl_model* model,
                         const ftrl_rows* rows, const char* const* options,
                         const double** scores, size_t* count) {
  return ftrl::Guarded(context, {model, rows, scores, count}, [&] {
    ftrl::Call call(*context, {"predict", "(model)", "(rows)"});
    FTRL_RETURN_IF_ERROR(call.Parse(options, rows, model));
    FTRL_RETURN_IF_ERROR(call.Use(*model, false));
    context->scores.clear();
    if (!call.invocation().As<ftrl::PredictRequest>()->has_output())
      call.attached().scores = &context->scores;
    FTRL_RETURN_IF_ERROR(call.Run());
    *scores = context->scores.data();
    *count = context->scores.size();
    return absl::OkStatus();
  });
}

ftrl_status ftrl_eval(ftrl_context* context, const ftrl_model* model,
                      const ftrl_rows* rows, const char* const* options) {
  return ftrl::Guarded(context, {model, rows}, [&] {
    return ftrl::Describe({*context, {"eval", "(model)", "(rows)"}}, *model,
                          rows, options);
  });
}

ftrl_status ftrl_check(ftrl_context* context, const ftrl_model* model,
                       const ftrl_rows* rows, const char* const* options) {
  return ftrl::Guarded(context, {model, rows}, [&] {
    return ftrl::Describe({*context, {"check", "(model)", "(rows)"}}, *model,
                          rows, options);
  });
}

ftrl_status ftrl_context_name_model(ftrl_context* context, const char* name,
                                    const ftrl_model* model) {
  return ftrl::Guarded(context, {name, model}, [&]() -> absl::Status {
    // With a copy, no call ever holds the locks of two models.
    ftrl::Call call(*context, {});
    FTRL_RETURN_IF_ERROR(call.Use(*model, true));
    ftrl::StringSink copy;
    FTRL_RETURN_IF_ERROR(call.attached().scorer->Export({}, copy).status());
    ftrl::StringSource source(copy.bytes);
    FTRL_ASSIGN_OR_RETURN(ftrl::Scorer scorer, ftrl::Scorer::Read(source, 1));
    context->attached.named_scorers.insert_or_assign(name, std::move(scorer));
    return absl::OkStatus();
  });
}

ftrl_status ftrl_inspect(ftrl_context* context, const ftrl_model* model,
                         const ftrl_rows* rows, const char* const* options) {
  return ftrl::Guarded(context, {model}, [&] {
    std::vector<std::string> words = {"inspect", "(model)"};
    if (rows != nullptr) words.emplace_back("--data=(rows)");
    return ftrl::Describe({*context, words}, *model, rows, options);
  });
}

ftrl_status ftrl_export(ftrl_context* context, const ftrl_model* model,
                        const char* path, const char* const* options) {
  return ftrl::Guarded(context, {model, path}, [&] {
    return ftrl::Describe(
        {*context, {"export", "(model)", std::string("--output=") + path}},
        *model, nullptr, options);
  });
}

ftrl_status ftrl_pack(ftrl_context* context, const ftrl_rows* rows,
                      const char* path, const char* const* options) {
  return ftrl::Guarded(context, {rows, path}, [&] {
    ftrl::Call call(*context,
                    {"pack", "(rows)", std::string("--output=") + path});
    FTRL_RETURN_IF_ERROR(call.Parse(options, rows));
    return call.Run();
  });
}

int ftrl_main(ftrl_context* context, const char* const* arguments) {
  int status = 1;
  ftrl::Guarded(context, {}, [&] {
    status =
        ftrl::RunProgram(ftrl::Words(arguments), {.stop = context->stop,
                                                  .attached = context->attached,
                                                  .reload = &context->reload});
    if (status == ftrl::kStoppedStatus) context->stop = false;
    return absl::OkStatus();
  });
  return status;
}
