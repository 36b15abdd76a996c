// What some rows hold, column by column. The warnings of a run, the roles that
// `tune --auto` tries and the verdict of `check` are all functions of a
// Profile.
//
//   Profiler profiler;
//   for (each piece of a stream) profiler.Add(*piece.batch, piece.range);
//   const Profile profile = profiler.Finish();

#ifndef FTRL_TRAINER_PROFILE_PROFILE_H_
#define FTRL_TRAINER_PROFILE_PROFILE_H_

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/base/buffer.h"
#include "model/margin.h"
#include "trainer/profile/value_sample.h"
#include "trainer/stream/batch.h"

namespace ftrl {

class Weights;

// A column, or for VW text and libffm a namespace or field. Each item of a list
// is a cell, and a numeric 0 is no cell. The value of a numeric cell is its
// sign and size, in halves of powers of two.
struct ColumnProfile {
  // So many cells are enough to tell numbers, times and lists by their text.
  static constexpr size_t kFirstCells = 2048;

  uint64_t filled() const { return filled_rows[0] + filled_rows[1]; }

  // Columns are numbered in the order of their first cells.
  size_t number = 0;
  ClassCounts filled_rows = {};
  uint64_t cells = 0;
  ValueSample values;

  // These are counted only without a model.
  uint64_t runs = 0;  // Stretches of consecutive rows that have one value.
  uint64_t large_cells = 0;  // Whose numbers are above 100 in size.
  // By label: the first value, and whether there has been another.
  std::array<std::optional<uint64_t>, 2> first_value;
  std::array<bool, 2> varies = {};
  // The text of the first cells, cut to 256 bytes each, if the rows had names.
  std::vector<std::string> first_cells;

  // These need a model. They count the cells that have no weight, and sum the
  // column's own terms of the margin, without crosses and pairs.
  uint64_t unknown = 0;
  MarginSum terms = 0;
  uint64_t exponents = 0;  // The sum of the exponent fields of the numbers.
};

struct Profile {
  uint64_t rows() const { return classes[0] + classes[1]; }
  // An empty profile if no row has had that column.
  const ColumnProfile& Of(const std::string& column) const;
  // The names of the columns, by ColumnProfile::number.
  std::vector<std::string> Names() const;
  // Whether it has the counts that a copy of those rows would, in any order.
  bool HasSameRowsAs(const Profile& other) const;
  // Copies the text of the first cells from a profile of the same input's head.
  void TakeTextFrom(const Profile& head);

  ClassCounts classes = {};
  uint64_t cells = 0;
  uint64_t heavy_rows = 0;  // With an importance above 20.
  uint64_t aggregated_rows = 0;
  double predicted = 0;  // The clicks that a model expects, if there is one.
  std::map<std::string, ColumnProfile> columns;
};

// Fills a profile from batches, which it only reads. Not thread-safe.
class Profiler {
 public:
  // With `weights`, which must outlive it, batches must have been scored. It
  // then counts only what does not depend on the order of the rows, so that
  // each thread can profile its own batches.
  explicit Profiler(const Weights* weights = nullptr) : weights_(weights) {}

  // Takes the next good rows, in order. The batch must have its features.
  void Add(const Batch& batch, RowRange range);

  // Adds the counts of other rows. Both profilers must have weights.
  void Merge(const Profiler& other);

  // The counts so far. The columns have no `values` until Finish.
  const Profile& counts() const { return profile_; }

  // The profile of the rows so far. More may be added afterwards.
  Profile Finish() const;

 private:
  struct Tally {
    ColumnProfile& column;
    const uint64_t numeric_hash;  // That of a numeric column's one feature.
    uint64_t next_row = 0;        // One past the last that had a cell.
    uint64_t last_value = 0;
    ValueSampler sampler = {};
  };
  struct SampledCell {
    ValueSampler* sampler;
    uint64_t value;
    uint64_t row;
    bool label;
  };

  Tally& TallyOf(const std::string& name);

  const Weights* const weights_;
  Profile profile_;
  uint64_t predicted_ = 0;     // In fixed point, so that it sums in any order.
  std::deque<Tally> tallies_;  // By ColumnProfile::number.
  // These last for one call of Add.
  std::vector<Tally*> tallies_by_field_;
  Buffer<float> feature_weights_;
  Buffer<SampledCell> sampled_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_PROFILE_PROFILE_H_
