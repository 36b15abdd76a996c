// Adds crosses to rows: the products of distinct features, one from each field
// of a cross, each unordered combination once.

#ifndef FTRL_IO_CROSSER_H_
#define FTRL_IO_CROSSER_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "io/input.pb.h"
#include "io/limits.h"
#include "io/repeat_filter.h"
#include "io/row_batch.h"

namespace ftrl {

// One thread at a time.
class Crosser {
 public:
  // Both must outlive the crosser. The table may grow between calls.
  Crosser(const Schema& schema, const FieldTable& fields);

  // Replaces `out` with the rows of `in` and their crosses, without fields or
  // names. `in` belongs to the last rows of `batch`, where a row that grows too
  // large is marked as bad.
  absl::Status Cross(const FeatureRows& in, RowBatch& batch, FeatureRows& out);

  // Gives `visit` each cross of one row in turn, slowly: the hashes of its
  // features, and its value.
  using Visit = absl::FunctionRef<void(std::span<const uint64_t>, float)>;
  absl::Status List(const FeatureRows& in, size_t row, Visit visit);

  // For each cross of the schema, whether any row has had all its fields.
  const std::vector<bool>& matched() const { return matched_; }

 private:
  using Tuple = std::vector<uint32_t>;
  // The crosses that differ only in their last field share one inner loop.
  struct Group {
    Tuple prefix;
    // An index into `tails_`, or kSameField if the prefix's last field repeats.
    uint32_t tail;
  };
  struct Span {
    uint32_t begin = 0;
    uint32_t end = 0;
  };
  struct Feature {
    uint32_t field;
    uint64_t hash;
    float value;
  };

  absl::Status Plan();
  // Copies a row into `hashes_` and `values_`, a field's features together and
  // repeats merged, and sets `spans_`.
  void Arrange(const FeatureRows& in, size_t row);
  void ArrangeBySorting(const FeatureRows& in, size_t row);
  void CollectTails();
  // Calls `emit` for each way to pick the group's prefix, which is then in
  // `picked_`, with the sum of its hashes, their values' product and the span
  // of last features. Stops when that returns false.
  template <typename Emit>
  bool Walk(const Group& group, size_t depth, uint64_t sum, double product,
            const Emit& emit);
  void ForgetRow(const FeatureRows& in, size_t row);
  void NoteMatches();

  const Schema& schema_;
  const FieldTable& fields_;
  std::vector<Group> groups_;
  std::vector<Tuple> tails_;  // Sets of last fields.
  bool has_long_cross_ = false;
  std::vector<bool> matched_;
  std::vector<std::pair<int, Tuple>> unmatched_;  // With the schema's index.

  // The current row.
  RepeatFilter filter_;
  bool valued_ = false;
  Buffer<uint64_t> hashes_;
  Buffer<float> values_;
  std::vector<Span> spans_;  // By field.
  std::vector<Span> tail_spans_;
  std::vector<Feature> sorted_;
  std::array<uint32_t, kMaxCrossFields> picked_ = {};
};

}  // namespace ftrl

#endif  // FTRL_IO_CROSSER_H_
