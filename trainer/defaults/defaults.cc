#include "trainer/defaults/defaults.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "absl/strings/str_replace.h"
#include "io/base/globs.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/rows/numbers.h"
#include "io/schema/history_spec.h"
#include "io/schema/open_schema.h"
#include "io/schema/role_flags.h"
#include "io/schema/roles.h"
#include "io/schema/sniffer.h"
#include "trainer/defaults/inferred_roles.h"
#include "trainer/defaults/leak_handling.h"
#include "trainer/defaults/partition_columns.h"
#include "trainer/defaults/rates.h"
#include "trainer/profile/dates.h"
#include "trainer/profile/input_counts.h"
#include "trainer/profile/leaks.h"
#include "trainer/profile/lists.h"
#include "trainer/profile/traits.h"

namespace ftrl {
namespace {

using Purpose = DefaultsRequest::Purpose;

// VW text reads `price:1,5` as a category.
bool HasMisspeltNumber(absl::string_view name) {
  const size_t colon = name.find(':');
  return colon != absl::string_view::npos &&
         ParseNumber(absl::StrReplaceAll(
             name.substr(colon + 1),
             {{",", ""}, {"%", ""}, {"$", ""}, {"\u2212", "-"}}));
}

// Makes the choices for one request. Call Run once.
class Chooser {
 public:
  Chooser(const DefaultsRequest& request, const std::vector<InputPath>& inputs,
          int threads, const Environment& environment)
      : request_(request),
        given_(request.given.input),
        inputs_(inputs),
        threads_(threads),
        environment_(environment),
        has_pipe_(!CheckRereadable(inputs, "").ok()),
        may_wait_(!(has_pipe_ && request.is_live)),
        infers_(given_.infer() && may_wait_),
        chooses_order_(MayChooseOrder(request.given)) {}

  absl::StatusOr<Defaults> Run();

 private:
  StreamOptions OptionsFor(const InputOptions& input) const {
    return {{.options = input,
             .labels = request_.purpose == Purpose::kPack ? Labels::kOptional
                                                          : Labels::kRequired,
             .is_live = request_.is_live},
            request_.run};
  }
  InputOptions Applied() const {
    return defaults_.AppliedTo(request_.given).input;
  }
  // Returns the flags for a read of every column, whatever the roles will be.
  InputOptions BeforeRoles() const;

  // Finds the schema under the user's flags. Returns false if there is none.
  bool Peek();
  void ImplySpelling();

  absl::Status ChooseRoles();
  void NoteUnclearDates(const Profile& head) const;
  // Returns those of `columns` that are features, and that no flag of the
  // user's names.
  Names UnnamedColumns(const Names& columns) const;
  void NameSuspects(const Head& head);
  absl::Status HandleLeaks(Head& head);
  absl::Status ChooseOrder(const Head& head);
  absl::Status CheckSpellingOfValues();

  const DefaultsRequest& request_;
  const InputOptions& given_;
  const std::vector<InputPath>& inputs_;
  const int threads_;
  const Environment& environment_;
  const bool has_pipe_;
  const bool may_wait_;
  const bool infers_;
  const bool chooses_order_;

