// Computes the cells that --uncertainty, --contributions and --explain add
// after a row's prediction.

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

// Splits a row's margin among the columns of --contributions. A cross or a pair
// is shared equally among its columns, which gives their Shapley values against
// an empty row. Not thread-safe.
class ColumnParts {
 public:
  // `scorer` must outlive this object.
  ColumnParts(const PredictRequest& request, const Scorer& scorer);

  // Appends each column's part to `out`, and then the rest of the margin. All
  // are NaN for a bad row. `batch` must be scored and have feature names.
  absl::Status Append(const Batch& batch, size_t row, std::vector<double>& out);

 private:
  // Returns the index of a feature's column, or `count_` if it is not listed.
  // `ts.hour` belongs to `ts` unless it is listed itself. A feature without a
  // field is looked up by its name.
  size_t IndexOf(absl::string_view field, absl::string_view name) const;

  const Scorer& scorer_;
  const size_t count_;
  HashMap<std::string, size_t> indices_;
  NamedRow named_;
  PairTerms pairs_;
};

// Warns about each column of --contributions that the model cannot have.
void WarnOfUnknownContributions(const PredictRequest& request,
                                const Schema& schema, Observer& observer);

// Formats the extra cells of a prediction's line. Not thread-safe.
class Explainer {
 public:
  // `request` and `scorer` must outlive this object.
  Explainer(const PredictRequest& request, const Scorer& scorer, char delimiter)
      : request_(request),
        scorer_(scorer),
        delimiter_(delimiter),
        columns_(request, scorer),
        named_(scorer.shared_schema()) {}

  // Appends the cells for `row`, each after a delimiter. `batch` must be
  // scored, and must have feature names for --contributions and --explain.
  void Append(const Batch& batch, size_t row, std::string& out);

  // Returns the first error that any call of Append met.
  const absl::Status& status() const { return status_; }

 private:
  // Appends the names and amounts of the row's largest terms, in order, and
  // returns how many there are.
  size_t AppendLargestTerms(const Batch& batch, size_t row, std::string& out);
  // Escapes and quotes the name at the end of `out`, which begins at `start`.
  void EscapeName(size_t start, std::string& out) const;

  const PredictRequest& request_;
  const Scorer& scorer_;
  const char delimiter_;
  ColumnParts columns_;
  std::vector<double> parts_;
  NamedRow named_;
  PairTerms pairs_;
  Buffer<float> amounts_;
  Buffer<uint64_t> order_;
  absl::Status status_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_SCORE_EXPLAINER_H_
