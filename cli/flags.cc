#include "cli/flags.h"

#include <CLI/CLI.hpp>
#include <utility>

#include "cli/flag_values.h"
#include "io/status_macros.h"
#include "io/text.h"
#include "model/kernels.h"

namespace ftrl {
namespace {

using Command = Invocation::Command;
using google::protobuf::Message;

constexpr const char* kVersion = "0.1.0";

// Declares one command's flags, each as a field of a request.
class CommandFlags {
 public:
  CommandFlags(CLI::App& program, const char* name, const char* purpose,
               const char* examples, Command command, Invocation& invocation,
               absl::Status& status)
      : app_(*program.add_subcommand(name, purpose)), status_(status) {
    app_.footer(absl::StrCat("Examples:\n", examples));
    app_.callback([&invocation, command] { invocation.command = command; });
    app_.add_flag("--json", invocation.json,
                  "Print the result as one JSON object");
    app_.add_flag("-q,--quiet", invocation.quiet, "Print no notes or progress");
  }

  void Group(const char* title) { app_.option_defaults()->group(title); }

  CLI::Option* Value(const char* flag, const char* placeholder,
                     Message* message, const char* field_name,
                     const char* help) {
    const auto* field = message->GetDescriptor()->FindFieldByName(field_name);
    const auto set = [=, &status = status_](const CLI::results_t& texts) {
      for (const std::string& text : texts) {
        status.Update(Located(flag, SetField(*message, *field, text)));
      }
      return true;
    };
    return app_.add_option(flag, set, help)
        ->type_name(placeholder)
        ->multi_option_policy(field->is_repeated()
                                  ? CLI::MultiOptionPolicy::TakeAll
                                  : CLI::MultiOptionPolicy::TakeLast);
  }

  void Switch(const char* flag, std::function<void()> set, const char* help) {
    app_.add_flag_callback(flag, std::move(set), help);
  }

  void Files(google::protobuf::RepeatedPtrField<std::string>* files) {
    app_.add_option_function<std::vector<std::string>>(
            "FILE",
            [files](const auto& paths) {
              files->Add(paths.begin(), paths.end());
            },
            "Files, folders, pipes or -; plain, zstd, gzip or packed")
        ->type_name("")
        ->required();
  }

  void Input(InputOptions* input, RunOptions* run);

  void Threads(RunOptions* run) {
    Value("--threads", "N", run, "threads",
          "Default: the cores that may be used");
  }

