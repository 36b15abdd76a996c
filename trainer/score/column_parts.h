// A row's margin, split among the columns of `--contributions`. A cross or a
// pair is shared equally among its columns, which is its Shapley value against
// an empty row.

#ifndef FTRL_TRAINER_SCORE_COLUMN_PARTS_H_
#define FTRL_TRAINER_SCORE_COLUMN_PARTS_H_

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
  size_t PlaceOf(absl::string_view field, absl::string_view name) const;

  const Scorer& scorer_;
  const size_t count_;
  HashMap<std::string, size_t> places_;
  NamedRow named_;
  PairTerms pairs_;
};

// Of those that the model can never have.
void WarnOfUnknownContributions(const PredictRequest& request,
                                const Schema& schema, Observer& observer);

}  // namespace ftrl

#endif  // FTRL_TRAINER_SCORE_COLUMN_PARTS_H_
