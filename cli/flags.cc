#include "cli/flags.h"

#include <CLI/CLI.hpp>
#include <map>
#include <utility>

#include "cli/command_flags.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "model/learning/kernels.h"

namespace ftrl {
namespace {

void DeclareFiles(CommandFlags& flags, auto* request) {
  if (!flags.takes_operands()) return;
  flags
      .Files("FILE", request->mutable_files(),
             "Files, folders, pipes or -; plain, compressed or packed")
      ->required();
}

void DeclareModel(CommandFlags& flags, auto* request) {
  if (!flags.takes_operands()) return;
  flags
      .Value("MODEL", "", request, "model",
             "A model, a checkpoint or an export")
      ->required();
}

void DeclareInput(CommandFlags& flags, auto* request) {
  flags.Threads(request->mutable_run());
  flags.Input(request->mutable_input(), request->mutable_run());
}

void DeclareForce(CommandFlags& flags, auto* request) {
  flags.Switch("--force", request->mutable_run(), "force",
               "Let an output replace a file of another kind, or have a name "
               "that suggests another format");
}

void DeclarePresampling(CommandFlags& flags, InputOptions* input) {
  flags.Value("--presampled-negatives", "R", input, "presampled_negatives",
              "The files kept only this share of negatives");
}

void DeclareMeasuring(CommandFlags& flags, auto* request) {
  flags.Value("--report", "FILE", request, "report", "An HTML page of charts");
  DeclareForce(flags, request);
  DeclarePresampling(flags, request->mutable_input());
}

void DeclareSharedSettings(CommandFlags& flags, LearningSettings* settings) {
  flags.Value(
      "--algorithm", "NAME", settings, "algorithm",
      ChoicesOf(*LearningSettings::Algorithm_descriptor(), " (default)"));
  flags.Value("--rate", "NAME", settings, "rate",
              ChoicesOf(*LearningSettings::Rate_descriptor(), " (default)"));
  flags.Value("--initial-bias", "X", settings, "initial_bias",
              "The log-odds that a new model starts from; default: those of "
              "the first rows");
  flags.Value("--max-weight", "B", settings, "max_weight",
              "Keep every weight within -B and B");
  flags.Value("--bits", "N", settings, "bits",
              "2^N slots of 8 bytes; default 24");
  flags.Value("--factors", "K", settings, "factors",
              "Learn pairs of fields with K factors, a multiple of 8");
  flags.Value("--factor-bits", "N", settings, "factor_bits",
              "2^N vectors, of 68 bytes for each 16 factors; default 20");
  flags.Value("--factor-rate", "X", settings, "factor_rate",
              "Learning rate of the vectors; default 0.15");
  flags.Value("--factor-rank", "P", settings, "factor_rank",
              "Rank of the weights of pairs of fields; default 1");
  flags.Value("--factor-fields", "COLS", settings, "factor_fields",
              "Those that take part; default: all but numeric columns");
  flags.Value("--passes", "N", settings, "passes", "Default 1");
  flags.Value("--delay", "D", settings, "delay",
              "Let updates land up to D rows late, so several threads learn");
  flags.Value("--sample-negatives", "R", settings, "sample_negatives",
              "Learn this share of negatives; predictions stay true");
  flags.Value("--seed", "N", settings, "seed",
              "For shuffling, sampling and stochastic rounding; default 0");
}

void DeclareInit(CommandFlags& flags, auto* request) {
  flags.Value("--init", "MODEL", request, "init",
              "Go on from a model, with its settings");
  flags.Switch("--allow-overlap", request, "allow_overlap",
               "Allow rows from a period that the --init model was trained on, "
               "and files that are given twice");
}

void DeclareFeatures(CommandFlags& flags, InputOptions* input) {
  flags.Value("--cross", "A:B", input, "cross",
              "Products of fields; repeatable; globs; none drops a model's");
  flags.Value("--add-columns", "COLS", input, "add_columns",
              "New columns to use, with --init");
  flags.Group("History (features from what each value did in earlier rows)");
  flags.Value("--history", "COLS", input, "history",
              "Keys, such as article or user:article, whose age, views and "
              "click rate become features; needs a time; repeatable");
  flags.Value("--history-step", "TIME", input, "history_step",
              "How often the served model is replaced, such as 1h; default 5m. "
              "With it, tune --auto chooses the keys");
  flags.Value("--history-bits", "N", input, "history_bits",
              "Remember up to 2^N values, in 48 bytes each; default 21");
}

void DeclareDrift(CommandFlags& flags, auto* request) {
  flags.Switch("--allow-drift", request->mutable_run(), "allow_drift",
               "Accept rows that no longer fit the model, such as those with "
               "an emptied column");
}

void DeclareInference(CommandFlags& flags, InputOptions* input) {
  flags.Group("Defaults (chosen from the first 16,384 rows of a new model)");
  flags.Switch("--no-infer", input, "infer",
               "Read every column that no flag names as a category, and do not "
               "stop for columns that give away the label");
  flags.Value("--order", "NAME", input, "order",
              "given, shuffled, or auto (the default), which shuffles rows "
              "that training finds to be grouped");
}

void DeclareDefaults(CommandFlags& flags, auto* request) {
  DeclareInference(flags, request->mutable_input());
  flags.Switch("--no-recenter", request, "recenter",
               "Do not shift the finished model to match its last predictions");
  flags.Switch("--allow-worse", request, "allow_worse",
               "Save a new model even if it is worse than a constant");
  DeclareDrift(flags, request);
}

void DeclareGroups(CommandFlags& flags, auto* request, const char* help) {
  flags.Value("--group", "COL", request, "group", help);
  flags.Value("--at", "K", request, "at",
              "How many of a group's highest rows nDCG looks at; default 10");
}

void DeclareMetric(CommandFlags& flags, auto* request, const char* use) {
  flags.Value("--metric", "NAME", request, "metric",
              use + ChoicesOf(*Metric::Name_descriptor(), " (default)"));
}

void DeclareFollowing(CommandFlags& flags, FollowOptions* following) {
  flags.Group("Following a log");
  flags.Switch("--follow", following, "follow",
               "Learn each file of the folder once, as it appears, until "
               "stopped; or a pipe that does not replay");
  flags.Switch("--exit-when-idle", following, "exit_when_idle",
               "Stop once no file is waiting, and keep the checkpoint");
  flags.Value("--publish", "FILE", following, "publish",
              "Keep this export up to date, while the latest rows pass a gate");
  flags.Value("--publish-seconds", "S", following, "publish_seconds",
              "Replace it at most every S seconds; default 60");
  flags.Value("--calibration-range", "LO,HI", following, "calibration_range",
              "Hold it back if the latest calibration lies outside this range");
}

void DeclareTrain(CommandFlags flags, TrainRequest* request) {
  DeclareFiles(flags, request);
  flags.Value("-o,--output", "MODEL", request, "output",
              "Where to save the model");
  flags.Value("--predictions", "FILE", request, "predictions",
              "Each row's prediction, made before it is learned");
  DeclareInit(flags, request);
  flags.Value("--validation", "FILE", request, "validation",
              "Scored after each pass; the best pass is kept");
  DeclareMeasuring(flags, request);
  flags.Threads(request->mutable_run());
  flags.Value("--learner-threads", "N", request->mutable_run(),
              "learner_threads",
              "Of those, how many learn; by default the run decides");
  InputOptions* input = request->mutable_input();
  flags.Input(input, request->mutable_run());
  DeclareFeatures(flags, input);
  DeclareDefaults(flags, request);
  LearningSettings* settings = request->mutable_settings();
  flags.Group("Learning (stored in the model)");
  flags.Value("--alpha", "X", settings, "alpha",
              "Learning rate; default: 3 over the width of a row");
  flags.Value("--beta", "X", settings, "beta",
              "Damps the first steps; default 0.1");
  flags.Value("--l1", "X", settings, "l1",
              "Makes weights sparse; default 1, or less for small values");
  flags.Value("--l2", "X", settings, "l2",
              "Shrinks weights; default 1, or less for small values");
  flags.HalfLife("ROWS", settings, settings,
                 "Forget half in this many rows, or in a time such as 7d; "
                 "default 0, which is never");
  DeclareSharedSettings(flags, settings);
  CheckpointOptions* checkpoint = request->mutable_checkpoint();
  flags.Group("Checkpoints");
  flags.Value("--checkpoint", "PATH", checkpoint, "path",
              "Saved as it runs, and on SIGINT or SIGTERM");
  flags.Value("--checkpoint-rows", "N", checkpoint, "rows",
              "Save every N rows");
  flags.Value("--checkpoint-seconds", "S", checkpoint, "seconds",
              "Save every S seconds; 300 if neither is given");
  flags.Switch("--resume", checkpoint, "resume",
               "Go on from PATH if it exists, and start afresh if not");
  DeclareFollowing(flags, request->mutable_following());
}

void DeclareTune(CommandFlags flags, TuneRequest* request) {
  DeclareFiles(flags, request);
  flags.Value("-o,--output", "MODEL", request, "output",
              "Where to save the best model");
  flags.Value("--max-nonzero", "N", request, "max_nonzero",
              "Save the best with at most N nonzero weights");
  flags.Switch("--auto", request, "automatic",
               "Also choose roles, crosses, factors and --bits, by the loss on "
               "later rows");
  DeclareMetric(flags, request, "What to choose by: ");
  DeclareGroups(flags, request, "The groups of that metric, such as requests");
  DeclareInit(flags, request);
  flags.Value("--write-config", "FILE", request, "write_config",
              "The chosen flags, for train --config");
  DeclareMeasuring(flags, request);
  DeclareInput(flags, request);
  DeclareFeatures(flags, request->mutable_input());
  DeclareDefaults(flags, request);
  flags.Group("The grid (with no list: --alpha 0.03,0.1,0.3,1,2 --l1 0,1,4)");
  flags.Value("--alpha", "X,Y", request, "alpha", "Learning rates");
  flags.Value("--beta", "X,Y", request, "beta", "Dampings of the first steps");
  flags.Value("--l1", "X,Y", request, "l1", "L1 penalties");
  flags.Value("--l2", "X,Y", request, "l2", "L2 penalties");
  flags.HalfLife("X,Y", request, request->mutable_settings(),
                 "In rows, where 0 is none, or one time such as 7d. With "
                 "--init and no list, it and --alpha "
                 "vary around the model's");
  flags.Group("Learning (the same for all candidates)");
  DeclareSharedSettings(flags, request->mutable_settings());
}

void DeclarePredict(CommandFlags flags, PredictRequest* request) {
  DeclareModel(flags, request);
  DeclareFiles(flags, request);
  flags.Value("-o,--output", "FILE", request, "output",
              "Default: standard output; compressed if it ends in .zst or .gz");
  DeclareForce(flags, request);
  flags.Value("--header", "ID,P", request, "header",
              "Write a header with these names");
  flags.Switch("--margin", request, "margin",
               "Print log-odds, not probabilities");
  flags.Switch("--uncertainty", request, "uncertainty",
               "Add how far learning the row could move its log-odds");
  flags.Switch("--explain", request, "explain",
               "Add the row's largest contributions");
  flags.Value("--top", "N", request, "top", "How many of those; default 5");
  flags.Value("--contributions", "NAMES", request, "contributions",
              "Add each such column's part of the log-odds, and then the rest");
  DeclareDrift(flags, request);
  DeclareInput(flags, request);
}

void DeclareEval(CommandFlags flags, EvalRequest* request) {
  DeclareModel(flags, request);
  DeclareFiles(flags, request);
  flags.Value("--by", "COL", request, "by",
              "Metrics for each value; repeatable");
  flags.Value("--top", "N", request, "top",
              "How many values to list; default 100");
  DeclareGroups(
      flags, request,
      "AUC, nDCG and reciprocal rank within each value, such as a request");
  DeclareDrift(flags, request);
  DeclareMeasuring(flags, request);
  DeclareInput(flags, request);
  flags.Group("Release gates (exit status 3 if one says no)");
  flags.Value("--baseline", "MODEL", request, "baseline",
              "Compare with this model on the same rows");
  flags.Switch("--fail-if-worse", request, "fail_if_worse",
               "If the whole 95% interval is worse than the baseline");
  flags.Value("--tolerance", "X", request, "tolerance",
              "By more than this; default 0");
  DeclareMetric(flags, request, "What to compare: ");
  flags.Value("--calibration-range", "LO,HI", request, "calibration_range",
              "If calibration lies outside it");
  flags.Switch("--allow-overlap", request, "allow_overlap",
               "Let them pass on rows that a model has learned");
}

void DeclareCheck(CommandFlags flags, CheckRequest* request) {
  DeclareModel(flags, request);
  DeclareFiles(flags, request);
  flags.Files("--reference", request->mutable_reference(),
              "Good days: a file for each, or a folder of them; default: the "
              "counts that the model stores");
  flags.Value("--report", "FILE", request, "report", "An HTML page");
  DeclareForce(flags, request);
  DeclareInput(flags, request);
}

void DeclareInspect(CommandFlags flags, InspectRequest* request) {
  DeclareModel(flags, request);
  flags.Files("--data", request->mutable_files(),
              "Rows from which to name the weights");
  flags.Value("--top", "N", request, "top",
              "How many weights and pairs to list; default 20");
  DeclareInput(flags, request);
}

void DeclareExport(CommandFlags flags, ExportRequest* request) {
  DeclareModel(flags, request);
  flags.Value("-o,--output", "FILE", request, "output", "The export")
      ->required(flags.takes_operands());
  DeclareForce(flags, request);
  flags.Switch("--half", request, "half", "Weights of 16 bits");
  flags.Switch("--text", request, "text", "A readable table");
  flags.Files("--calibrate", request->mutable_calibrate(),
              "Labelled rows on which to fit a map of the log-odds");
  DeclareDrift(flags, request);
  DeclarePresampling(flags, request->mutable_input());
  DeclareInput(flags, request);
}

void DeclarePack(CommandFlags flags, PackRequest* request) {
  DeclareFiles(flags, request);
  flags.Value("-o,--output", "FILE", request, "output", "The packed file")
      ->required(flags.takes_operands());
  DeclareForce(flags, request);
  flags.Switch("--names", request, "names", "Keep the names of features too");
  flags.Value("--group", "COL", request, "group",
              "Keep this column's text, for eval --group or --by");
  DeclareInput(flags, request);
  DeclareInference(flags, request->mutable_input());
  flags.Value("--seed", "N", request, "seed",
              "For --order shuffled; default 0");
}

void DeclareGenerate(CommandFlags flags, GenerateRequest* request) {
  flags.Value("--rows", "N", request, "rows", "How many rows")->required();
  flags
      .Value("-o,--output", "FILE", request, "output",
             "Compressed if it ends in .zst or .gz")
      ->required();
  flags.Value(
      "--format", "NAME", request, "format",
      "csv, tsv, criteo, libsvm, libffm or vw; default: by name, or criteo");
  flags.Value("--shape", "NAME", request, "shape",
              "criteo (the default), or ad-log: ids, text, a price and a list");
  flags.Value("--seed", "N", request, "seed",
              "Other rows from the same hidden model");
  DeclareForce(flags, request);
  flags.Threads(request->mutable_run());
}

void DeclareServe(CommandFlags flags, ServeRequest* request) {
  flags
      .Files("MODEL", request->mutable_models(),
             "Models or exports, each as PATH or NAME=PATH")
      ->required();
  flags.Value("--host", "H", request, "host", "Default 127.0.0.1");
  flags.Value("--port", "P", request, "port", "Default 8080; 0 takes any");
  flags.Value("--token-file", "FILE", request, "token_file",
              "Holds the bearer token that requests must have");
  flags.Switch("--no-token", request, "no_token",
               "Listen beyond loopback although anyone who can connect may use "
               "the models");
  flags.Threads(request->mutable_run());
  flags.Group("Limits");
  flags.Value("--max-body-bytes", "N", request, "max_body_bytes",
              "Default 16 MiB");
  flags.Value("--max-rows", "N", request, "max_rows",
              "In one request; default 100000");
  flags.Value("--max-connections", "N", request, "max_connections",
              "Default 10000");
  flags.Value("--idle-seconds", "S", request, "idle_seconds",
              "Between requests, or for one to arrive; default 60");
}

template <typename Kind, void (*kDeclare)(CommandFlags, Kind*)>
void DeclareIn(CommandFlags flags, Request& request) {
  kDeclare(flags, &request.emplace<Kind>());
}

struct CommandEntry {
  const char* name;
  const char* purpose;
  const char* examples;
  void (*declare)(CommandFlags, Request&);
};

constexpr CommandEntry kCommands[] = {
    {"train", "Learn a model from labelled rows",
     "  ftrl train clicks.csv.gz --bucket price --cross site:device -o "
     "model.ftrl\n"
     "  ftrl train logs/ -o model.ftrl --checkpoint run.ckpt --resume\n"
     "  ftrl train logs/ --follow --checkpoint live.ckpt --resume --publish "
     "serving.export",
     DeclareIn<TrainRequest, DeclareTrain>},
    {"tune", "Train many settings on one read, and keep the best",
     "  ftrl tune clicks.csv.gz --auto -o model.ftrl\n"
     "  ftrl tune clicks.csv.gz --alpha 0.03,0.1 --l1 0,1,4 -o model.ftrl",
     DeclareIn<TuneRequest, DeclareTune>},
    {"predict", "Print each row's probability",
     "  ftrl predict model.ftrl new.csv\n"
     "  ftrl predict model.ftrl new.csv --id id --header id,click -o out.csv",
     DeclareIn<PredictRequest, DeclarePredict>},
    {"eval", "Measure a model on labelled rows",
     "  ftrl eval model.ftrl test.csv.gz --by site --report test.html\n"
     "  ftrl eval new.ftrl today.csv --baseline old.ftrl --fail-if-worse",
     DeclareIn<EvalRequest, DeclareEval>},
    {"check", "Find the columns that have drifted from good days",
     "  ftrl check model.ftrl today.csv --reference last_week/",
     DeclareIn<CheckRequest, DeclareCheck>},
    {"inspect", "Show what a model holds",
     "  ftrl inspect model.ftrl\n"
     "  ftrl inspect model.ftrl --data clicks.csv.gz --top 50",
     DeclareIn<InspectRequest, DeclareInspect>},
    {"export", "Write a small model that can only score",
     "  ftrl export model.ftrl -o model.export\n"
     "  ftrl export model.ftrl --calibrate recent.csv -o model.export\n"
     "  ftrl export model.ftrl --text -o weights.tsv",
     DeclareIn<ExportRequest, DeclareExport>},
    {"serve", "Score rows over HTTP, and reload models as they change",
     "  ftrl serve model.ftrl\n"
     "  ftrl serve clicks=serving.export --host 0.0.0.0 --token-file token",
     DeclareIn<ServeRequest, DeclareServe>},
    {"pack", "Convert rows to a file that reads faster",
     "  ftrl pack clicks.csv.gz --bucket price -o clicks.pack\n"
     "  ftrl train clicks.pack --passes 3 -o model.ftrl",
     DeclareIn<PackRequest, DeclarePack>},
    {"generate", "Write a synthetic click log",
     "  ftrl generate --rows 1000000 -o clicks.txt.zst\n"
     "  ftrl generate --rows 100000 --seed 2 -o fresh.vw\n"
     "  ftrl generate --rows 100000 --shape ad-log -o ads.csv",
     DeclareIn<GenerateRequest, DeclareGenerate>},
};

// Returns the only command whose flags must be declared, which saves most of
// the cost of a small call from C. Returns null if all are needed: for the main
// help, for suggesting a command, or for the headings of a config file.
const CommandEntry* OnlyCommandNeeded(
    const std::vector<std::string>& arguments) {
  for (const std::string& word : arguments) {
    if (word.starts_with("--config")) return nullptr;
  }
  for (const CommandEntry& entry : kCommands) {
    if (!arguments.empty() && arguments[0] == entry.name) return &entry;
  }
  return nullptr;
}

absl::StatusOr<Invocation> Parse(const std::vector<std::string>& arguments,
                                 bool takes_operands) {
  Invocation invocation;
  absl::Status status;
  CLI::App program("Trains sparse logistic regression with FTRL-Proximal.",
                   "ftrl");
  program.allow_extras()->require_subcommand(0, 1);
  program.set_version_flag("--version", [] {
    return absl::StrCat("ftrl ", kVersion, " (", SimdTargetName(), ")");
  });
  program.footer(
      "Example:\n"
      "  ftrl generate --rows 1000000 -o clicks.txt.zst\n"
      "  ftrl train clicks.txt.zst -o model.ftrl\n\n"
      "ftrl COMMAND --help shows a command's flags.");
  const CommandEntry* const only = OnlyCommandNeeded(arguments);
  // Each command's flags write into its own request.
  std::map<std::string, Request> requests;
  for (const CommandEntry& entry : kCommands) {
    if (only != nullptr && only != &entry) continue;
    entry.declare({program, entry.name, entry.purpose, entry.examples,
                   takes_operands, invocation, status},
                  requests[entry.name]);
  }

  FTRL_RETURN_IF_ERROR(CheckNoQuadratic(arguments));
  // CLI11 expects the arguments in reverse order.
  std::vector<std::string> words(arguments.rbegin(), arguments.rend());
  if (!words.empty() && words.back() == "help") {
    words.pop_back();
    words.insert(words.begin(), "--help");
  }
  try {
    program.parse(words);
  } catch (const CLI::CallForVersion& version) {
    invocation.request = TextToPrint{absl::StrCat(version.what(), "\n")};
    return invocation;
  } catch (const CLI::Success&) {
    invocation.request = TextToPrint{program.help()};
    return invocation;
  } catch (const CLI::Error& error) {
    FTRL_RETURN_IF_ERROR(status);
    FTRL_RETURN_IF_ERROR(CheckNoUnknownArguments(program));
    return UsageError(Shortened(error.what()), "; see --help");
  }
  FTRL_RETURN_IF_ERROR(CheckNoUnknownArguments(program));
  FTRL_RETURN_IF_ERROR(status);
  if (program.get_subcommands().empty()) {
    return UsageError("name a command\n\n", Trim(program.help()));
  }
  const CLI::App& command = *program.get_subcommands()[0];
  invocation.request = std::move(requests[command.get_name()]);
  invocation.warnings = OverriddenFlags(command);
  return invocation;
}

}  // namespace

RunOptions* Invocation::run_options() {
  return std::visit(
      [](auto& own) -> RunOptions* {
        if constexpr (requires { own.mutable_run(); }) return own.mutable_run();
        return nullptr;
      },
      request);
}

absl::StatusOr<Invocation> ParseCommandLine(
    const std::vector<std::string>& arguments) {
  return Parse(arguments, true);
}

absl::StatusOr<Invocation> ParseOptionsOf(const std::string& command,
                                          std::vector<std::string> options) {
  options.insert(options.begin(), command);
  FTRL_ASSIGN_OR_RETURN(Invocation invocation, Parse(options, false));
  if (invocation.As<TextToPrint>() != nullptr)
    return UsageError("--help is not an option here");
  return invocation;
}

}  // namespace ftrl
