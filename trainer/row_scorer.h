// Scores one row at a time, for a server.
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

// A category or an item of a list has a name, and usually the value 1. A
// numeric or bucketed column has an empty name, and its number as the value,
// and so has a base margin. An element of a list of numbers has a name such as
// `[3]`. A time is the name, written as in the model's files, or a Unix time is
// the value.
struct Triple {
  absl::string_view field;
  absl::string_view name;
  double value = 1;
};

// Give each thread its own; they share the weights. It allocates only for an
// error, a row larger than any before, or a namespace that it has not met
// lately.
class RowScorer {
 public:
  explicit RowScorer(Scorer scorer);
  RowScorer(const RowScorer&) = delete;
  RowScorer& operator=(const RowScorer&) = delete;
  ~RowScorer();

  // A field that a model of a table does not know is an error, unless the model
  // is of JSON Lines, whose rows may bring new keys.
  template <typename Triples>
  absl::StatusOr<Margin> Score(const Triples& row) {
    StartRow();
    for (const Triple& triple : row) {
      if (!Add(triple)) return Refusal(triple);
    }
    return Finish();
  }

  // Sets `margins` to what Score gives for `context` with each of `candidates`,
  // but hashes the context and looks up its weights only once. No column may be
  // in both. After an error, which names the row, `margins` is unspecified.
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
