#include "trainer/profile/advisor.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <filesystem>
#include <mutex>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "io/formats/format_table.h"
#include "model/learning/model.h"

namespace ftrl {
namespace {

// Counts runs of equal labels, to detect input that is sorted by label.
class LabelRuns {
 public:
  void Add(const Batch& batch) {
    if (runs_ > kMaxRuns) return;
    for (const Row& row : batch.rows.rows) {
      if (row.aggregated() || std::isnan(row.label)) continue;
      const bool label = row.label > 0;
      ++rows_[label];
      runs_ += std::exchange(last_label_, label) != label;
    }
  }

  bool AreSorted() const {
    const uint64_t rarer = std::min(rows_[0], rows_[1]);
    return rarer >= 10 && runs_ <= kMaxRuns &&
           (runs_ == 2 || 25 * runs_ <= rarer);
  }

 private:
  // With more runs of one label than this, the rows are mixed well enough.
  static constexpr uint64_t kMaxRuns = 4096;

  ClassCounts rows_ = {};
  uint64_t runs_ = 0;
  std::optional<bool> last_label_;
};

class Advisor final : public HeadProfiler {
 public:
  Advisor(const StreamOptions& options, Advice advice, Observer& observer)
      : options_(options.input.options),
        passes_(options.passes),
        follows_labels_(advice.learns &&
                        options.input.labels == Labels::kRequired),
        advice_(std::move(advice)),
        observer_(observer) {}

  void OnSchema(const Schema& schema) override {
    HeadProfiler::OnSchema(schema);
    schema_ = &schema;
    if (advice_.is_known) learned_ = LearnedColumns(schema, *advice_.stored);
  }

  void OnBlock(const Block& block) override {
    if (is_done()) return;
    const MemorySlice& memory = block.memory;
    // Rows in memory may be a latency-sensitive request, so profile fewer.
    divisor_ = memory.chunk ? 8 : 1;
    if (!block.layout->has_columns ||
        (memory.chunk && memory.end - memory.begin < 20))
      learned_.clear();
    place_ = PlaceOf(block.place);
    HeadProfiler::OnBlock(block);
    // The model may learn from this block before the next one is read.
    CheckValues();
    if (is_done()) CheckForLearning();
  }

  void OnBatch(const Batch& batch) override {
    if (follows_labels_ && batch.part.place.pass == 0) labels_.Add(batch);
    ReportUpTo(PlaceOf(batch.part.place));
  }

  void OnEnd() override {
    CheckForLearning();
    Enqueue(WarningsOfEmptyColumns(profiler().counts(), learned_));
    if (labels_.AreSorted())
      Enqueue(
          {"the rows are sorted by label, so the model leans to the last label "
           "and the metrics mean nothing. Shuffle the rows, or sort them by "
           "time"});
    ReportUpTo(place_);
  }

 private:
  // The pass, the file and the offset of a block.
  using Place = std::tuple<uint32_t, uint32_t, uint64_t>;

  static Place PlaceOf(const BlockPlace& place) {
    return {place.pass, place.file, place.offset};
  }

  bool WantsMore() override {
    constexpr uint64_t kRowsForValues = 1024;
    constexpr uint64_t kRowsForEmpty = 8192;
    // When clicks are rare, a leak shows only after several of them, so wait
    // for both classes.
    constexpr uint64_t kMaxRows = 65536;
    constexpr uint64_t kWantedOfEachClass = 10;
    constexpr uint64_t kMaxCells = uint64_t{4} << 20;
    const Profile& counts = profiler().counts();
    if (counts.cells >= kMaxCells || counts.rows() >= kMaxRows ||
        (counts.rows() >= ColumnProfile::kFirstCells &&
         std::min(counts.classes[0], counts.classes[1]) >= kWantedOfEachClass))
      CheckForLearning();
    if (counts.rows() >= kRowsForValues / divisor_) CheckValues();
    while (filled_ < learned_.size() &&
           counts.columns.contains(learned_[filled_].name()))
      ++filled_;
    return advice_.learns || (advice_.is_known && !learned_.empty()) ||
           (filled_ < learned_.size() &&
            counts.rows() < kRowsForEmpty / divisor_ &&
            counts.cells < kMaxCells);
  }

