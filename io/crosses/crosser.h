// Adds crosses to rows: the products of distinct features, one from each field
// of a cross, each unordered combination once. A row costs time for the fields
// that it has, not for all that there are.

#ifndef FTRL_IO_CROSSES_CROSSER_H_
#define FTRL_IO_CROSSES_CROSSER_H_

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "io/base/buffer.h"
#include "io/base/hash_tables.h"
#include "io/base/limits.h"
#include "io/crosses/cross_plan.h"
#include "io/crosses/shared_schema.h"
#include "io/rows/feature_hash.h"
#include "io/rows/row_batch.h"

namespace ftrl {

// One thread at a time.
class Crosser {
 public:
  // `fields` must outlive the crosser, and may grow between calls.
  Crosser(SharedSchema schema, const FieldTable& fields);

  // Call it after the table of fields is cleared.
  void ForgetFields() { kind_of_.clear(); }

  // Replaces `out` with the rows of `in` and their crosses, without fields or
  // names. `in` belongs to the last rows of `batch`, where a row that grows too
  // large is marked as bad.
  absl::Status Cross(const FeatureRows& in, RowBatch& batch, FeatureRows& out);

  // Gives `visit` each cross of one row in turn, slowly: the hashes of its
  // features, and its value.
  using Visit = absl::FunctionRef<void(std::span<const uint64_t>, float)>;
  absl::Status List(const FeatureRows& in, size_t row, Visit visit);

  // For each cross of the schema, whether any row has had all its fields.
  std::vector<bool> Matched() const;

 private:
  using Group = CrossPlan::Group;

  struct Span {
    uint32_t size() const { return end - begin; }

    uint32_t begin = 0;
    uint32_t end = 0;
  };

  struct Tail {
    uint64_t row = 0;  // That `span` is for.
    Span span;
  };

  struct Feature {
    uint32_t kind;
    uint32_t field;
    uint64_t hash;
    float value;
  };

  absl::Status ClassifyNewFields();
  void SetPlan(std::shared_ptr<const CrossPlan> plan);

  // Copies a row into `hashes_` and `values_`, a kind's features together and
  // repeats merged, and sets `spans_` and `present_`.
  void Arrange(const FeatureRows& in, size_t row);
  void GatherByKind(const FeatureRows& in, size_t row);
  void ArrangeBySorting(const FeatureRows& in, size_t row);
  void ClearRow();
  bool MayRepeat();

  // Calls `visit` with the place and the span of each of `kinds` that the row
  // has, and perhaps with empty spans too.
  template <typename VisitKind>
  void ForEachOf(const std::vector<uint32_t>& kinds, const VisitKind& visit);
  // Once for a row.
  Span CollectTail(uint32_t tail);

  // These stop when their function returns false.
  //
  // Calls `visit` with each group that the row has, and its last features.
  template <typename VisitGroup>
  bool ForEachGroup(const VisitGroup& visit);
  // Calls `emit` for each way to pick a group's prefix, which is then in
  // `picked_`, with the group, the sum of the hashes, their values' product and
  // the span of last features.
  template <typename Emit>
  bool Walk(const Group& group, Span tail, size_t depth, uint64_t sum,
            double product, const Emit& emit);

  // Of the picked features and the one at `last`.
  float Value(const Group& group, double product, uint32_t last) const {
    return by_name_ && group.prefix.size > 2
               ? ValueInNameOrder(group, last)
               : static_cast<float>(product * values_[last]);
  }
  float ValueInNameOrder(const Group& group, uint32_t last) const;

  void RecordMatches(uint32_t group_index);

  const SharedSchema schema_;
  const FieldTable& fields_;
  std::shared_ptr<const CrossPlan> plan_;
  std::vector<uint32_t> kind_of_;  // By field.
  // Four values multiply to a result that depends on their order.
  bool by_name_ = false;

  std::vector<bool> matched_before_;  // By cross, under earlier plans.
  std::vector<bool> seen_;            // By combination.
  std::vector<uint32_t> unseen_;      // How many combinations, by group.

  // The current row.
  uint64_t row_number_ = 0;
  RepeatFilter filter_;
  bool has_values_ = false;
  Buffer<uint64_t> hashes_;
  Buffer<float> values_;
  Buffer<uint32_t> present_;  // Kinds.
  std::vector<Span> spans_;   // By kind.
  std::vector<Tail> tails_;
  Buffer<uint64_t> firsts_;
  std::vector<Feature> sorted_;
  HashMap<uint64_t, uint32_t> field_of_hash_;  // If `by_name_`.
  std::array<uint32_t, kMaxCrossFields> picked_ = {};
};

}  // namespace ftrl

#endif  // FTRL_IO_CROSSES_CROSSER_H_
