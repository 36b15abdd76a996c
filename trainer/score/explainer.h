// The cells that `--uncertainty`, `--contributions` and `--explain` put after a
// row's prediction.

#ifndef FTRL_TRAINER_SCORE_EXPLAINER_H_
#define FTRL_TRAINER_SCORE_EXPLAINER_H_

#include <string>
#include <vector>

#include "io/crosses/named_row.h"
#include "model/factors/pair_terms.h"
#include "model/scorer.h"
#include "trainer/run.pb.h"
#include "trainer/score/column_parts.h"
#include "trainer/stream/parse_worker.h"

namespace ftrl {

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
