// The cells that `--uncertainty`, `--contributions` and `--explain` put after a
// row's prediction.

#ifndef FTRL_TRAINER_SCORE_EXPLAINER_H_
#define FTRL_TRAINER_SCORE_EXPLAINER_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "io/base/hash_tables.h"
#include "io/crosses/named_row.h"
#include "io/observer.h"
#include "model/factors/pair_terms.h"
#include "model/scorer.h"
#include "trainer/run.pb.h"
#include "trainer/stream/batch.h"

namespace ftrl {

// A row's margin, split among the columns of `--contributions`. A cross or a
// pair is shared equally among its columns, which is its Shapley value against
// an empty row.

// One thread at a time.
class ColumnParts {
 public:
  // `scorer` must outlive it.
  ColumnParts(const PredictRequest& request, const Scorer& scorer);

  // Appends each column's part, and then the rest of the margin; NaN for a bad
  // row. The batch is scored, and has the names of its features.
  absl::Status Append(const Batch& batch, size_t row, std::vector<double>& out);

 private:
  // `count_` if it is not listed. `ts.hour` belongs to `ts`, unless it is
  // listed itself, and a feature with no field is known by its name.
  size_t IndexOf(absl::string_view field, absl::string_view name) const;

  const Scorer& scorer_;
  const size_t count_;
  HashMap<std::string, size_t> indices_;
  NamedRow named_;
  PairTerms pairs_;
};

// Of those that the model can never have.
void WarnOfUnknownContributions(const PredictRequest& request,
                                const Schema& schema, Observer& observer);

// One thread at a time.
class Explainer {
 public:
  // The first two must outlive it.
  Explainer(const PredictRequest& request, const Scorer& scorer, char delimiter)
      : request_(request),
        scorer_(scorer),
        delimiter_(delimiter),
        columns_(request, scorer),
        named_(scorer.shared_schema()) {}

  // For the last two, the batch must have the names of its features.
  void Append(const Batch& batch, size_t row, std::string& out);

  // The first error of any Append.
  const absl::Status& status() const { return status_; }

 private:
  struct Contribution {
    const NamedRow::Feature* feature;
    // If that is null, one of these.
    const PairTerm* pair;
    const char* name;
    float amount;
  };

  void FindContributions(const Batch& batch, size_t row);
  void AppendName(const Contribution& contribution, std::string& out) const;

  const PredictRequest& request_;
  const Scorer& scorer_;
  const char delimiter_;
  ColumnParts columns_;
  std::vector<double> parts_;
  NamedRow named_;
  PairTerms pairs_;
  Buffer<float> amounts_;
  Buffer<uint64_t> order_;
  std::vector<Contribution> contributions_;
  absl::Status status_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_SCORE_EXPLAINER_H_
