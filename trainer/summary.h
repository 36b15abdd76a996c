// The result of a command. The program prints a Summary as tables or as JSON.

#ifndef FTRL_TRAINER_SUMMARY_H_
#define FTRL_TRAINER_SUMMARY_H_

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/export.pb.h"
#include "trainer/run.pb.h"

namespace ftrl {

// Metrics of predictions, weighted by the importance of the rows. Losses are in
// nats. A metric is unset where it is undefined.
struct Quality {
  std::optional<double> log_loss;
  std::optional<double> auc;
  std::optional<double> normalized_entropy;
  std::optional<double> calibration;
};

// Converts between the value of a metric and a loss, for which lower is better.
// It is its own inverse.
inline double AsLoss(Metric::Name metric, double value) {
  return metric == Metric::LOG_LOSS ? value : 1 - value;
}

// Returns a metric's name in sentences.
inline const char* MetricTitle(Metric::Name metric) {
  constexpr std::array<const char*, Metric::Name_ARRAYSIZE> kTitles = {
      "log loss", "AUC", "AUC by group", "nDCG by group"};
  return kTitles[metric];
}

// One combination of settings in the grid of `tune`, and its results.
struct Candidate {
  LearningSettings settings;
  Quality quality;
  uint64_t nonzero_weights = 0;
  // Its final weight in the Hedge mixture of all the candidates.
  double hedge_weight = 0;
  // Whether no other candidate beats it in both loss and size.
  bool on_frontier = false;
  bool chosen = false;
  // What it is ranked by: its log loss, or 1 minus another metric.
  std::optional<double> loss = std::nullopt;
};

struct Tuning {
  Metric::Name metric = Metric::LOG_LOSS;
  std::vector<Candidate> candidates;  // Sorted with the best first.
  std::optional<double> mixture_log_loss;
  double hedge_eta = 1;
};

// Returns whether any candidate has a half-life set.
inline bool TriesHalfLives(const Tuning& tuning) {
  return std::ranges::any_of(tuning.candidates, [](const Candidate& one) {
    return one.settings.has_half_life();
  });
}

// One change that `tune --auto` has tried.
struct Choice {
  // One of "history", "roles", "rates", "crosses", "factors", "passes" and
  // "bits".
  std::string step;
  std::vector<std::string> flags;  // The change, as arguments of `train`.
  std::string reason;
  double loss = 0;  // As in Candidate, on rows before they were learned.
  double gain = 0;  // The loss before the change, minus `loss`.
  bool kept = false;
};

// What `tune --auto` did.
struct Search {
  Metric::Name metric = Metric::LOG_LOSS;
  uint64_t rows = 0;  // The number of rows that the trials ran on.
  uint64_t trials = 0;
  double seconds = 0;
  double first_loss = 0;  // The loss with only the user's flags.
  std::vector<Choice> choices;
};

// The metrics on the held-out rows after each pass.
struct Validation {
  std::vector<Quality> passes;
  size_t best_pass = 0;  // Counted from 1.
};

// The rows that have one value in a column of `eval --by`.
struct Slice {
  std::string value;
  uint64_t rows = 0;
  uint64_t positives = 0;
  std::optional<double> click_rate;
  Quality quality;
  // Whether some of its rows may be counted in Slicing::others instead.
  bool partial = false;
  std::optional<Quality> baseline = std::nullopt;

