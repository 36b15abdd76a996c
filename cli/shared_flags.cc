#include "cli/shared_flags.h"

namespace ftrl {
namespace {

void DeclareRoleFlags(CommandFlags& flags, InputOptions* input) {
  Dialect* dialect = input->mutable_dialect();
  flags.Group(
      "Column roles (COLS is a comma-separated list; * matches any text)");
  flags.Value("--label", "COL", input, "label",
              "The column that holds the outcome, such as 0 or 1. Default: the "
              "column called label, click, clicked, target or y.");
  flags.Value("--clicks", "COL", input, "clicks",
              "For aggregated rows, the column that counts each row's positive "
              "outcomes. Use it with --impressions, in place of --label.");
  flags.Value("--impressions", "COL", input, "impressions",
              "For aggregated rows, the column that counts the examples that "
              "each row stands for.");
  flags.Value("--weight", "COL", input, "weight",
              "The column that holds each row's sample weight. Default: every "
              "row has weight 1.");
  flags.Value(
      "--id", "COL", input, "id",
      "A column to print beside each prediction. It is not used as a feature.");
  flags.Value("--base-margin", "COL", input, "base_margin",
              "A column of log-odds to add to each prediction, such as those "
              "of another model.");
  flags.Value("--category", "COLS", input, "category",
              "Read these columns as categories, with one weight for each "
              "distinct value. Default: inferred.");
  flags.Value("--numeric", "COLS", input, "numeric",
              "Read these columns as numbers that multiply one weight. They "
              "learn best when their size is near 1. Default: inferred.");
  flags.Value("--bucket", "COLS", input, "bucket",
              "Read these columns as numbers, with one weight for each power "
              "of two. This suits counts and prices. Default: inferred.");
  flags.Value("--multi", "COLS", input, "multi",
              "Read these columns as lists of categories, such as sport,tv. "
              "Default: inferred.");
  flags.Value("--multi-separator", "TEXT", dialect, "multi_separator",
              "The text between the items of every list. Default: inferred, or "
              "else a comma.");
  flags.Value("--separators", "COL=CHARS", dialect, "separators",
              "Split the lists of one column at any of these characters. May "
              "be repeated. Default: inferred.");
  flags.Value("--lenient", "COLS", input, "lenient",
              "Accept stray text in these columns: as a category among "
              "numbers, and as a missing value among times. Default: the "
              "columns whose role was inferred.");
  flags.Value("--ignore", "COLS", input, "ignore",
              "Leave out these columns or namespaces.");
}

void DeclareTimeFlags(CommandFlags& flags, InputOptions* input) {
  Dialect* dialect = input->mutable_dialect();
  flags.Group("Time");
  flags.Value("--time", "COL", input, "time",
              "The column that holds each row's time. It gives the features "
              "COL.hour and COL.weekday. Default: inferred.");
  flags.Value(
      "--time-format", "F", dialect, "time_format",
      "How times are written: iso, unix, unix-ms, unix-us, day-first, "
      "month-first or a strftime pattern. Default: any unambiguous spelling.");
  flags.Value("--time-zone", "NAME", dialect, "time_zone",
              "The time zone of hours and weekdays, and of times that have no "
              "offset, such as Europe/Berlin.");
  flags.Value("--since", "TIME", input, "since",
              "Read only the rows at or after this time.");
  flags.Value("--until", "TIME", input, "until",
              "Read only the rows before this time.");
}

void DeclareFormatFlags(CommandFlags& flags, InputOptions* input,
                        RunOptions* run) {
  Dialect* dialect = input->mutable_dialect();
  flags.Group("File format");
  flags.Value("--format", "NAME", dialect, "format",
              "The format of the files: " + ChoicesOf(*Format_descriptor()) +
                  ". Default: the model's, or else inferred from the file's "
                  "name or first line.");
  flags.Switch("--no-header", dialect, "header",
               "The files have no header line. The columns are then named 1, 2 "
               "and so on, and the first is the label.");
  flags.Value("--columns", "A,B", input, "columns",
              "The names of the columns, for files that have no header line.");
  flags.Value("--delimiter", "C", dialect, "delimiter",
              "The character between cells, such as ';' or tab. Default: "
              "inferred from the first line.");
  flags.Switch("--no-quotes", dialect, "quotes",
               "Treat double quotes as ordinary text.");
  flags.Switch("--quotes", dialect, "quotes",
               "Accept a quoted cell that holds lines which look like rows. "
               "Without this flag, such a cell is an error.");
  flags.Value("--escape", "C", dialect, "escape",
              "A character, such as a backslash, that makes the next quote or "
              "delimiter ordinary text.");
  flags.Value("--encoding", "NAME", dialect, "encoding",
              "The text encoding of the files, such as utf-16 or latin1.");
  flags.Value("--missing", "TEXT", dialect, "missing",
              "Text that stands for a missing value, as an empty cell does. "
              "May be repeated. Default: \\N and NULL.");
  flags.Value(
      "--decimal", "C", dialect, "decimal",
      "The decimal mark in numbers. Default: inferred from the first rows.");
  flags.Value("--thousands", "C", dialect, "thousands",
              "The thousands separator in numbers. Default: inferred from the "
              "first rows.");
  flags.Switch(
      "--partition-columns", dialect, "partition_columns",
      "Read folders named key=value as columns, even under --no-infer.");
  flags.Switch("--key-value-lists", dialect, "key_value_lists",
               "Read a JSON list of {key, value} objects as one object, even "
               "under --no-infer.");
  flags.Value("--skip-lines", "N", dialect, "skip_lines",
              "Skip N lines at the top of each file. Default: skip any title "
              "above the header.");
  flags.Value("--max-bad-rows", "N", run, "max_bad_rows",
              "Skip up to N rows that cannot be read, and fail at the next.");
}

}  // namespace

void DeclareInputFlags(CommandFlags& flags, InputOptions* input,
                       RunOptions* run) {
  DeclareRoleFlags(flags, input);
  DeclareTimeFlags(flags, input);
  DeclareFormatFlags(flags, input, run);
}

void DeclareFeatureFlags(CommandFlags& flags, InputOptions* input) {
  flags.Group("Derived features");
  flags.Value("--cross", "A:B", input, "cross",
              "Add a feature for each combination of values of columns A and "
              "B. May be repeated, and * matches any text. With --init, 'none' "
              "drops the model's crosses.");
  flags.Value("--history", "COLS", input, "history",
              "Add features for the age, recent views and recent click rate of "
              "each value of these columns, or of pairs such as user:article. "
              "The rows need a time.");
  flags.Value("--history-step", "TIME", input, "history_step",
              "How often the history advances, such as 1h. It should match how "
              "often you replace the served model. Given without --history, it "
              "lets tune --auto choose the columns. Default: 5m.");
  flags.Value(
      "--history-bits", "N", input, "history_bits",
      "Keep the history of up to 2^N values, in 48 bytes each. Default: 21.");
}

void DeclareInferenceFlags(CommandFlags& flags, InputOptions* input) {
  flags.Group("Automatic choices and checks");
  flags.Switch("--no-infer", input, "infer",
               "Read every column that no flag names as a category, and do not "
               "test whether a column leaks the label. Without this flag, a "
               "new model infers roles from its first 16,384 rows.");
  flags.Value("--order", "NAME", input, "order",
              "The order in which rows are learned: given, shuffled or auto. "
              "With auto, the rows are shuffled only if they turn out to be "
              "grouped, such as by label. Default: auto.");
}

void DeclareLearningFlags(CommandFlags& flags, LearningSettings* settings) {
  flags.Value(
      "--bits", "N", settings, "bits",
      "Hash the features into a table of 2^N weights, which takes 8 bytes for "
      "each. Raise it if there are millions of distinct features.");
  flags.Value("--passes", "N", settings, "passes",
              "The number of passes (epochs) over the rows.");
  flags.Value("--sample-negatives", "R", settings, "sample_negatives",
              "Learn only this fraction of the negative rows. Predictions and "
              "metrics are corrected for the sampling.");
  flags.Value("--seed", "N", settings, "seed",
              "The random seed for shuffling, sampling, rounding and the "
              "factors' starting values.");
  flags.Value("--initial-bias", "X", settings, "initial_bias",
              "The log-odds that a new model predicts before it has learned "
              "anything. Default: those of the first rows.");
  flags.Value("--algorithm", "NAME", settings, "algorithm",
              "The update rule: " +
                  ChoicesOf(*LearningSettings::Algorithm_descriptor()) + ".");
  flags.Value("--rate", "NAME", settings, "rate",
              "The learning rate schedule: " +
                  ChoicesOf(*LearningSettings::Rate_descriptor()) + ".");
  flags.Value("--max-weight", "B", settings, "max_weight",
              "Keep every weight between -B and B. Default: no limit.");
  flags.Value("--delay", "D", settings, "delay",
              "Allow each update to be applied up to D rows late, so that "
              "several threads or MPI ranks can learn at once.");
  flags.Group("Factors");
  flags.Value(
      "--factors", "K", settings, "factors",
      "Learn interactions between all pairs of columns, as a factorization "
      "machine does, with K factors for each feature. K is a multiple of 8, "
      "such as 16. Default: 0, which gives a linear model.");
  flags.Value("--factor-bits", "N", settings, "factor_bits",
              "Hash the features into 2^N vectors of factors, which take 68 "
              "bytes for each 16 factors.");
  flags.Value("--factor-rate", "X", settings, "factor_rate",
              "The learning rate of the factors.");
  flags.Value("--factor-rank", "P", settings, "factor_rank",
              "The rank of the matrix that weights each pair of columns. A "
              "higher rank can tell more pairs apart, and is slower.");
  flags.Value("--factor-fields", "COLS", settings, "factor_fields",
              "The columns or namespaces that get factors. Default: all but "
              "numeric columns.");
}

}  // namespace ftrl
