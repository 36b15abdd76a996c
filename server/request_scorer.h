// Scores the rows of a request as `predict` would the same lines of a file:
// JSON Lines for a model of a table, and else its own text.

#ifndef FTRL_SERVER_REQUEST_SCORER_H_
#define FTRL_SERVER_REQUEST_SCORER_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "io/rows/block.h"
#include "io/rows/parser.h"
#include "model/candidate_scorer.h"

namespace ftrl {

// Of all the whole rows of one request, with their crosses.
inline constexpr uint64_t kMaxRequestFeatures = uint64_t{1} << 26;

// A context, and then the rows. Each is one line, which is not yet checked.
class RequestLines {
 public:
  RequestLines(const Schema& schema, uint64_t most_rows);

  // Whether they are JSON objects.
  bool of_objects() const { return of_objects_; }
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

  const bool of_objects_;
  const std::string format_name_;
  const uint64_t most_rows_;
  Buffer<char> context_;
  Buffer<char> lines_;
  size_t rows_ = 0;
};

// One thread at a time.
class RequestScorer {
 public:
  static absl::StatusOr<std::unique_ptr<RequestScorer>> Create(
      const Scorer& scorer);

  // Each row's probability, until the next call. Errors name the row.
  absl::StatusOr<std::span<const float>> Score(const RequestLines& lines);

 private:
  explicit RequestScorer(const Scorer& scorer);

  FileLayout layout_;
  FieldTable fields_;
  std::unique_ptr<Parser> parser_;
  CandidateScorer candidates_;
  Block block_;
  RowBatch batch_;
  FeatureRows features_;
  std::vector<Margin> margins_;
  std::vector<float> probabilities_;
};

}  // namespace ftrl

#endif  // FTRL_SERVER_REQUEST_SCORER_H_
