// Scores rows that are given as named features, one row or one list of
// candidates at a time. Use it to embed a model in your own server.
//
//   RowScorer scorer(Scorer::Load("model.export", 1).value());
//   const Triple row[] = {{"site", "news"}, {"price", "", 3.5}};
//   absl::StatusOr<Margin> margin = scorer.Score(row);

#ifndef FTRL_TRAINER_ROW_SCORER_H_
#define FTRL_TRAINER_ROW_SCORER_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "model/margin.h"
#include "model/scorer.h"

namespace ftrl {

// One feature of a row. `field` is the column or namespace, and the other two
// members depend on its role:
//  - A category, or an item of a list, is the name. The value is usually 1.
//  - A numeric or bucketed column, or a base margin, has an empty name and its
//    number as the value.
//  - An element of a list of numbers has a name such as `[3]`.
//  - A time is either the name, written as in the training files, or the value,
//    as a Unix time.
struct Triple {
  absl::string_view field;
  absl::string_view name;
  double value = 1;
};

// Not thread-safe: give each thread its own RowScorer. Instances made from
// copies of one Scorer share the weights. Scoring allocates memory only for an
// error, for a row larger than any before, or for a namespace that it has not
// seen recently.
class RowScorer {
 public:
  explicit RowScorer(Scorer scorer);
  RowScorer(const RowScorer&) = delete;
  RowScorer& operator=(const RowScorer&) = delete;
  ~RowScorer();

  // Returns the margin (log-odds) of `row`, which is a range of Triples. For a
  // model of a table, an unknown field is an error, unless the model was
  // trained on JSON Lines, whose rows may have new keys. Even then it is an
  // error if the field nearly matches a learned key that the row lacks.
  template <typename Triples>
  absl::StatusOr<Margin> Score(const Triples& row) {
    StartRow();
    for (const Triple& triple : row) {
      if (!Add(triple)) return Refusal(triple);
    }
    return Finish();
  }

  // Sets `margins` to what Score would return for `context` joined with each of
  // `candidates`, but hashes the context and looks up its weights only once. A
  // column may not be in both the context and a candidate. An error names the
  // row at fault, and leaves `margins` unspecified.
  template <typename Triples, typename Rows>
  absl::Status ScoreCandidates(const Triples& context, const Rows& candidates,
                               std::vector<Margin>& margins) {
    StartRow();
    absl::Status status = AddPart(context);
    for (const auto& row : candidates) {
      if (status.ok()) status = AddPart(row);
    }
    return status.ok() ? FinishCandidates(margins) : status;
  }

 private:
  class Work;

  template <typename Triples>
  absl::Status AddPart(const Triples& part) {
    for (const Triple& triple : part) {
      if (absl::Status added = AddToPart(triple); !added.ok()) return added;
    }
    return EndPart();
  }
  absl::Status AddToPart(const Triple& triple);
  absl::Status EndPart();
  absl::Status FinishCandidates(std::vector<Margin>& margins);

  void StartRow();
  bool Add(const Triple& triple);
  absl::Status Refusal(const Triple& triple);
  absl::StatusOr<Margin> Finish();

  const std::unique_ptr<Work> work_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_ROW_SCORER_H_
