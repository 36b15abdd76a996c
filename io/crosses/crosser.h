// Crosser adds feature crosses to rows. A cross is a product of distinct
// features, one from each of its fields, and each unordered combination is
// generated once. The time for a row depends on the fields that it has, not on
// all known fields. cross_plan.h defines kinds, groups and tails.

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

// Not thread-safe.
class Crosser {
 public:
  // `fields` must outlive the crosser, and may grow between calls.
  Crosser(SharedSchema schema, const FieldTable& fields);

  // Must be called after `fields` is cleared.
  void ForgetFields() { kind_of_.clear(); }

  // Replaces `out` with the rows of `in` plus their crosses, without fields or
  // names. `in` must hold the features of the last rows of `batch`. A row that
  // exceeds kMaxRowFeatures is left empty and recorded in `batch.bad_rows`.
  absl::Status Cross(const FeatureRows& in, RowBatch& batch, FeatureRows& out);

  // Calls `visit` for each cross of one row, with the hashes of its features
  // and its value. This is slower than Cross.
  using Visit = absl::FunctionRef<void(std::span<const uint64_t>, float)>;
  absl::Status List(const FeatureRows& in, size_t row, Visit visit);

  // Returns, for each cross of the schema, whether any row so far had all its
  // fields.
  std::vector<bool> Matched() const;

 private:
  using Group = CrossPlan::Group;

  // A range of indices into `hashes_` and `values_`.
  struct Span {
    uint32_t size() const { return end - begin; }

    uint32_t begin = 0;
    uint32_t end = 0;
  };

  struct Tail {
    uint64_t row = 0;  // The row number that `span` is valid for.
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

  // Copies a row into `hashes_` and `values_`, with the features grouped by
  // kind and repeats merged. Sets `spans_` and `present_`.
  void Arrange(const FeatureRows& in, size_t row);
  void GatherByKind(const FeatureRows& in, size_t row);
  void ArrangeBySorting(const FeatureRows& in, size_t row);
  void ClearRow();
  bool MayRepeat();

  // Calls `visit` with the index in `kinds` and the span of each kind that the
  // row has. It may also be called with empty spans for the other kinds.
  template <typename VisitKind>
  void ForEachOf(const std::vector<uint32_t>& kinds, const VisitKind& visit);
  // Gathers the features of a tail's kinds into one span, and caches it for the
  // current row.
  Span CollectTail(uint32_t tail);

  // ForEachGroup and Walk stop and return false when their callback returns
  // false.
  //
  // Calls `visit` with each group that the row has, and the span of its tail.
  template <typename VisitGroup>
  bool ForEachGroup(const VisitGroup& visit);
  // Calls `emit` for each way to pick a group's prefix, which is then in
  // `picked_`, with the group, the sum of the hashes, their values' product and
  // the span of last features.
  template <typename Emit>
  bool Walk(const Group& group, Span tail, size_t depth, uint64_t sum,
            double product, const Emit& emit);

  // Returns the value of the cross of the picked features and the one at
  // `last`.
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
  std::vector<uint32_t> kind_of_;  // Indexed by field.
  // A product of four or more values is rounded differently in different
  // orders. If this is set, they are multiplied in the order of their fields'
  // names.
  bool by_name_ = false;

  // The state behind Matched(): the crosses that matched under earlier plans,
  // the combinations seen under this plan, and each group's count of unseen
  // ones.
  std::vector<bool> matched_before_;
  std::vector<bool> seen_;
  std::vector<uint32_t> unseen_;

  // The current row.
  uint64_t row_number_ = 0;
  RepeatFilter filter_;
  bool has_values_ = false;
  Buffer<uint64_t> hashes_;
  Buffer<float> values_;
  Buffer<uint32_t> present_;  // The kinds that the row has.
  std::vector<Span> spans_;   // Indexed by kind.
  std::vector<Tail> tails_;
  Buffer<uint64_t> firsts_;
  std::vector<Feature> sorted_;
  HashMap<uint64_t, uint32_t> field_of_hash_;  // Used if `by_name_`.
  std::array<uint32_t, kMaxCrossFields> picked_ = {};
};

}  // namespace ftrl

#endif  // FTRL_IO_CROSSES_CROSSER_H_
