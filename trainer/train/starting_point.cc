#include "trainer/train/starting_point.h"

#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "google/protobuf/util/message_differencer.h"
#include "io/base/hash_tables.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/schema/roles.h"
#include "model/files/model_file.h"
#include "model/rules/rule_table.h"
#include "model/rules/settings.h"
#include "trainer/defaults/head.h"
#include "trainer/defaults/train_config.h"
#include "trainer/stream/stream_place.h"

namespace ftrl {
namespace {

using google::protobuf::util::MessageDifferencer;

constexpr absl::string_view kResumeRemedy =
    ". Resume with the original options, or delete the checkpoint to start "
    "afresh";

absl::StatusOr<StartingPoint> StartAfresh(const TrainRequest& request,
                                          const Environment& environment) {
  FTRL_ASSIGN_OR_RETURN(
      Model model,
      Model::Create(request.settings(), TableShare::Of(environment.team)));
  return StartingPoint{StartingPoint::Kind::kFresh,
                       std::make_shared<Model>(std::move(model)),
                       {}};
}

absl::StatusOr<StartingPoint> Resume(const TrainRequest& request,
                                     const std::vector<InputPath>& inputs,
                                     const Checkpointer& checkpointer,
                                     int threads,
                                     const Environment& environment) {
  const std::string path = Printable(request.checkpoint().path());
  const std::string refusal = "cannot resume from " + path;
  std::optional<uint64_t> init;
  if (request.has_init()) {
    // This model is freed before the checkpoint is loaded, to save memory.
    FTRL_ASSIGN_OR_RETURN(const ModelFile file,
                          LoadModel(request.init(), threads, environment.team));
    init = file.footer.fingerprint();
  }
  FTRL_ASSIGN_OR_RETURN(Checkpoint checkpoint, checkpointer.Load());
  const RunState& state = checkpoint.state;
  if (state.has_follow())
    return UsageError(refusal,
                      ": its run was started with --follow. Give --follow "
                      "again, or use another --checkpoint");
  if (init &&
      (!state.has_init_fingerprint() || *init != state.init_fingerprint())) {
    return DataError(refusal, ": its run did not start from --init ",
                     Printable(request.init()),
                     ". Delete the checkpoint to start afresh");
  }
  const LearningSettings& stored = checkpoint.model.settings;
  const std::vector<std::string> changes =
      SettingChanges(stored, SettingsToContinue(stored, request.settings()));
  if (!changes.empty()) {
    return UsageError(refusal, ": these options would change ",
                      ShortList(changes), kResumeRemedy);
  }
  for (const auto& [flag, saved, given] :
       {std::tuple{"--predictions", state.has_predictions(),
                   request.has_predictions()},
        {"--validation", state.has_validation(), request.has_validation()}}) {
    if (saved != given)
      return UsageError(refusal, ": its run was started ",
                        saved ? "with " : "without ", flag, kResumeRemedy);
  }
  if (request.input().has_presampled_negatives() &&
      request.input().presampled_negatives() != state.presampled_negatives()) {
    return UsageError(refusal, ": its run had --presampled-negatives ",
                      state.presampled_negatives(), kResumeRemedy);
  }
  for (const auto& [flag, saved, given] :
       {std::tuple{"--since", state.since(), request.input().since()},
        {"--until", state.until(), request.input().until()}}) {
    if (saved != given)
      return UsageError(refusal, ": its run had ", saved.empty() ? "no " : "",
                        flag, saved.empty() ? "" : " " + Quoted(saved),
                        kResumeRemedy);
  }
  const InputOptions::Order order = request.input().order();
  if (order != InputOptions::AUTO &&
      state.shuffled() != (order == InputOptions::SHUFFLED))
    return UsageError(refusal, ": its run had --order ",
                      state.shuffled() ? "shuffled" : "given", kResumeRemedy);
  if (order != InputOptions::AUTO) checkpoint.state.clear_order();
  if (!request.recenter())
    checkpoint.state.mutable_tail()->set_recenters(false);
  if (const absl::Status same =
          CheckInputs(inputs, checkpoint.model.schema, state);
      !same.ok()) {
    return DataError(refusal, ": ", same.message(),
                     ". Delete the checkpoint to start afresh");
  }
  // The rows that it learned are sound, but its defaults came from later ones
  // too.
  if (checkpoint.met_damage && !state.has_init_fingerprint() &&
      checkpoint.model.rows_learned < kHeadRows) {
    environment.observer.Note(
        absl::StrCat("starting afresh, because the defaults in ", path,
                     " may have been chosen from damaged rows"));
    return StartAfresh(request, environment);
  }
  environment.observer.Note(
      absl::StrCat("resuming from ", path, " after ",
                   Counted(checkpoint.model.rows_learned, "row")));
  return StartingPoint{StartingPoint::Kind::kResumed,
                       std::make_shared<Model>(std::move(checkpoint.model)),
                       std::move(checkpoint.state)};
}

absl::StatusOr<StartingPoint> ContinueFromFile(const TrainRequest& request,
                                               int threads,
                                               const Environment& environment) {
  FTRL_ASSIGN_OR_RETURN(ModelFile file,
                        LoadModel(request.init(), threads, environment.team));
  Model& model = file.model;
  const LearningSettings before = model.settings;
  if (TableShare::Of(environment.team).count > 1 &&
      request.settings().has_bits() &&
      request.settings().bits() > before.bits())
    return UsageError(
        "ftrl-mpi cannot raise the --bits of an existing model. Raise it in a "
        "run of ftrl first");
  FTRL_RETURN_IF_ERROR(ChangeSettings(request.settings(), model));
  environment.observer.Note(
      absl::StrCat("continuing from ", Printable(request.init()),
                   ", which has learned ", Counted(model.rows_learned, "row")));
  for (const std::string& change : SettingChanges(before, model.settings)) {
    environment.observer.Note("changing " + change);
  }

  if (model.settings.bits() > before.bits() ||
      (before.has_factors() &&
       model.settings.factor_bits() > before.factor_bits())) {
    environment.observer.Note(
        "enlarging the table copies each weight to every slot that its "
        "features may now hash to, so the table stays as full as before until "
        "--half-life clears the copies that no row uses");
  }
  if (model.settings.passes() > 1 && !request.settings().has_passes()) {
    environment.observer.Note(absl::StrCat(
        "making ", model.settings.passes(),
        " passes, as the --init model did. Give --passes to change that"));
  }
  RunState state = FirstState(request, StartingPoint::Kind::kInit);
  state.set_init_fingerprint(file.footer.fingerprint());
  return StartingPoint{StartingPoint::Kind::kInit,
                       std::make_shared<Model>(std::move(model)), state};
}

// Describes the differences between two schemas, in terms of flags and columns.
std::vector<std::string> SchemaChanges(const Schema& from, const Schema& to) {
  std::vector<std::string> changes;
  const google::protobuf::Descriptor& dialect = *Dialect::descriptor();
  MessageDifferencer differencer;
  differencer.set_message_field_comparison(MessageDifferencer::EQUIVALENT);
  for (int i = 0; i < dialect.field_count(); ++i) {
    const google::protobuf::FieldDescriptor* field = dialect.field(i);
    if (differencer.CompareWithFields(from.dialect(), to.dialect(), {field},
                                      {field})) {
      continue;
    }
    const bool negated =
        field->type() == field->TYPE_BOOL && field->default_value_bool();
    changes.push_back(
        absl::StrCat(negated ? "--no-" : "--", AsFlagWord(field->name())));
  }
  HashMap<absl::string_view, const Column*> before;
  for (const Column& old : from.columns()) before[old.name()] = &old;
  for (const Column& column : to.columns()) {
    const auto old = before.find(column.name());
    if (old != before.end() && old->second->role() == column.role() &&
        old->second->lenient() == column.lenient())
      continue;
    changes.push_back(absl::StrCat("the column ", Quoted(column.name()), " to ",
                                   RoleName(column.role())));
  }
  const auto differs = [&](const char* name) {
    const auto* field = Schema::descriptor()->FindFieldByName(name);
    return !differencer.CompareWithFields(from, to, {field}, {field});
  };
  if (differs("ignored_fields")) changes.emplace_back("--ignore");
  if (differs("role_globs")) changes.emplace_back("the roles of keys");
  // Even giving the default mark is a change, as it decides what `12.000`
  // means.
  if (changes.empty() &&
      from.dialect().has_decimal() != to.dialect().has_decimal())
    changes.emplace_back("--decimal");
  if (differs("crosses")) changes.emplace_back("--cross");
  if (differs("history")) changes.emplace_back("--history");
  if (changes.empty() && differs("columns")) changes.emplace_back("--columns");
  return changes;
}

}  // namespace

RunState FirstState(const TrainRequest& request, StartingPoint::Kind kind) {
  const InputOptions& input = request.input();
  RunState state;
  if (input.presampled_negatives() != 1)
    state.set_presampled_negatives(input.presampled_negatives());
  if (input.has_since()) state.set_since(input.since());
  if (input.has_until()) state.set_until(input.until());
  state.mutable_tail()->set_recenters(request.recenter());
  if (input.order() == InputOptions::SHUFFLED) state.set_shuffled(true);
  if (kind == StartingPoint::Kind::kFresh &&
      MayChooseOrder({input, request.settings()}))
    state.mutable_order();
  return state;
}

absl::StatusOr<StartingPoint> FindStartingPoint(
    const TrainRequest& request, const std::vector<InputPath>& inputs,
    const Checkpointer* checkpointer, const Environment& environment) {
  FTRL_ASSIGN_OR_RETURN(const int threads, ThreadCount(request.run()));
  if (checkpointer != nullptr && checkpointer->exists()) {
    return Resume(request, inputs, *checkpointer, threads, environment);
  }
  if (request.has_init())
    return ContinueFromFile(request, threads, environment);
  return StartAfresh(request, environment);
}

absl::StatusOr<StartingPoint> ContinueInPlace(const TrainRequest& request,
                                              const ModelInMemory& update) {
  if (request.has_init() || request.checkpoint().has_path())
    return UsageError(
        "--init and --checkpoint cannot be used when updating a model in "
        "memory");
  if (RewritesSlots(request.settings(), *update.model))
    FTRL_RETURN_IF_ERROR(update.rollback.SaveAll());
  FTRL_RETURN_IF_ERROR(ChangeSettings(request.settings(), *update.model));
  return StartingPoint{StartingPoint::Kind::kInit, update.model,
                       FirstState(request, StartingPoint::Kind::kInit)};
}

absl::Status AdoptSchema(const SharedSchema& shared, StartingPoint& start,
                         Observer& observer) {
  const Schema& schema = *shared;
  if (FindRole(schema, Column::IMPRESSIONS) != nullptr)
    FTRL_RETURN_IF_ERROR(CheckFitsAggregatedRows(start.model->settings));
  if (start.model->settings.has_half_life_seconds() &&
      FindRole(schema, Column::TIME) == nullptr)
    return UsageError(
        "a --half-life that is a duration needs the time of each row. Name the "
        "time column with --time, or give the half-life as a number of rows");
  if (shared.Equals(start.model->schema)) return absl::OkStatus();
  if (start.kind != StartingPoint::Kind::kFresh) {
    const std::vector<std::string> changes =
        SchemaChanges(start.model->schema, schema);
    if (changes.empty()) return absl::OkStatus();
    if (start.kind == StartingPoint::Kind::kResumed) {
      return UsageError("cannot resume: these options would change ",
                        ShortList(changes), kResumeRemedy);
    }
    observer.Note("changing " + ShortList(changes));
  }
  start.model->schema = schema;
  return absl::OkStatus();
}

bool IsNewModel(const StartingPoint& start) {
  return start.kind == StartingPoint::Kind::kFresh ||
         (start.kind == StartingPoint::Kind::kResumed &&
          !start.state.has_init_fingerprint());
}

}  // namespace ftrl