  // Returns the log loss minus the baseline's, if both are defined.
  std::optional<double> LossDifference() const {
    if (!baseline || !baseline->log_loss || !quality.log_loss)
      return std::nullopt;
    return *quality.log_loss - *baseline->log_loss;
  }
};

struct Slicing {
  std::string column;
  std::vector<Slice> slices;  // Sorted with the largest first.
  // All the rows whose values are not listed in `slices`.
  std::optional<Slice> others;
};

// The result of `eval --group`.
struct Grouping {
  uint64_t groups = 0;
  uint64_t scored_groups = 0;  // Groups that have rows of both classes.
  std::optional<double> auc;   // The weighted mean AUC of those groups.
  uint64_t clicked_groups = 0;
  uint32_t at = 0;
  // The means over the groups that have a click, of nDCG at `at`, and of the
  // reciprocal rank of the first click.
  std::optional<double> ndcg;
  std::optional<double> mrr;
};

// A metric minus the baseline's, and its 95% confidence interval.
struct Difference {
  std::optional<double> mean;
  std::optional<double> low;
  std::optional<double> high;
};

// The result of `eval --baseline`.
struct Comparison {
  Quality baseline;
  Difference log_loss = {};
  std::optional<Grouping> grouping = std::nullopt;  // That of the baseline.
  Metric::Name metric = Metric::LOG_LOSS;
  Difference of_metric = {};
};

// A weight, with the names of the features that hash to its slot.
struct NamedWeight {
  uint64_t slot = 0;
  float weight = 0;
  uint64_t rows = 0;
  std::vector<std::string> names;
  bool more_names = false;  // Whether `names` was cut short.
};

struct FieldImportance {
  std::string field;
  uint64_t rows = 0;
  // The standard deviation, over all rows, of the field's part of the margin.
  double importance = 0;
};

struct PairImportance {
  std::array<std::string, 2> fields;
  // The root mean square of the pair's weights over the factors.
  double weight = 0;
  // As in FieldImportance. It is set only if rows were given.
  std::optional<double> importance;
  uint64_t rows = 0;
};

// The result of `inspect`.
struct Inspection {
  ExportHeader model;
  bool is_export = false;
  double table_use = 0;
  std::optional<double> estimated_features;  // Unset if the table is full.
  // The estimated features minus the slots in use.
  std::optional<double> estimated_collisions;
  // These two are filled only if rows were given, with the largest first.
  std::vector<NamedWeight> weights;
  std::vector<FieldImportance> fields;
  std::vector<PairImportance> pairs;  // Sorted with the strongest first.
};

// Statistics of one column over a set of rows.
struct ColumnState {
  double empty = 1;    // The share of rows in which it is empty.
  double values = 0;   // The number of distinct values in a day.
  double unknown = 0;  // The share of its cells that have no weight.
};

// How a column in the checked rows differs from that in the reference days.
struct ColumnDrift {
  bool drifted() const { return severity > 1; }

  std::string column;
  ColumnState today;
  ColumnState reference;
  // The share of its cells whose value no reference day has.
  double new_values = 0;
  // The distance from the nearest reference day, from 0 to 1.
  double shift = 0;
  // The change in the mean of its part of the log-odds.
  double margin_shift = 0;
  // Its largest change, as a multiple of the threshold for that change.
  double severity = 0;
  std::string reason = {};  // Empty unless it has drifted.
};

// The result of `check`.
struct Drift {
  std::vector<ColumnDrift> columns;  // Sorted with the worst first.
  // It is 0 if the reference is the model's own counts. Of each column, only
  // `today` and `reference.empty` are then measured.
  uint64_t reference_days = 0;
  uint64_t reference_rows = 0;
  double mean_prediction = 0;
  double reference_mean_prediction = 0;
};

// One attempt of `train --follow` to replace its export.
struct Publication {
  std::string path;
  uint64_t rows = 0;  // All that the model has learned.
  Quality latest;     // The progressive metrics of its last rows, without AUC.
  // The seconds since the last of those rows arrived, and the files that wait.
  double lag_seconds = 0;
  uint64_t waiting_files = 0;
  uint64_t fingerprint = 0;
  std::string objection = {};  // Why it was held back, or else empty.
};

// What one run of `train --follow` did.
struct Following {
  uint64_t learned_files = 0;
  uint64_t skipped_files = 0;
  uint64_t publications = 0;
};

// Each command sets only the fields that apply to it.
struct Summary {
  double RowsPerSecond() const {
    return std::round(static_cast<double>(rows_read) / seconds);
  }

  bool reads_rows = true;
  uint64_t rows = 0;  // The rows in one pass, not counting skipped ones.
  std::optional<uint64_t> impressions;
  std::optional<uint64_t> positives;
  std::optional<uint64_t> skipped_rows;
  std::optional<Quality> quality;
  std::optional<uint64_t> nonzero_weights;
  std::optional<uint64_t> factor_vectors;
  std::optional<uint64_t> fingerprint;

  std::optional<Tuning> tuning;
  std::optional<Search> search;
  // The arguments with which `train` gives the same model as `tune` did.
  std::vector<std::string> chosen_flags;
  std::optional<Validation> validation;
  std::vector<Slicing> slicings;
  std::optional<Grouping> grouping;
  std::optional<Comparison> comparison;
  // Why a release gate or `check` failed. The list is empty if all passed.
  std::optional<std::vector<std::string>> objections;
  std::optional<Inspection> inspection;
  std::optional<Drift> drift;
  std::optional<Following> following;
  std::optional<Calibration> calibration_map;
  // The metrics without `calibration_map`, on the rows that it was fitted on.
  std::optional<Quality> uncalibrated;

  double seconds = 0;
  uint64_t rows_read = 0;  // The rows that this process read in all passes.
  // The slowest stage, and what would speed it up.
  std::string limited_by;
  std::string advice;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_SUMMARY_H_
