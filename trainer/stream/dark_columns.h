// Finds the columns of a model that have gone dark in new rows: those that are
// empty, and those whose few values it has never seen.

#ifndef FTRL_TRAINER_STREAM_DARK_COLUMNS_H_
#define FTRL_TRAINER_STREAM_DARK_COLUMNS_H_

#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "io/base/hash_tables.h"
#include "io/observer.h"
#include "io/reader/parser_cache.h"

namespace ftrl {

// Whether a model has learned from any of the features with these hashes.
using FeatureTest = std::function<bool(std::span<const uint64_t> hashes)>;

class DarkColumns {
 public:
  // `stored` is the model's schema, and `schema` the run's. Both must outlive
  // it.
  DarkColumns(const Schema& schema, const Schema& stored, FeatureTest is_known);

  // Takes in each block in turn, and soon passes over them.
  void Look(const Block& block);

  // Once the first block has been looked at, and before the model learns from
  // it. Look may run meanwhile.
  void ReportUnknown(Observer& observer);
  // After the last Look.
  void ReportEmpty(Observer& observer) const;

 private:
  struct Values {
    std::string column;
    uint64_t uses = 0;
    std::vector<uint64_t> hashes = {};  // Distinct, until there are too many.
    std::string example = {};
  };

  void AddFeatures(bool in_first_block);

  FeatureTest is_known_;
  ParserCache parsers_;
  RowBatch batch_;
  FeatureRows features_;
  HashSet<std::string> categories_;
  std::set<std::string> unfilled_;
  std::vector<bool> filled_;          // By field.
  std::vector<Values> first_values_;  // Likewise.
  uint64_t rows_ = 0;
  uint64_t blocks_ = 0;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_DARK_COLUMNS_H_