  Schema schema_;
  bool is_packed_ = false;
  Names leaks_;
  Names calendar_columns_;
  Names tested_;  // The columns whose features have been tested for leaks.
  Defaults defaults_;
};

InputOptions Chooser::BeforeRoles() const {
  InputOptions input = Applied();
  // These may name a time that is yet to be inferred, or its parts.
  input.clear_cross();
  if (!input.history().empty()) {
    input.clear_history();
    EraseItemsIf(*input.mutable_ignore(), [](const std::string& name) {
      return IsGlob(name) || EndsAsHistoryField(name);
    });
  }
  if (!input.has_time()) {
    input.clear_since();
    input.clear_until();
    for (auto* names : {input.mutable_ignore(), input.mutable_category()}) {
      EraseItemsIf(*names, [](const std::string& name) {
        return name.ends_with(".hour") || name.ends_with(".weekday") ||
               name.ends_with(".*");
      });
    }
  }
  return input;
}

bool Chooser::Peek() {
  Observer silent;
  // The second try is for flags that only look as if they named parts of a
  // time.
  for (const InputOptions& input : {BeforeRoles(), given_}) {
    const auto reader =
        BlockReader::Open(inputs_, OptionsFor(input).input,
                          {.is_preview = true}, silent, environment_.stop);
    if (!reader.ok()) continue;
    schema_ = (*reader)->schema();
    is_packed_ = (*reader)->packed();
    const PackedHeader& pack = (*reader)->first_pack();
    if (pack.is_dated()) defaults_.dated_columns = {""};
    std::ranges::copy(pack.stated_columns(),
                      std::back_inserter(defaults_.stated_columns));
    return schema_.dialect().has_format();
  }
  return false;
}

void Chooser::ImplySpelling() {
  Dialect& dialect = *defaults_.implied.mutable_dialect();
  for (const absl::string_view word : kNullWords)
    dialect.add_missing(std::string(word));
  if (NamesColumns(schema_.dialect().format()))
    dialect.set_key_value_lists(true);
}

Names Chooser::UnnamedColumns(const Names& columns) const {
  const InputOptions applied = Applied();
  const RoleFlags flags(applied);
  const RoleFlags own_flags(given_);
  const LateRoles roles = RolesOfAll(schema_);
  Names names;
  for (const std::string& name : columns) {
    Column column;
    column.set_name(ColumnName(name));
    const RoleFlag* const flag = flags.On(column).value_or(nullptr);
    const bool is_time_part =
        applied.has_time() &&
        name.starts_with(ColumnName(applied.time()) + ".");
    if (!name.empty() && !IsGlob(name) &&
        own_flags.On(column).value_or(nullptr) == nullptr && !is_time_part &&
        (flag == nullptr || flag->role != Column::IGNORED) &&
        roles.Of(name) != Column::IGNORED)
      names.push_back(name);
  }
  return names;
}

void Chooser::NameSuspects(const Head& head) {
  constexpr uint64_t kMinRuns = 20;
  const Profile& profile = head.profile;
  const Names columns = profile.Names();
  const Names unnamed = UnnamedColumns(columns);
  const std::set<std::string> open(unnamed.begin(), unnamed.end());
  // A sole namespace holds the whole row, and so must predict the label.
  const bool is_sole_field =
      !IsTable(schema_.dialect().format()) && columns.size() == 1;
  Names exempt = defaults_.stated_columns;
  std::ranges::copy_if(columns, std::back_inserter(exempt),
                       [&](const std::string& name) {
                         return is_sole_field || !open.contains(name);
                       });
  for (const Column& column : head.schema.columns()) {
    if (IsSingular(column.role())) exempt.push_back(column.name());
  }
  const bool is_aggregated = profile.aggregated_rows > 0;
  defaults_.suspects = {exempt, !CanShowLeaks(profile) && !is_aggregated};
  if (is_aggregated) return;
  for (const auto& [name, column] : profile.columns) {
    if (CanShowLeaks(profile) && column.runs >= kMinRuns)
      exempt.push_back(name);
  }
  defaults_.late_suspects = {std::move(exempt)};
}

void Chooser::NoteUnclearDates(const Profile& head) const {
  for (const std::string& name : calendar_columns_) {
    const std::vector<std::string>& texts = head.Of(name).texts;
    if (OrderOfDates(texts) == DateOrder::kUnknown &&
        TrendOfDates(texts) != Trend::kNone)
      environment_.observer.Note(absl::StrCat(
          "the column ", Quoted(name),
          " is read as a category, because dates such as ", Quoted(texts[0]),
          " do not show whether the day or the month comes first. To learn "
          "from its hour and weekday, give --time-format day-first or "
          "month-first"));
  }
}

absl::Status Chooser::ChooseRoles() {
  // An ignored column may be a date, which shows that the order matters.
  InputOptions every_column = BeforeRoles();
  every_column.mutable_category()->MergeFrom(every_column.ignore());
  every_column.clear_ignore();
  if (const Column* const label = FindRole(schema_, Column::LABEL);
      label != nullptr && !given_.has_clicks())
    every_column.set_label(label->name());
  FTRL_ASSIGN_OR_RETURN(Head head, ReadHead(inputs_, OptionsFor(every_column),
                                            true, environment_.stop));
  if (head.has_failed && !Applied().ignore().empty()) {
    FTRL_ASSIGN_OR_RETURN(head, ReadHead(inputs_, OptionsFor(BeforeRoles()),
                                         true, environment_.stop));
  }
  const Profile& profile = head.profile;
  if (infers_) {
    const LateRoles roles = RolesOfAll(head.schema);
    tested_ = UnnamedColumns(profile.Names());
    leaks_ = FindLeaks(profile, tested_, threads_);
    Names open = tested_;
    const Names keys = ColumnsInHistoryFlags(given_);
    std::erase_if(open, [&](const std::string& name) {
      return roles.Of(name) == Column::NUMERIC ||
             std::ranges::count(keys, name) > 0;
    });
    const bool is_text_table =
        !inputs_[0].source && !NamesColumns(schema_.dialect().format());
    InputOptions& chosen = defaults_.chosen.input;
    chosen.MergeFrom(InferRoles(profile, open, given_, is_text_table));
    std::ranges::copy_if(open, std::back_inserter(calendar_columns_),
                         [&](const std::string& name) {
                           return AreCalendarDates(profile.Of(name).texts);
                         });

    if (!chosen.has_time() && !given_.has_time()) NoteUnclearDates(profile);
    const std::set<std::string> lists(chosen.multi().begin(),
                                      chosen.multi().end());
    std::erase_if(
        tested_, [&](const std::string& name) { return lists.contains(name); });
    const Dialect& stated = given_.dialect();
    for (const auto& [name, column] : profile.columns) {
      if ((lists.contains(name) || roles.Of(name) == Column::MULTI) &&
          !stated.has_multi_separator() &&
          std::ranges::none_of(
              stated.separators(), [&](const std::string& entry) {
                return ColumnName(entry.substr(0, entry.rfind('='))) == name;
              }))
        defaults_.implied.mutable_dialect()->add_separators(
            absl::StrCat(name, "=", SeparatorsOf(column)));
    }
  }
  for (const auto& [name, column] : profile.columns) {
    if (column.cells == column.filled() &&
        TrendOfDates(column.texts) != Trend::kNone &&
        name != defaults_.chosen.input.time())
      defaults_.dated_columns.push_back(name);
  }
  return absl::OkStatus();
}

absl::Status Chooser::HandleLeaks(Head& head) {
  NameSuspects(head);
  const std::set<std::string> tested(tested_.begin(), tested_.end());
  Names untested = defaults_.suspects.Among(head.profile.Names());
  std::erase_if(untested,
                [&](const std::string& name) { return tested.contains(name); });
  for (const std::string& name : FindLeaks(head.profile, untested, threads_)) {
    if (std::ranges::count(leaks_, name) == 0) leaks_.push_back(name);
  }
  if (leaks_.empty() || request_.purpose != Purpose::kSearch)
    return StopForLeaks(leaks_);
  LeaveOutLeaks(leaks_, defaults_.chosen.input, environment_.observer);
  FTRL_ASSIGN_OR_RETURN(
      head, ReadHead(inputs_, OptionsFor(Applied()), false, environment_.stop));
  return absl::OkStatus();
}

absl::Status Chooser::ChooseOrder(const Head& head) {
  if (!may_wait_ || !AreHeavy(head.weights)) return absl::OkStatus();
  // A log that is longer than its head keeps the order of its times.
  const bool is_timed = FindRole(head.schema, Column::TIME) != nullptr;
  RowWeights weights;
  std::vector<int64_t> times;
  StreamOptions options = OptionsFor(Applied());
  options.worker.parse.times = is_timed;
  const auto take = [&](const RowStream& /*stream*/, const Batch& batch,
                        RowRange range) {
    for (size_t r = range.begin; r < range.end; ++r) {
      weights.Add(batch.rows.rows[r]);
      if (batch.rows.time(r).known()) times.push_back(batch.rows.time(r).code);
    }
    return weights.rows <= kMaxRowsForRounds;
  };
  const absl::StatusOr<bool> is_small =
      PreviewRows(inputs_, std::move(options), environment_.stop, take);
  if (absl::IsCancelled(is_small.status())) return is_small.status();
  defaults_.needs_rounds = is_small.value_or(false) && RoundsFor(weights) > 1 &&
                           !(chooses_order_ && weights.rows > kHeadRows &&
                             TrendOf(times) == Trend::kRising);
  if (defaults_.needs_rounds && chooses_order_)
    defaults_.chosen.input.set_order(InputOptions::SHUFFLED);
  return absl::OkStatus();
}

absl::Status Chooser::CheckSpellingOfValues() {
  constexpr uint64_t kRows = 256;
  // Fewer values than this lose nothing as categories.
  constexpr size_t kMinDistinct = 20;
  FTRL_ASSIGN_OR_RETURN(
      const Head head,
      ReadHead(inputs_, OptionsFor(given_), true, environment_.stop, kRows));
  for (const auto& [name, column] : head.profile.columns) {
    std::set<std::string> misspelt;
    std::ranges::copy_if(column.texts, std::inserter(misspelt, misspelt.end()),
                         HasMisspeltNumber);
    if (misspelt.size() >= kMinDistinct)
      return StopError("values such as ", Quoted(*misspelt.begin()), " in ",
                       name.empty() ? "the default namespace" : Quoted(name),
                       " look like numbers, but VW text reads each as a "
                       "category. Write plain numbers with a decimal point, or "
                       "give --no-infer if they are categories");
  }
  return absl::OkStatus();
}

absl::StatusOr<Defaults> Chooser::Run() {
  const LearningSettings& settings = request_.given.settings;
  const bool packs = request_.purpose == Purpose::kPack;
  for (const RoleFlag& flag : RoleFlagsOf(given_)) {
    if (IsFeature(flag.role)) defaults_.stated_columns.push_back(flag.pattern);
  }
  const bool reads_cells = infers_ || (chooses_order_ && may_wait_);
  if ((has_pipe_ && !reads_cells && (HasRates(settings) || packs)) || !Peek())
    return defaults_;

  const Format format = schema_.dialect().format();
  if (IsTable(format) && !is_packed_ && reads_cells) {
    if (infers_) {
      ImplySpelling();
      ChoosePartitions(request_.files, inputs_, schema_,
                       defaults_.chosen.input);
    }
    // Criteo's format gives every column its role.
    if (!HasFixedColumns(format)) FTRL_RETURN_IF_ERROR(ChooseRoles());
  } else if (format == FORMAT_VW && !is_packed_ && infers_) {
    FTRL_RETURN_IF_ERROR(CheckSpellingOfValues());
  }
  if (packs && !infers_) return defaults_;
  FTRL_ASSIGN_OR_RETURN(Head head,
                        ReadHead(inputs_, OptionsFor(Applied()), false,
                                 environment_.stop, may_wait_ ? kHeadRows : 1));
  if (infers_) FTRL_RETURN_IF_ERROR(HandleLeaks(head));
  if (packs) return defaults_;

  defaults_.chosen.settings = ChooseRates(head, request_.given);
  if (infers_) defaults_.reference_features = ReferenceFeaturesOf(head);
  if (defaults_.chosen.settings.has_alpha())
    FTRL_RETURN_IF_ERROR(CheckMagnitudes(head));
  if (infers_ && settings.factor_fields().empty())
    defaults_.factor_fields = FieldsFitForFactors(head);
  if (settings.factors() > 0)
    defaults_.chosen.settings.mutable_factor_fields()->Assign(
        defaults_.factor_fields.begin(), defaults_.factor_fields.end());
  if (chooses_order_ || given_.order() == InputOptions::SHUFFLED)
    FTRL_RETURN_IF_ERROR(ChooseOrder(head));
  if (!may_wait_) return defaults_;
  CountColumns(head.profile, threads_, defaults_.counts.emplace());
  // New dates must fit, even if the rows were shuffled.
  for (ColumnCounts& column : *defaults_.counts->mutable_columns()) {
    if (std::ranges::count(calendar_columns_, column.name()) > 0)
      column.set_runs(true);
  }
  return defaults_;
}

}  // namespace

TrainConfig Defaults::AppliedTo(TrainConfig given) const {
  given.input.MergeFrom(chosen.input);
  given.input.MergeFrom(implied);
  given.settings.MergeFrom(chosen.settings);
  return given;
}

absl::StatusOr<Defaults> ChooseDefaults(const DefaultsRequest& request,
                                        const std::vector<InputPath>& inputs,
                                        const Environment& environment) {
  FTRL_ASSIGN_OR_RETURN(const int threads, ThreadCount(request.run));
  return Chooser(request, inputs, threads, environment).Run();
}

void NoteChoices(const TrainConfig& chosen, Observer& observer) {
  constexpr size_t kMaxBytes = 4000;
  const std::vector<std::string> arguments = ArgumentsOf(chosen);
  if (!arguments.empty())
    observer.Note("options chosen from the first rows: " +
                  Shortened(ShellWords(arguments), kMaxBytes));
}

}  // namespace ftrl
