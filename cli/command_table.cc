#include "cli/command_table.h"

#include "cli/shared_flags.h"

namespace ftrl {
namespace {

void DeclareFiles(CommandFlags& flags, auto* request) {
  if (!flags.takes_operands()) return;
  flags
      .Files("FILE", request->mutable_files(),
             "The files or folders to read, or - for standard input. They may "
             "be compressed or packed.")
      ->required();
}

void DeclareModel(CommandFlags& flags, auto* request) {
  if (!flags.takes_operands()) return;
  flags
      .Value("MODEL", "", request, "model",
             "A model, a checkpoint or an export.")
      ->required();
}

void DeclareInput(CommandFlags& flags, auto* request) {
  flags.Threads(request->mutable_run());
  DeclareInputFlags(flags, request->mutable_input(), request->mutable_run());
}

void DeclareForce(CommandFlags& flags, auto* request) {
  flags.Switch("--force", request->mutable_run(), "force",
               "Allow an output to replace a file of another kind, or to have "
               "a name that suggests another format.");
}

void DeclareReport(CommandFlags& flags, auto* request) {
  flags.Value("--report", "FILE", request, "report",
              "Also write the results to FILE as an HTML page.");
  DeclareForce(flags, request);
}

void DeclarePresampling(CommandFlags& flags, InputOptions* input) {
  flags.Value("--presampled-negatives", "R", input, "presampled_negatives",
              "The files hold only this fraction of the original negative "
              "rows. The results are corrected for that.");
}

void DeclareInit(CommandFlags& flags, auto* request) {
  flags.Value("--init", "MODEL", request, "init",
              "Continue training this model on new rows, with its column roles "
              "and settings. Default: start a new model.");
  flags.Value("--add-columns", "COLS", request->mutable_input(), "add_columns",
              "With --init, start to use these columns, which the model does "
              "not have yet.");
  flags.Switch("--allow-overlap", request, "allow_overlap",
               "Allow rows from a period that the --init model was already "
               "trained on, and files that are given twice.");
}

void DeclareDrift(CommandFlags& flags, auto* request) {
  flags.Switch("--allow-drift", request->mutable_run(), "allow_drift",
               "Accept rows that differ grossly from those that the model was "
               "trained on, such as rows in which a column has become empty.");
}

void DeclareDefaults(CommandFlags& flags, auto* request) {
  DeclareInferenceFlags(flags, request->mutable_input());
  flags.Switch(
      "--no-recenter", request, "recenter",
      "Do not adjust the finished model's bias. Without this flag, the bias is "
      "shifted so that the model is calibrated on the last rows.");
  flags.Switch(
      "--allow-worse", request, "allow_worse",
      "Save a new model even if it is worse than predicting a constant.");
  DeclareDrift(flags, request);
}

void DeclareGroups(CommandFlags& flags, auto* request, const char* help) {
  flags.Value("--group", "COL", request, "group", help);
  flags.Value("--at", "K", request, "at",
              "Compute nDCG over the K highest-scored rows of each group.");
}

void DeclareMetric(CommandFlags& flags, auto* request, const char* use) {
  flags.Value("--metric", "NAME", request, "metric",
              use + ChoicesOf(*Metric::Name_descriptor()) + ".");
}

void DeclareCheckpoints(CommandFlags& flags, CheckpointOptions* checkpoint) {
  flags.Group("Checkpoints");
  flags.Value("--checkpoint", "PATH", checkpoint, "path",
              "Save the state of the run to PATH at intervals, and when it is "
              "stopped by SIGINT or SIGTERM.");
  flags.Value("--checkpoint-rows", "N", checkpoint, "rows",
              "Save a checkpoint every N rows. Default: save by time.");
  flags.Value("--checkpoint-seconds", "S", checkpoint, "seconds",
              "Save a checkpoint every S seconds. Default: 300, unless "
              "--checkpoint-rows is given.");
  flags.Switch("--resume", checkpoint, "resume",
               "Continue from the checkpoint if it exists, and otherwise start "
               "from the beginning.");
}

void DeclareFollowing(CommandFlags& flags, FollowOptions* following) {
  flags.Group("Following a log");
  flags.Switch("--follow", following, "follow",
               "Keep running, and learn each new file of the folder once, as "
               "it appears. The input may also be a pipe.");
  flags.Switch("--exit-when-idle", following, "exit_when_idle",
               "With --follow, exit when no file is waiting, and keep the "
               "checkpoint for the next run.");
  flags.Value("--publish", "FILE", following, "publish",
              "With --follow, keep an export of the model up to date in FILE, "
              "unless the model does badly on the latest rows.");
  flags.Value("--publish-seconds", "S", following, "publish_seconds",
              "Replace the published file at most once every S seconds.");
  flags.Value("--calibration-range", "LO,HI", following, "calibration_range",
              "Publish only while the calibration (predicted over observed "
              "positives) on the latest rows is within this range.");
}

void DeclareTrain(CommandFlags flags, TrainRequest* request) {
  DeclareFiles(flags, request);
  flags.Value("-o,--output", "MODEL", request, "output",
              "The file to save the model in. Default: print the metrics, and "
              "save nothing.");
  flags.Value("--predictions", "FILE", request, "predictions",
              "Write each row's prediction to FILE, as it was made before the "
              "row was learned.");
  DeclareInit(flags, request);
  flags.Value("--validation", "FILE", request, "validation",
              "Evaluate the model on these rows after each pass, stop when it "
              "no longer improves, and keep the best pass.");
  DeclareReport(flags, request);
  DeclarePresampling(flags, request->mutable_input());
  flags.Value("--learner-threads", "N", request->mutable_run(),
              "learner_threads",
              "The number of threads that update the weights, while the others "
              "read. Default: automatic.");
  DeclareInput(flags, request);
  DeclareFeatureFlags(flags, request->mutable_input());
  DeclareDefaults(flags, request);
  LearningSettings* settings = request->mutable_settings();
  flags.Group("Learning (stored in the model)");
  flags.Value("--alpha", "X", settings, "alpha",
              "The learning rate. Default: about 3 divided by the number of "
              "features in a row.");
  flags.Value("--beta", "X", settings, "beta",
              "A higher value makes each feature's first updates smaller. "
              "Default: 0.1.");
  flags.Value("--l1", "X", settings, "l1",
              "The L1 penalty. A higher value leaves more weights at zero. "
              "Default: 1, or less if the features' values are small.");
  flags.Value("--l2", "X", settings, "l2",
              "The L2 penalty, which shrinks all weights. Default: 1, or less "
              "if the features' values are small.");
  flags.HalfLife("ROWS", settings, settings,
                 "Halve the influence of old rows after this many rows, or "
                 "after a time such as 7d. Default: 0, which never forgets.");
  DeclareLearningFlags(flags, settings);
  DeclareCheckpoints(flags, request->mutable_checkpoint());
  DeclareFollowing(flags, request->mutable_following());
}

void DeclareTune(CommandFlags flags, TuneRequest* request) {
  DeclareFiles(flags, request);
  flags.Value("-o,--output", "MODEL", request, "output",
              "The file to save the best model in. Default: print the results, "
              "and save nothing.");
  flags.Value("--max-nonzero", "N", request, "max_nonzero",
              "Choose the best model that has at most N nonzero weights. "
              "Default: no limit.");
  flags.Switch(
      "--auto", request, "automatic",
      "Search for the column roles, learning rates, crosses, factors and table "
      "size that predict later rows best, in place of a grid search.");
  DeclareMetric(flags, request, "The metric to choose by: ");
  DeclareGroups(flags, request,
                "The column whose values form the groups of group-auc and "
                "group-ndcg, such as a request id.");
  DeclareInit(flags, request);
  flags.Value("--write-config", "FILE", request, "write_config",
              "Write the chosen flags to FILE, for use with train --config.");
  DeclareReport(flags, request);
  DeclarePresampling(flags, request->mutable_input());
  DeclareInput(flags, request);
  DeclareFeatureFlags(flags, request->mutable_input());
  DeclareDefaults(flags, request);
  flags.Group("Grid (every combination of these lists is trained)");
  flags.Value("--alpha", "X,Y", request, "alpha",
              "The learning rates to try. Default: 0.03,0.1,0.3,1,2, unless "
              "another list has several values.");
  flags.Value("--beta", "X,Y", request, "beta",
              "The values of beta to try, which makes each feature's first "
              "updates smaller. Default: that of train.");
  flags.Value("--l1", "X,Y", request, "l1",
              "The L1 penalties to try. Default: 0, 1 and 4 times that of "
              "train, unless another list has several values.");
  flags.Value("--l2", "X,Y", request, "l2",
              "The L2 penalties to try. Default: that of train.");
  flags.HalfLife("X,Y", request, request->mutable_settings(),
                 "The half-lives to try, in rows, or a single time such as 7d. "
                 "Default: 0, which never forgets. With --init and no lists, "
                 "the half-life and --alpha vary around the model's own.");
  flags.Group("Learning (the same for all candidates)");
  DeclareLearningFlags(flags, request->mutable_settings());
}

void DeclarePredict(CommandFlags flags, PredictRequest* request) {
  DeclareModel(flags, request);
  DeclareFiles(flags, request);
  flags.Value("-o,--output", "FILE", request, "output",
              "The file to write, which is compressed if its name ends in .zst "
              "or .gz. Default: standard output.");
  DeclareForce(flags, request);
  flags.Value(
      "--header", "ID,P", request, "header",
      "Write a header line, with these names for the id and the prediction.");
  flags.Switch("--margin", request, "margin",
               "Write log-odds in place of probabilities.");
  flags.Switch("--uncertainty", request, "uncertainty",
               "Add a score that is high for rows whose features the model has "
               "seldom seen.");
  flags.Switch("--explain", request, "explain",
               "Add the features that contribute most to each row's log-odds.");
  flags.Value("--top", "N", request, "top",
              "The number of features that --explain lists.");
  flags.Value("--contributions", "NAMES", request, "contributions",
              "Add the part of the log-odds that each of these columns "
              "contributes, and then the remainder.");
  DeclareDrift(flags, request);
  DeclareInput(flags, request);
}

void DeclareEval(CommandFlags flags, EvalRequest* request) {
  DeclareModel(flags, request);
  DeclareFiles(flags, request);
  flags.Value("--by", "COL", request, "by",
              "Also show the metrics for each value of this column, or of a "
              "pair such as site:device. May be repeated.");
  flags.Value("--top", "N", request, "top",
              "The number of values that --by lists. The rest are added up.");
  DeclareGroups(
      flags, request,
      "Also measure ranking (AUC, nDCG and reciprocal rank) within the rows "
      "that share a value of this column, such as a request id.");
  DeclareDrift(flags, request);
  DeclareReport(flags, request);
  DeclarePresampling(flags, request->mutable_input());
  DeclareInput(flags, request);
  flags.Group(
      "Comparisons and release gates (a failed gate gives exit status 3)");
  flags.Value("--baseline", "MODEL", request, "baseline",
              "Score the same rows with this model too, and show the "
              "difference with a 95% confidence interval.");
  flags.Switch("--fail-if-worse", request, "fail_if_worse",
               "Fail if the model is worse than the --baseline over the whole "
               "confidence interval.");
  flags.Value("--tolerance", "X", request, "tolerance",
              "With --fail-if-worse, accept a model that is worse by up to X.");
  DeclareMetric(flags, request, "The metric that --fail-if-worse compares: ");
  flags.Value("--calibration-range", "LO,HI", request, "calibration_range",
              "Fail if the calibration (predicted over observed positives) is "
              "outside this range.");
  flags.Switch("--allow-overlap", request, "allow_overlap",
               "Allow a gate to pass on rows that a model was trained on, and "
               "allow files that are given twice.");
}

void DeclareCheck(CommandFlags flags, CheckRequest* request) {
  DeclareModel(flags, request);
  DeclareFiles(flags, request);
  flags.Files("--reference", request->mutable_reference(),
              "Data that is known to be good, as one file for each day or a "
              "folder of such files. Default: compare with the counts that the "
              "model stored in training, which finds only gross changes.");
  DeclareReport(flags, request);
  DeclareInput(flags, request);
}

void DeclareInspect(CommandFlags flags, InspectRequest* request) {
  DeclareModel(flags, request);
  flags.Files("--data", request->mutable_files(),
              "Rows from which to recover the names of features, since a model "
              "stores only their hashes. Default: list no weights.");
  flags.Value("--top", "N", request, "top",
              "The number of weights, and of pairs of columns, to list.");
  DeclareInput(flags, request);
}

void DeclareExport(CommandFlags flags, ExportRequest* request) {
  DeclareModel(flags, request);
  flags
      .Value("-o,--output", "FILE", request, "output",
             "The file to write the export to. Required.")
      ->required(flags.takes_operands());
  DeclareForce(flags, request);
  flags.Switch(
      "--half", request, "half",
      "Store the weights as 16-bit floats, which makes the file smaller.");
  flags.Switch(
      "--text", request, "text",
      "Write the export as a text table that other programs can read.");
  flags.Files("--calibrate", request->mutable_calibrate(),
              "Calibrate the export's predictions on these labelled rows. "
              "Default: keep the model's predictions.");
  DeclareDrift(flags, request);
  DeclarePresampling(flags, request->mutable_input());
  DeclareInput(flags, request);
}

void DeclarePack(CommandFlags flags, PackRequest* request) {
  DeclareFiles(flags, request);
  flags
      .Value("-o,--output", "FILE", request, "output",
             "The packed file to write. Required.")
      ->required(flags.takes_operands());
  DeclareForce(flags, request);
  flags.Switch("--names", request, "names",
               "Keep the names of the features too, for inspect --data, "
               "predict --explain and eval --by.");
  flags.Value("--group", "COL", request, "group",
              "Keep the text of this column, for eval --group or eval --by.");
  DeclareInput(flags, request);
  DeclareInferenceFlags(flags, request->mutable_input());
  flags.Value("--seed", "N", request, "seed",
              "The random seed for --order shuffled.");
}

void DeclareGenerate(CommandFlags flags, GenerateRequest* request) {
  flags
      .Value("--rows", "N", request, "rows",
             "The number of rows to write. Required.")
      ->required();
  flags
      .Value("-o,--output", "FILE", request, "output",
             "The file to write, which is compressed if its name ends in .zst "
             "or .gz. Required.")
      ->required();
  flags.Value("--format", "NAME", request, "format",
              "The format to write: csv, tsv, criteo, libsvm, libffm or vw. "
              "Default: the one that the file's name implies, or else criteo "
              "(csv for --shape ad-log).");
  flags.Value("--shape", "NAME", request, "shape",
              "The columns to write: criteo has 13 counts and 26 categories, "
              "and ad-log has ids, text, a price and a list. Default: criteo.");
  flags.Value("--seed", "N", request, "seed",
              "The random seed. Another seed gives other rows from the same "
              "distribution.");
  DeclareForce(flags, request);
  flags.Threads(request->mutable_run());
}

void DeclareServe(CommandFlags flags, ServeRequest* request) {
  flags
      .Files("MODEL", request->mutable_models(),
             "The models or exports to serve, each as PATH or NAME=PATH.")
      ->required();
  flags.Value("--host", "H", request, "host",
              "The address to listen on. Any address but loopback needs "
              "--token-file or --no-token.");
  flags.Value("--port", "P", request, "port",
              "The port to listen on, or 0 for any free port.");
  flags.Value(
      "--token-file", "FILE", request, "token_file",
      "Require every request to have the bearer token that this file holds.");
  flags.Switch("--no-token", request, "no_token",
               "Listen beyond loopback without a token, so that anyone who can "
               "connect may use the models.");
  flags.Threads(request->mutable_run());
  flags.Group("Limits");
  flags.Value("--max-body-bytes", "N", request, "max_body_bytes",
              "Refuse a request whose body has more than N bytes.");
  flags.Value("--max-rows", "N", request, "max_rows",
              "Refuse a request that has more than N rows.");
  flags.Value("--max-connections", "N", request, "max_connections",
              "Keep at most N connections open at once.");
  flags.Value("--idle-seconds", "S", request, "idle_seconds",
              "Close a connection that is idle for S seconds, or whose request "
              "takes that long to arrive.");
}

template <typename Kind, void (*kDeclare)(CommandFlags, Kind*)>
void DeclareIn(CommandFlags flags, Request& request) {
  kDeclare(flags, &request.emplace<Kind>());
}

constexpr CommandEntry kCommands[] = {
    {"train", "Train a model on labelled rows.",
     "The file format, the role of each column and the learning rate are "
     "inferred from the first rows, so most files need no flag but -o. The "
     "metrics that it prints come from scoring each row before it is learned.",
     "  ftrl train clicks.csv -o model.ftrl\n"
     "  ftrl train orders.csv.gz --label bought --ignore order_total -o "
     "model.ftrl\n"
     "  ftrl train logs/ --checkpoint run.ckpt --resume -o model.ftrl\n"
     "  ftrl train today.csv --init model.ftrl -o new.ftrl",
     "--output --label --id --ignore --category --bucket --cross --factors "
     "--alpha "
     "--init --checkpoint --resume --report",
     DeclareIn<TrainRequest, DeclareTrain>},
    {"tune", "Search for the best settings, and save the best model.",
     "With --auto, it chooses everything that you do not state. Otherwise it "
     "trains a grid of learning rates and penalties side by side.",
     "  ftrl tune clicks.csv --auto -o model.ftrl --write-config best.conf\n"
     "  ftrl tune clicks.csv --alpha 0.03,0.1 --l1 0,1,4 -o model.ftrl",
     "--output --auto --label --ignore --alpha --l1 --metric --max-nonzero "
     "--write-config --report",
     DeclareIn<TuneRequest, DeclareTune>},
    {"predict", "Write the predicted probability of each row.",
     "There is one line for each row, in the order of the input. The rows need "
     "no label, and the model remembers how to read their columns.",
     "  ftrl predict model.ftrl new.csv\n"
     "  ftrl predict model.ftrl new.csv --id id --header id,click -o out.csv",
     "--output --id --header --margin --explain --top",
     DeclareIn<PredictRequest, DeclarePredict>},
    {"eval",
     "Measure a model's log loss, AUC and calibration on labelled rows.",
     "It can also break the metrics down by a column, and compare two models.",
     "  ftrl eval model.ftrl test.csv --by site --report test.html\n"
     "  ftrl eval new.ftrl today.csv --baseline old.ftrl --fail-if-worse",
     "--by --group --report --baseline --fail-if-worse --calibration-range "
     "--json",
     DeclareIn<EvalRequest, DeclareEval>},
    {"check", "Find the columns of new data that have drifted.",
     "It compares each column with the training data, or with days that are "
     "known to be good, and exits with status 3 if one has changed.",
     "  ftrl check model.ftrl today.csv\n"
     "  ftrl check model.ftrl today.csv --reference last_week/",
     "--reference --report --json", DeclareIn<CheckRequest, DeclareCheck>},
    {"inspect", "Show a model's settings, columns and strongest weights.",
     "Listing the weights needs --data.",
     "  ftrl inspect model.ftrl\n"
     "  ftrl inspect model.ftrl --data clicks.csv --top 50",
     "--data --top --json", DeclareIn<InspectRequest, DeclareInspect>},
    {"export", "Write a small copy of a model for serving.",
     "An export gives the same predictions as its model, unless you calibrate "
     "it or give --half, but it cannot be trained further.",
     "  ftrl export model.ftrl -o model.export\n"
     "  ftrl export model.ftrl --calibrate recent.csv -o model.export\n"
     "  ftrl export model.ftrl --text -o weights.tsv",
     "--output --half --text --calibrate",
     DeclareIn<ExportRequest, DeclareExport>},
    {"serve", "Serve a model's predictions over HTTP.",
     "POST rows as JSON to /predict. The server reloads a model whenever its "
     "file is replaced.",
     "  ftrl serve model.ftrl\n"
     "  curl localhost:8080/predict -d '{\"rows\": [{\"site\": \"news\"}]}'\n"
     "  ftrl serve clicks=serving.export --host 0.0.0.0 --token-file token",
     "--host --port --token-file --threads",
     DeclareIn<ServeRequest, DeclareServe>},
    {"pack", "Convert rows to a binary file that is faster to read.",
     "Every command reads a packed file. The roles of the columns are fixed "
     "when it is written.",
     "  ftrl pack clicks.csv.gz -o clicks.pack\n"
     "  ftrl train clicks.pack --passes 3 -o model.ftrl",
     "--output --label --ignore --bucket --names --group",
     DeclareIn<PackRequest, DeclarePack>},
    {"generate", "Write a synthetic click log, for tests and benchmarks.",
     "The labels are drawn from a fixed logistic model, whose metrics are "
     "printed as the best that any model can reach.",
     "  ftrl generate --rows 1000000 -o clicks.txt.zst\n"
     "  ftrl generate --rows 100000 --seed 2 -o fresh.vw\n"
     "  ftrl generate --rows 100000 --shape ad-log -o ads.csv",
     "--rows --output --shape --format --seed",
     DeclareIn<GenerateRequest, DeclareGenerate>},
};

}  // namespace

std::span<const CommandEntry> Commands() { return kCommands; }

}  // namespace ftrl
