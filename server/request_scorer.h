// Scores the rows of a request as `predict` would the same rows of a file.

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
#include "server/json_text.h"
#include "server/tensor_rows.h"

namespace ftrl {

// A context, and then the rows. Each is one line, which is not yet checked.
class RequestLines {
 public:
  RequestLines(const Schema& schema, uint64_t max_rows);

  // Whether they are JSON objects.
  bool is_table() const { return is_table_; }
  const std::string& format_name() const { return format_name_; }
  // Past the limit, the error is kResourceExhausted.
  absl::Status CheckRows(uint64_t rows) const;

  // With an empty context.
  void Clear();
  absl::Status SetContext(absl::string_view text);
  absl::Status AddRow(absl::string_view text);

  size_t rows() const { return rows_; }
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

// The body of `POST /predict`.
absl::Status ReadPredictBody(absl::string_view body, JsonReader& json,
                             RequestLines& lines);

// How much work a request may take.
enum class Effort : uint8_t {
  kQuick,  // A few milliseconds. Past that, the error is kResourceExhausted.
  kFull,   // Up to the stated limits.
};

// One thread at a time.
class RequestScorer {
 public:
  // `schema` is the model's, perhaps with more ignored columns.
  static absl::StatusOr<std::unique_ptr<RequestScorer>> Create(
      const Scorer& scorer, const Schema& schema, Effort effort);

  // These give each row's probability, until the next call. Errors name the
  // row.
  absl::StatusOr<std::span<const float>> Score(const RequestLines& lines);
  // For a model of a table.
  absl::StatusOr<std::span<const float>> Score(const std::deque<Tensor>& inputs,
                                               size_t rows);

  // How many cells of each column the last request had that are not read. Those
  // of columns that the schema does not list are under the empty name.
  std::vector<std::pair<absl::string_view, uint64_t>> IgnoredCells() const;

 private:
  // Appends some parts of the request to `batch_` and its argument, from the
  // one with this number on. For part 0, it appends the context alone.
  using ReadParts = absl::FunctionRef<absl::Status(size_t first, FeatureRows&)>;

  RequestScorer(const Scorer& scorer, Effort effort);

  // Scores a few rows at a time, so that memory follows the largest row and not
  // the whole request.
  absl::StatusOr<std::span<const float>> ScoreParts(size_t rows,
                                                    ReadParts read);
  absl::Status ParseLines(size_t first, size_t count, FeatureRows& features);
  // Refuses rows whose crosses may be too many for a quick answer.
  absl::Status CheckQuickCrossLimit(const FeatureRows& features) const;

  const Effort effort_;
  const bool has_crosses_;
  FileLayout layout_;
  FieldTable fields_;
  std::unique_ptr<Parser> parser_;
  std::optional<TensorRows> tensors_;
  CandidateScorer candidates_;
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