  // CheckForLearning and CheckValues do nothing after their first call.
  void CheckForLearning() {
    if (!std::exchange(advice_.learns, false) ||
        profiler().counts().rows() == 0)
      return;
    Enqueue(WarningsForLearning(profiler().Finish(),
                                {*schema_, advice_.stored, options_, passes_}));
    if (!IsTable(schema_->dialect().format()))
      Enqueue(WarningsOfUnmatchedFields(fields(), *schema_));
  }

  void CheckValues() {
    // Release the test after use, since it may own a whole model.
    const FeatureTest is_known = std::exchange(advice_.is_known, nullptr);
    if (is_known && !learned_.empty())
      Enqueue(WarningsOfUnknownValues(profiler().Finish(), learned_, is_known));
  }

  // Blocks are read ahead, so a warning is queued until the stream reaches its
  // block. Its position among the other messages then does not depend on
  // timing.
  void Enqueue(const Warnings& warnings) {
    const std::lock_guard lock(mutex_);
    for (const std::string& warning : warnings)
      pending_.emplace_back(place_, warning);
  }

  void ReportUpTo(const Place& reached) {
    const std::lock_guard lock(mutex_);
    for (; !pending_.empty() && pending_.front().first <= reached;
         pending_.pop_front())
      observer_.Warn(pending_.front().second);
  }

  const InputOptions options_;
  const uint32_t passes_;
  const bool follows_labels_;
  Advice advice_;
  Observer& observer_;
  const Schema* schema_ = nullptr;
  std::vector<Column> learned_;
  size_t filled_ = 0;     // This many leading columns of `learned_` have cells.
  uint64_t divisor_ = 1;  // Reduces the number of rows that checks wait for.
  Place place_;
  LabelRuns labels_;

  std::mutex mutex_;
  std::deque<std::pair<Place, std::string>> pending_;  // Guarded by `mutex_`.
};

}  // namespace

std::shared_ptr<StreamListener> MakeAdvisor(const StreamOptions& options,
                                            Advice advice, Observer& observer) {
  // A process that shares the input with others sees only some of the blocks,
  // and only the leader reports warnings.
  if (options.team != nullptr) {
    advice.learns &= IsLeader(options.team);
    advice.is_known = nullptr;
  }
  return std::make_shared<Advisor>(options, std::move(advice), observer);
}

Advice AdviceToScore(const Scorer& scorer, const std::string& path) {
  FeatureTest is_known = [&scorer, path, model = scorer.shared_model(),
                          tried = scorer.is_export()](
                             std::span<const uint64_t> hashes) mutable {
    if (std::ranges::any_of(
            hashes, [&](uint64_t hash) { return scorer.Weight(hash) != 0; }))
      return true;
    std::error_code error;
    if (!model && !std::exchange(tried, true) &&
        std::filesystem::is_regular_file(path, error)) {
      if (const absl::StatusOr<Scorer> whole = Scorer::Load(path, 1);
          whole.ok())
        model = whole->shared_model();
    }
    return model && HasTouched(*model, hashes);
  };
  return {.is_known = std::move(is_known), .stored = &scorer.schema()};
}

void HeadProfiler::OnSchema(const Schema& schema) {
  parsers_ = std::make_unique<ParserCache>(
      schema, ParseOptions{.fields = true, .names = true});
}

void HeadProfiler::OnBlock(const Block& block) {
  is_done_ = is_done_ || block.place.pass > 0 || !WantsMore();
  if (is_done_) return;
  // The stream itself reports any error.
  const absl::StatusOr<Parser*> parser = parsers_->Start(block);
  // Parsing one row at a time is slow, and --since may exclude most of a file,
  // so give up on a block after this many consecutive excluded rows.
  constexpr int kMaxSkipped = 64;
  for (int skipped = 0; parser.ok() && !(*parser)->done() && !is_done_ &&
                        skipped < kMaxSkipped;) {
    batch_.rows.Clear();
    batch_.features.rows.Clear();
    (*parser)->Parse(1, batch_.rows, batch_.features.rows);
    skipped = batch_.rows.rows_outside_window > 0 ? skipped + 1 : 0;
    if (batch_.rows.rows.empty() || !batch_.rows.bad_rows.empty()) continue;
    std::vector<std::string>& names = batch_.features.field_names;
    while (names.size() < fields().size())
      names.push_back(fields()[names.size()].name);
    profiler_.Add(batch_, {0, 1});
    is_done_ = !WantsMore();
  }
}

}  // namespace ftrl
