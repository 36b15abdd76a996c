// Counts the missing and the unknown cells of a request, by column.
//
// A cell is missing if neither its row nor the context has a feature of the
// column. It is unknown if it has features, but none of them has a weight or
// was among the column's common values in training.

#ifndef FTRL_SERVER_CELL_COUNTER_H_
#define FTRL_SERVER_CELL_COUNTER_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "io/base/buffer.h"
#include "io/base/hash_tables.h"
#include "io/rows/row_batch.h"
#include "model/scorer.h"

namespace ftrl {

// The feature columns of a model, and what is usual for them.
struct CountedColumns {
  struct Entry {
    std::string name;
    bool is_usually_filled = false;
    bool is_usually_known = false;
    bool has_weights = true;  // A column that only gives history has none.
  };

  explicit CountedColumns(const Scorer& scorer);

  std::vector<Entry> entries;
  HashMap<std::string, uint32_t> by_name;  // Indices into `entries`.
  HashSet<uint64_t> common;  // The hashes of all columns' common values.
};

struct CellCounts {
  uint64_t missing = 0;
  uint64_t unknown = 0;
};

// For each request, call Start, Add for each batch of rows, and Finish. Not
// thread-safe.
class CellCounter {
 public:
  // `columns` and `fields` must outlive this object. `fields` may grow.
  CellCounter(Scorer scorer, const CountedColumns& columns,
              const FieldTable& fields);

  // The features must have their fields, and no crosses. Call these just after
  // scoring the same features, while their weights are still in the cache.
  void Start(const FeatureRows& context);
  void Add(const FeatureRows& rows);

  // Returns the counts for each entry of `columns`, and then one more with the
  // unknown cells of all other fields. They are valid until the next Finish.
  std::span<const CellCounts> Finish();

 private:
  // The cells of one field in the current request.
  struct Tally {
    // The last values of `row_` that were counted in `filled` and in `known`.
    uint64_t filled_row = 0;
    uint64_t known_row = 0;
    uint32_t filled = 0;
    uint32_t known = 0;
    uint32_t column = 0;
    bool is_new_key = false;
    bool is_filled_by_context = false;
    bool is_known_by_context = false;
  };

  void AddNewFields();

  const Scorer scorer_;
  const CountedColumns& columns_;
  const FieldTable& fields_;
  std::vector<Tally> tallies_;  // Indexed by field.
  Buffer<uint32_t> touched_;    // The fields that the request has filled.
  Buffer<float> weights_;
  uint64_t row_ = 0;
  uint64_t context_row_ = 0;
  std::vector<CellCounts> counts_;
};

}  // namespace ftrl

#endif  // FTRL_SERVER_CELL_COUNTER_H_
