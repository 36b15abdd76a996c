// Statistics of a set of rows, column by column. The defaults of a new model,
// the roles that `tune --auto` tries and the verdict of `check` are all
// computed from a Profile.
//
//   Profiler profiler;
//   for (each item of a stream) profiler.Add(*item.batch, item.range);
//   const Profile profile = profiler.Finish();

#ifndef FTRL_TRAINER_PROFILE_PROFILE_H_
#define FTRL_TRAINER_PROFILE_PROFILE_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/base/buffer.h"
#include "model/margin.h"
#include "trainer/profile/value_sample.h"
#include "trainer/stream/batch.h"

namespace ftrl {

class Weights;

// The statistics of one column, or of one namespace or field in VW text and
// libffm. Each item of a list counts as a cell, and a numeric 0 does not. The
// value of a numeric cell is its sign and magnitude, with two steps for each
// power of two.
struct ColumnProfile {
  // This many cells are enough to recognize numbers, times and lists by their
  // text.
  static constexpr size_t kMaxTexts = 2048;

  struct Cell {
    uint64_t hash;
    uint32_t row;
    float number;  // NaN unless the cell is numeric, or its text is a number.
  };

  uint64_t filled() const { return filled_rows[0] + filled_rows[1]; }

  // Columns are numbered in the order of their first cells.
  size_t number = 0;
  ClassCounts filled_rows = {};  // The rows that have at least one cell.
  uint64_t cells = 0;
  ValueSample values;

  // The following are filled only by a Profiler without weights.
  uint64_t runs = 0;  // Stretches of consecutive rows that have one value.
  uint64_t large_cells = 0;  // Cells with a magnitude above 100.
  uint64_t raw_cells = 0;    // Cells with a magnitude above 5.
  uint64_t plain_cells = 0;  // Categories whose value is 1.
  // The text of up to kMaxTexts evenly spaced cells, from the first on,
  // truncated to 256 bytes each. It is empty unless the batches kept feature
  // names.
  std::vector<std::string> texts;
  // Only the profile of a head has every cell, and it has no `values`.
  std::vector<Cell> every_cell;

  // The following are filled only by a Profiler with weights.
  uint64_t unknown = 0;    // Cells that have no weight.
  MarginSum terms = 0;     // The sum of its terms, without crosses and pairs.
  uint64_t exponents = 0;  // The sum of the exponent fields of the numbers.
};

struct Profile {
  uint64_t rows() const { return classes[0] + classes[1]; }
  // Returns an empty profile if no row has had that column.
  const ColumnProfile& Of(const std::string& column) const;
  // Returns the names of the columns, indexed by ColumnProfile::number.
  std::vector<std::string> Names() const;
  // Returns whether the counts match those of `other`, as they do for the same
  // rows in any order.
  bool HasSameRowsAs(const Profile& other) const;
  // Returns whether the labels come in long runs, as in a file that is sorted
  // by them. It needs a Profiler without weights.
  bool AreLabelsGrouped() const {
    return label_runs <= 2 || 2 * label_runs < std::min(classes[0], classes[1]);
  }

  ClassCounts classes = {};
  uint64_t cells = 0;

  uint64_t aggregated_rows = 0;
  // Stretches of rows with one label. Only a Profiler without weights counts
  // them.
  uint64_t label_runs = 0;
  double predicted = 0;  // The clicks that the model expects, if there is one.
  std::map<std::string, ColumnProfile> columns;
  // Each row's, in the profile of a head. That of an aggregated row is its
  // click rate.
  std::vector<float> labels;
};

// Keeps the first, third and so on of `texts`, to make room in an even sample.
void KeepEveryOther(std::vector<std::string>& texts);

// Numbers the distinct `keys` from 0, in the order of their first uses, and
// returns the number of each key. The keys must be well mixed.
std::vector<uint32_t> NumberDistinct(std::span<const uint64_t> keys);

// Builds a Profile from batches, without changing them. It is not thread-safe.
class Profiler {
 public:
  // If `weights` is given, it must outlive the profiler, and batches must have
  // been scored. The profiler then counts only what does not depend on the
  // order of the rows, so each thread can profile its own batches for a later
  // Merge.
  explicit Profiler(const Weights* weights = nullptr) : weights_(weights) {}

  // Returns a profiler for a head, which is few enough rows to keep every cell.
  static Profiler ForHead() {
    Profiler profiler;
    profiler.keeps_cells_ = true;
    return profiler;
  }

  // Adds the next rows, in input order. `range` must hold no bad rows, and the
  // batch must have kept its features.
  void Add(const Batch& batch, RowRange range);

  // Adds the counts of `other`. Both profilers must have weights.
  void Merge(const Profiler& other);

  // Returns the counts so far. Only Finish fills in `predicted` and the
  // columns' `values`.
  const Profile& counts() const { return profile_; }

  // Returns the profile. The profiler must not be used afterwards.
  Profile Finish();

 private:
  struct Tally {
    const std::string& name;
    ColumnProfile& column;
    const uint64_t numeric_hash;  // The hash of a numeric column's feature.
    uint64_t next_row = 0;        // One past the last row that had a cell.
    uint64_t last_value = 0;
    // Every `text_step`-th of the cells with text is kept.
    uint64_t cells_with_text = 0;
    uint64_t text_step = 1;

    ValueSampler sampler = {};
  };
  struct SampledCell {
    ValueSampler* sampler;
    uint64_t value;
    uint32_t row;
    bool label;
  };

  Tally& TallyOf(const std::string& name);
  // Sets `tallies_by_field_` for the features from `first` up to `last`.
  void FindTallies(const BatchFeatures& features, size_t first, size_t last);
  // Counts the cells of row `r`, which is the profile's next row. It writes
  // those that belong in a sample to `out`, and returns the end of what it
  // wrote.
  template <bool kHasWeights>
  SampledCell* CountCells(const FeatureRows& features, size_t r, bool label,
                          const float* weights, SampledCell* out);

  // Records the text of a cell, and returns its number or else NaN.
  float AddText(absl::string_view text, Tally& tally) const;

  bool keeps_cells_ = false;
  bool last_label_ = false;
  const Weights* const weights_;
  Profile profile_;
  uint64_t predicted_ = 0;     // In fixed point, so order does not matter.
  std::deque<Tally> tallies_;  // Indexed by ColumnProfile::number.
  // Scratch space for Add.
  std::vector<Tally*> tallies_by_field_;
  Buffer<float> feature_weights_;
  Buffer<SampledCell> sampled_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_PROFILE_PROFILE_H_
