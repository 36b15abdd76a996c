// What a command found.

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

namespace ftrl {

// Weighted, in nats; unset where undefined.
struct Quality {
  std::optional<double> log_loss;
  std::optional<double> auc;
  std::optional<double> normalized_entropy;
  std::optional<double> calibration;
};

struct Candidate {
  LearningSettings settings;
  Quality quality;
  uint64_t nonzero_weights = 0;
  double hedge_weight = 0;
  bool on_frontier = false;
  bool chosen = false;
};

struct Tuning {
  std::vector<Candidate> candidates;  // The best first.
  std::optional<double> mixture_log_loss;
  double hedge_eta = 1;
};

inline bool TriesHalfLives(const Tuning& tuning) {
  return std::ranges::any_of(tuning.candidates, [](const Candidate& one) {
    return one.settings.has_half_life();
  });
}

// One change that `tune --auto` has weighed.
struct Choice {
  std::string step;  // "roles", "rates", "crosses", "factors" or "bits".
  std::vector<std::string> flags;  // As arguments.
  std::string reason;
  double log_loss = 0;  // Of frozen models on later rows.
  double gain = 0;      // The loss before it, less that.
  bool kept = false;
};

struct Search {
  uint64_t rows = 0;  // That it tried settings on.
  uint64_t trials = 0;
  double seconds = 0;
  double first_log_loss = 0;  // With the user's flags alone.
  std::vector<Choice> choices;
};

struct Validation {
  std::vector<Quality> passes;
  size_t best_pass = 0;  // From 1.
};

struct Slice {
  std::string value;
  uint64_t rows = 0;
  uint64_t positives = 0;
  std::optional<double> click_rate;
  Quality quality;
  bool partial = false;  // Some of its rows may be among the others.
  std::optional<Quality> baseline = std::nullopt;

  // Its log loss less the baseline's.
  std::optional<double> Difference() const {
    if (!baseline || !baseline->log_loss || !quality.log_loss)
      return std::nullopt;
    return *quality.log_loss - *baseline->log_loss;
  }
};

struct Slicing {
  std::string column;
  std::vector<Slice> slices;  // The largest first.
  std::optional<Slice> others;
};

struct Grouping {
  uint64_t groups = 0;
  uint64_t scored_groups = 0;  // Those with both classes.
  std::optional<double> auc;   // Their mean, by weight.
};

struct Comparison {
  Quality baseline;
  // The log loss less the baseline's, and its 95% interval.
  std::optional<double> difference;
  std::optional<double> low;
  std::optional<double> high;
};

struct NamedWeight {
  uint64_t slot = 0;
  float weight = 0;
  uint64_t rows = 0;
  std::vector<std::string> names;  // All that share the slot,
  bool more_names = false;         // unless they are too many.
};

struct FieldImportance {
  std::string field;
  uint64_t rows = 0;
  // The standard deviation, over all rows, of its part of the margin.
  double importance = 0;
};

struct PairImportance {
  std::array<std::string, 2> fields;
  double weight = 0;  // The root mean square over the blocks.
  // From rows: as for a field.
  std::optional<double> importance;
  uint64_t rows = 0;
};

struct Inspection {
  ExportHeader model;
  bool is_export = false;
  double table_use = 0;
  std::optional<double> estimated_features;    // Unset if the table is full.
  std::optional<double> estimated_collisions;  // Features less slots in use.
  // From rows; the largest first.
  std::vector<NamedWeight> weights;
  std::vector<FieldImportance> fields;
  std::vector<PairImportance> pairs;  // The strongest first.
};

// What one column holds in some rows.
struct ColumnState {
  double empty = 1;    // The share of the rows.
  double values = 0;   // Distinct, in a day.
  double unknown = 0;  // The share of its cells that have no weight.
};

struct ColumnDrift {
  bool drifted() const { return severity > 1; }

  std::string column;
  ColumnState today;
  ColumnState reference;
  double new_values = 0;    // The share of its cells that no good day has.
  double shift = 0;         // From the nearest good day, from 0 to 1.
  double margin_shift = 0;  // Of the mean of its part of the log-odds.
  double severity = 0;  // Its largest movement, over the threshold for that.
  std::string reason = {};  // If it has drifted.
};

struct Drift {
  std::vector<ColumnDrift> columns;  // The worst first.
  uint64_t reference_days = 0;
  uint64_t reference_rows = 0;
  double mean_prediction = 0;
  double reference_mean_prediction = 0;
};

// A field is set where it applies to the command.
struct Summary {
  double RowsPerSecond() const {
    return std::round(static_cast<double>(rows_read) / seconds);
  }

  bool reads_rows = true;
  uint64_t rows = 0;  // Of one pass, without the skipped ones.
  std::optional<uint64_t> impressions;
  std::optional<uint64_t> positives;
  std::optional<uint64_t> skipped_rows;
  std::optional<Quality> quality;
  std::optional<uint64_t> nonzero_weights;
  std::optional<uint64_t> factor_vectors;
  std::optional<uint64_t> fingerprint;

  std::optional<Tuning> tuning;
  std::optional<Search> search;
  // Of `tune`: with these arguments, `train` gives the same model.
  std::vector<std::string> chosen_flags;
  std::optional<Validation> validation;
  std::vector<Slicing> slicings;
  std::optional<Grouping> grouping;
  std::optional<Comparison> comparison;
  // Why the release gates or the check said no. Empty if they passed.
  std::optional<std::vector<std::string>> objections;
  std::optional<Inspection> inspection;
  std::optional<Drift> drift;
  std::optional<Calibration> calibration_map;
  std::optional<Quality> uncalibrated;  // On the rows that it was fitted on.

  double seconds = 0;
  uint64_t rows_read = 0;  // By this process, over all passes.
  // The slowest stage, and what would speed it up.
  std::string limited_by;
  std::string advice;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_SUMMARY_H_