 private:
  CLI::App& app_;
  absl::Status& status_;
};

void CommandFlags::Input(InputOptions* input, RunOptions* run) {
  Dialect* dialect = input->mutable_dialect();
  Group("Input");
  Value("--format", "NAME", dialect, "format",
        "csv, tsv, criteo, libsvm, libffm or vw; default: by name or look");
  Switch(
      "--no-header", [=] { dialect->set_header(false); },
      "Columns are 1, 2, ..., and the label is the first");
  Value("--columns", "A,B", input, "columns",
        "Names for a file with no header");
  Value("--delimiter", "C", dialect, "delimiter",
        "Default: found in the first line");
  Switch(
      "--no-quotes", [=] { dialect->set_quotes(false); },
      "Double quotes are plain text");
  Value("--skip-lines", "N", dialect, "skip_lines",
        "Lines above each file's header");
  Value("--max-bad-rows", "N", run, "max_bad_rows",
        "Bad rows to skip; default 0");
  Group(
      "Columns (categories unless listed; COLS is a comma list with * globs)");
  Value("--label", "COL", input, "label",
        "Default: label, click, clicked, target or y");
  Value("--weight", "COL", input, "weight", "Each row's importance");
  Value("--id", "COL", input, "id", "Echoed with predictions; never a feature");
  Value("--numeric", "COLS", input, "numeric", "Magnitudes, best near 1");
  Value("--bucket", "COLS", input, "bucket", "Numbers, in log2 buckets");
  Value("--multi", "COLS", input, "multi", "Lists of categories");
  Value("--multi-separator", "TEXT", dialect, "multi_separator",
        "Between the items of a list; default ,");
  Value("--ignore", "COLS", input, "ignore",
        "Columns or namespaces to leave out");
}

void DeclareSharedSettings(CommandFlags& flags, LearningSettings* settings) {
  flags.Value("--algorithm", "NAME", settings, "algorithm",
              "ftrl-proximal (default), dual-averaging or ogd");
  flags.Value("--rate", "NAME", settings, "rate",
              "per-coordinate (default), global, inverse-sqrt or constant");
  flags.Value("--max-weight", "B", settings, "max_weight",
              "Keep every weight within -B and B");
  flags.Value("--bits", "N", settings, "bits",
              "2^N slots of 8 bytes; default 24");
  flags.Value("--passes", "N", settings, "passes", "Default 1");
  flags.Value("--delay", "D", settings, "delay",
              "Let updates land up to D rows late, so several threads learn");
  flags.Value("--seed", "N", settings, "seed",
              "For stochastic rounding; default 0");
}

void DeclareTrain(CommandFlags flags, TrainRequest* request) {
  flags.Files(request->mutable_files());
  flags.Value("-o,--output", "MODEL", request, "output",
              "Where to save the model");
  flags.Value("--predictions", "FILE", request, "predictions",
              "Each row's prediction, made before it is learned");
  flags.Value("--init", "MODEL", request, "init",
              "Go on from a model, with its settings");
  flags.Threads(request->mutable_run());
  flags.Value("--learner-threads", "N", request->mutable_run(),
              "learner_threads",
              "Of those, how many learn under --delay; default half");
  InputOptions* input = request->mutable_input();
  flags.Input(input, request->mutable_run());
  flags.Value("--cross", "A:B", input, "cross",
              "Products of fields; repeatable; globs; none drops a model's");
  flags.Value("--add-columns", "COLS", input, "add_columns",
              "New columns to use, with --init");
  LearningSettings* settings = request->mutable_settings();
  flags.Group("Learning (stored in the model)");
  flags.Value("--alpha", "X", settings, "alpha", "Learning rate; default 0.1");
  flags.Value("--beta", "X", settings, "beta",
              "Damps the first steps; default 1");
  flags.Value("--l1", "X", settings, "l1",
              "Makes weights sparse; default 1, or 0 for ogd");
  flags.Value("--l2", "X", settings, "l2",
              "Shrinks weights; default 1, or 0 for ogd");
  DeclareSharedSettings(flags, settings);
  CheckpointOptions* checkpoint = request->mutable_checkpoint();
  flags.Group("Checkpoints");
  flags.Value("--checkpoint", "PATH", checkpoint, "path",
              "Saved as it runs, and on SIGINT or SIGTERM");
  flags.Value("--checkpoint-rows", "N", checkpoint, "rows",
              "Save every N rows");
  flags.Value("--checkpoint-seconds", "S", checkpoint, "seconds",
              "Save every S seconds; 300 if neither is given");
  flags.Switch(
      "--resume", [=] { checkpoint->set_resume(true); },
      "Go on from PATH if it exists, and start afresh if not");
}

void DeclareTune(CommandFlags flags, TuneRequest* request) {
  flags.Files(request->mutable_files());
  flags.Value("-o,--output", "MODEL", request, "output",
              "Where to save the best model");
  flags.Value("--max-nonzero", "N", request, "max_nonzero",
              "Save the best with at most N nonzero weights");
  flags.Threads(request->mutable_run());
  flags.Input(request->mutable_input(), request->mutable_run());
  flags.Value("--cross", "A:B", request->mutable_input(), "cross",
              "Products of fields; repeatable; globs");
  flags.Group("The grid (with no list: --alpha 0.03,0.1,0.3,1,2 --l1 0,1,4)");
  flags.Value("--alpha", "X,Y", request, "alpha", "Learning rates");
  flags.Value("--beta", "X,Y", request, "beta", "Dampings of the first steps");
  flags.Value("--l1", "X,Y", request, "l1", "L1 penalties");
  flags.Value("--l2", "X,Y", request, "l2", "L2 penalties");
  flags.Group("Learning (the same for all candidates)");
  DeclareSharedSettings(flags, request->mutable_settings());
}

void DeclareScore(CommandFlags flags, bool predicts, ScoreRequest* request) {
  flags.Value("MODEL", "", request, "model", "A model or a checkpoint")
      ->required();
  flags.Files(request->mutable_files());
  if (predicts) {
    flags.Value("-o,--output", "FILE", request, "output",
                "Default: standard output");
    flags.Value("--header", "ID,P", request, "header",
                "Write a CSV with this header");
  }
  flags.Threads(request->mutable_run());
  flags.Input(request->mutable_input(), request->mutable_run());
}

void DeclarePack(CommandFlags flags, PackRequest* request) {
  flags.Files(request->mutable_files());
  flags.Value("-o,--output", "FILE", request, "output", "The packed file")
      ->required();
  flags.Switch(
      "--names", [=] { request->set_names(true); },
      "Keep the names of features too");
  flags.Threads(request->mutable_run());
  flags.Input(request->mutable_input(), request->mutable_run());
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
  flags.Value("--seed", "N", request, "seed",
              "Other rows from the same hidden model");
  flags.Threads(request->mutable_run());
}

// Names the first word that `program` did not know, with the near match.
absl::Status CheckNoneLeft(const CLI::App& program) {
  const std::vector<std::string> unknown = program.remaining(true);
  const std::vector<CLI::App*> chosen = program.get_subcommands();
  std::vector<std::string> choices;
  for (const std::string& word : unknown) {
    if (word == "--") continue;
    if (chosen.empty()) {
      for (const CLI::App* command : program.get_subcommands({})) {
        choices.push_back(command->get_name());
      }
      return UsageError(Quoted(word), " is not a command",
                        DidYouMean(word, choices), "; see ftrl --help");
    }
    for (const CLI::Option* option : chosen[0]->get_options()) {
      choices.push_back(option->get_name());
    }
    const std::string flag = word.substr(0, word.find('='));
    const std::string command = "ftrl " + chosen[0]->get_name();
    return UsageError(command, " does not take ", Quoted(flag),
                      DidYouMean(flag, choices), "; see ", command, " --help");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Invocation> ParseCommandLine(
    const std::vector<std::string>& arguments) {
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
  const auto command = [&](const char* name, Command kind, const char* purpose,
                           const char* examples) {
    return CommandFlags(program, name, purpose, examples, kind, invocation,
                        status);
  };
  DeclareTrain(
      command(
          "train", Command::kTrain, "Learn a model from labelled rows",
          "  ftrl train clicks.csv.gz --bucket price --cross site:device -o "
          "model.ftrl\n"
          "  ftrl train logs/ -o model.ftrl --checkpoint run.ckpt --resume"),
      &invocation.train);
  DeclareTune(command("tune", Command::kTune,
                      "Train many settings on one read, and keep the best",
                      "  ftrl tune clicks.csv.gz -o model.ftrl\n"
                      "  ftrl tune clicks.csv.gz --alpha 0.03,0.1 --l1 0,1,4 "
                      "-o model.ftrl"),
              &invocation.tune);
  DeclareScore(
      command("predict", Command::kPredict, "Print each row's probability",
              "  ftrl predict model.ftrl new.csv\n"
              "  ftrl predict model.ftrl new.csv --id id --header id,click -o "
              "out.csv"),
      true, &invocation.score);
  DeclareScore(
      command("eval", Command::kEval, "Measure a model on labelled rows",
              "  ftrl eval model.ftrl test.csv.gz --json"),
      false, &invocation.score);
  DeclarePack(
      command("pack", Command::kPack,
              "Convert rows to a file that reads faster",
              "  ftrl pack clicks.csv.gz --bucket price -o clicks.pack\n"
              "  ftrl train clicks.pack --passes 3 -o model.ftrl"),
      &invocation.pack);
  DeclareGenerate(
      command("generate", Command::kGenerate, "Write a synthetic click log",
              "  ftrl generate --rows 1000000 -o clicks.txt.zst\n"
              "  ftrl generate --rows 100000 --seed 2 -o fresh.vw"),
      &invocation.generate);
  try {
    program.parse(
        std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::CallForVersion& version) {
    invocation.text = absl::StrCat(version.what(), "\n");
    return invocation;
  } catch (const CLI::Success&) {
    invocation.text = program.help();
    return invocation;
  } catch (const CLI::Error& error) {
    FTRL_RETURN_IF_ERROR(CheckNoneLeft(program));
    return UsageError(Printable(error.what()), "; see --help");
  }
  FTRL_RETURN_IF_ERROR(CheckNoneLeft(program));
  FTRL_RETURN_IF_ERROR(status);
  if (invocation.command == Command::kPrint) {
    return UsageError("name a command\n\n", Trim(program.help()));
  }
  return invocation;
}

}  // namespace ftrl
