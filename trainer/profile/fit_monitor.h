// Notices rows that no longer fit a model, by comparing them with the counts
// that it stores. docs/defaults.md states the rules.
//
//   options.listener = monitor;
//   ... read the stream ...
//   FTRL_RETURN_IF_ERROR(ActOnMisfits(monitor->Finish(), ...));

#ifndef FTRL_TRAINER_PROFILE_FIT_MONITOR_H_
#define FTRL_TRAINER_PROFILE_FIT_MONITOR_H_

#include <array>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "io/base/hash_tables.h"
#include "io/reader/block_reader.h"
#include "model/model.pb.h"
#include "model/table/key_checker.h"
#include "trainer/checkpoint.pb.h"
#include "trainer/run.h"
#include "trainer/stream/row_stream.h"

namespace ftrl {

// One way in which rows do not fit.
struct Misfit {
  std::string column;  // Empty if it concerns the labels or a key.
  std::string reason;  // A whole clause, which names the column.
  enum class Certainty : uint8_t {
    kInDoubt,  // The rows may well be right.
    kInFiles,  // It is wrong for a whole log, but not for every subset of one.
    kInAnyRow,
  };
  Certainty certainty = Certainty::kInFiles;
  bool is_emptied = false;
};

// The stream's own batches do not say which column a feature is from. So this
// parses the first rows a second time, and then a few rows of ever fewer
// blocks.
class FitMonitor final : public StreamListener {
 public:
  // Returns whether the model has learned anything about a feature's hash.
  using FeatureTest = std::function<bool(uint64_t hash)>;

  // `is_known` is called on the thread that reads the stream, before that gets
  // the feature's row. If it is null, values are not judged.
  FitMonitor(InputCounts counts, FeatureTest is_known)
      : counts_(std::move(counts)), is_known_(std::move(is_known)) {}

  void OnSchema(const Schema& schema) override;
  void OnBlock(const Block& block) override;
  void OnBatch(const Batch& batch) override;

  // Call it after the stream has ended.
  std::vector<Misfit> Finish() const;

 private:
  // The file and the offset of a block in the first pass.
  using Place = std::pair<uint32_t, uint64_t>;

  struct ParsedSample {
    Place place;
    RowBatch rows;
    FeatureRows features;  // Its fields are indices into `columns_`.
  };

  // The sampled rows from some row to the latest.
  struct Stretch {
    uint64_t first_row = 0;     // Its number in the input.
    uint64_t first_sample = 0;  // Its number among the sampled rows.
  };
  struct Values {
    void Add(uint64_t hash);

    Stretch stretch;
    uint64_t common_cells = 0;
    uint64_t tested_cells = 0;
    uint64_t unknown_cells = 0;
    // A few distinct values, which are enough to tell few from many.
    std::array<uint64_t, 5> distinct = {};
    size_t distinct_count = 0;
  };
  struct WatchedColumn {
    const ColumnCounts& usual;
    Column::Role role;
    Stretch empty = {};
    Values whole = {};
    Values since_common = {};
  };

  void Count(const ParsedSample& sample);
  // Returns whether `values` are stray text in a column that held numbers.
  static bool AreText(const WatchedColumn& column, const Values& values);
  bool IsUnknown(uint64_t hash);

  uint64_t SamplesIn(const Stretch& stretch) const {
    return samples_ - stretch.first_sample;
  }
  double ShareOf(const Stretch& stretch) const;
  static std::string Extent(const Stretch& stretch);
  bool IsEmptied(const WatchedColumn& column) const;
  bool AreUnknown(const WatchedColumn& column, const Values& values) const;
  // Returns whether the rows of `stretch` are those of one campaign or the
  // like, whose other values may all be new.
  bool IsSubset(const Stretch& stretch) const;

  const InputCounts counts_;
  const FeatureTest is_known_;

  // These two do not change after OnSchema.
  HashMap<std::string, uint32_t> column_numbers_;
  HashSet<uint64_t> common_;

  // Only OnBlock uses these.
  std::unique_ptr<ParserCache> parsers_;
  std::optional<KeyChecker> keys_;
  absl::Status key_status_;
  std::vector<uint32_t> column_of_field_;
  uint64_t blocks_ = 0;
  uint64_t next_block_ = 0;
  uint64_t rows_parsed_ = 0;
  uint64_t cells_parsed_ = 0;

  std::mutex mutex_;
  std::deque<ParsedSample> pending_;  // Guarded by `mutex_`.

  // Only the thread that reads the stream uses these.
  std::vector<WatchedColumn> columns_;
  // A model that is learning soon knows these values, so they are remembered.
  HashSet<uint64_t> unknown_;
  uint64_t rows_ = 0;
  uint64_t samples_ = 0;
};

// Returns a misfit if the rows' clicks, or their other rows, are ten times as
// frequent or as rare as the model's, beyond chance. If `sums` holds the
// predictions of a fixed model, set `are_scores`: a rate that it foresees fits.
std::optional<Misfit> JudgeClickRate(const InputCounts& counts,
                                     const LossSums& sums, bool are_scores);

// Returns a stop for the misfits that are certain, unless --allow-drift is
// given, and warns of the others. Only a command's regular files count as a
// whole log.
absl::Status ActOnMisfits(const std::vector<Misfit>& misfits,
                          const std::vector<InputPath>& inputs,
                          const RunOptions& run,
                          const Environment& environment);

// Returns a monitor for the rows that `scorer` scores, which must outlive it.
std::shared_ptr<FitMonitor> MonitorOf(const Scorer& scorer);

}  // namespace ftrl

#endif  // FTRL_TRAINER_PROFILE_FIT_MONITOR_H_
