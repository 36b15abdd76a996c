// Scores the rows of a server request, with the same results that `predict`
// gives for those rows in a file.
//
// A request has a context, whose features all rows share, followed by the rows.
// These are called its parts: part 0 is the context, and part k is the k-th
// row.

#ifndef FTRL_SERVER_REQUEST_SCORER_H_
#define FTRL_SERVER_REQUEST_SCORER_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "io/rows/block.h"
#include "io/rows/parser.h"
#include "model/candidate_scorer.h"
#include "model/table/key_checker.h"
#include "server/cell_counter.h"
#include "server/json_text.h"
#include "server/tensor_rows.h"

namespace ftrl {

// Collects the context and the rows of a request as unparsed lines of text.
// Exceeding a limit on size or on rows gives kResourceExhausted.
class RequestLines {
 public:
  RequestLines(const Schema& schema, uint64_t max_rows);

  // Returns true for a model of a table, whose rows arrive as JSON objects.
  // Otherwise the rows are lines in the model's own format.
  bool is_table() const { return is_table_; }
  const std::string& format_name() const { return format_name_; }
  // Returns an error if `rows` is more than `max_rows`.
  absl::Status CheckRows(uint64_t rows) const;

  // Removes the context and all the rows.
  void Clear();
  absl::Status SetContext(absl::string_view text);
  absl::Status AddRow(absl::string_view text);

  size_t rows() const { return rows_; }
  // Replaces the contents of `out` with one line for the context, even if that
  // is empty, and one line for each row.
  void CopyTo(Buffer<char>& out) const;

 private:
  absl::Status Append(absl::string_view text, size_t part,
                      Buffer<char>& out) const;

  const bool is_table_;
  const std::string format_name_;
  const uint64_t max_rows_;
  Buffer<char> context_;
  Buffer<char> lines_;
  size_t rows_ = 0;
};

// Parses the body of `POST /predict`, and replaces the contents of `lines`.
absl::Status ReadPredictBody(absl::string_view body, JsonReader& json,
                             RequestLines& lines);

// How much work a request may take.
enum class Effort : uint8_t {
  kQuick,  // Up to a few milliseconds; more gives kResourceExhausted.
  kFull,   // Up to the server's documented limits.
};

// Scores requests with one model, and reuses its buffers between them. Not
// thread-safe.
class RequestScorer {
 public:
  // `schema` is the model's schema, possibly with extra ignored columns.
  // `columns` must outlive the result. Fails if the format is unknown or this
  // machine lacks the model's time zone.
  static absl::StatusOr<std::unique_ptr<RequestScorer>> Create(
      const Scorer& scorer, const Schema& schema, const CountedColumns& columns,
      Effort effort);

  // Returns the probability of each row. The result is valid until the next
  // call to Score. An error about a row names that row.
  absl::StatusOr<std::span<const float>> Score(const RequestLines& lines);
  // Does the same for tensors. The model must be a model of a table.
  absl::StatusOr<std::span<const float>> Score(const std::deque<Tensor>& inputs,
                                               size_t rows);

  // Returns, for each ignored column, how many cells the last request had in
  // it. Columns that the schema does not list have an empty name.
  std::vector<std::pair<absl::string_view, uint64_t>> IgnoredCells() const;
  // Returns the missing and unknown cells of the last request, which must have
  // succeeded, in the order of CellCounter::Finish.
  std::span<const CellCounts> CountCells() { return cell_counter_.Finish(); }

 private:
  // Appends one or more parts, starting at part `first`, to `batch_` and to the
  // FeatureRows. If `first` is 0, it appends only the context.
  using ReadParts = absl::FunctionRef<absl::Status(size_t first, FeatureRows&)>;

  RequestScorer(const Scorer& scorer, const CountedColumns& columns,
                Effort effort);

  // Scores a few rows at a time, so that memory use depends on the largest row
  // and not on the size of the request.
  absl::StatusOr<std::span<const float>> ScoreParts(size_t rows,
                                                    ReadParts read);
  absl::Status ParseLines(size_t first, size_t count, FeatureRows& features);
  // Under Effort::kQuick, rejects rows that may have too many crossed features.
  absl::Status CheckQuickCrossLimit(const FeatureRows& features) const;

  const Effort effort_;
  const bool has_crosses_;
  FileLayout layout_;
  FieldTable fields_;
  std::unique_ptr<Parser> parser_;
  std::optional<TensorRows> tensors_;
  CandidateScorer candidates_;
  KeyChecker key_checker_;  // Refers to the header that `candidates_` shares.
  CellCounter cell_counter_;
  Block block_;
  RowBatch batch_;
  float context_base_margin_ = 0;
  FeatureRows context_;
  FeatureRows features_;
  std::vector<Margin> margins_;
  std::vector<float> probabilities_;
};

}  // namespace ftrl

#endif  // FTRL_SERVER_REQUEST_SCORER_H_
