// Scores one row at a time, for a server.
//
//   RowScorer scorer(Scorer::Load("model.export", 1).value());
//   const Triple row[] = {{"site", "news"}, {"price", "", 3.5}};
//   absl::StatusOr<Margin> margin = scorer.Score(row);

#ifndef FTRL_TRAINER_ROW_SCORER_H_
#define FTRL_TRAINER_ROW_SCORER_H_

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "io/cell_reader.h"
#include "io/crosser.h"
#include "model/scorer.h"
#include "model/slotter.h"

namespace ftrl {

// A category or an item of a list has a name, and usually the value 1. A
// numeric or bucketed column has an empty name, and its number as the value.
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

  // A field that a model of a table does not know is an error.
  template <typename Triples>
  absl::StatusOr<Margin> Score(const Triples& row) {
    StartRow();
    for (const Triple& triple : row) {
      if (!Add(triple)) return Refusal(triple);
    }
    return Finish();
  }

 private:
  static constexpr uint32_t kNoCell = ~uint32_t{0};

  void StartRow();
  uint32_t FindCell(absl::string_view field);
  uint32_t LookUpCell(absl::string_view field);
  bool Add(const Triple& triple);
  void Keep(uint32_t field, uint64_t hash, float value);
  absl::Status Refusal(const Triple& triple);
  absl::StatusOr<Margin> Finish();

  const Scorer scorer_;
  const FileLayout layout_;
  FieldTable fields_;
  const CellReader columns_;
  std::vector<absl::string_view> names_;  // By cell.
  absl::flat_hash_map<absl::string_view, uint32_t> cells_;
  uint32_t next_cell_ = 0;
  size_t fields_before_row_ = 0;
  std::string lowered_;
  Crosser crosser_;
  Slotter slotter_;

  RowBatch batch_;
  FeatureRows features_;
  FeatureRows crossed_;
  SlotRows slots_;
  Buffer<Margin> margins_;
  Buffer<float> scratch_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_ROW_SCORER_H_
