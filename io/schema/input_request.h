// InputRequest says what a command needs from its input, and InputState adds
// what is known from the files opened so far. All three steps of LayoutBinder
// read them.

#ifndef FTRL_IO_SCHEMA_INPUT_REQUEST_H_
#define FTRL_IO_SCHEMA_INPUT_REQUEST_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "io/crosses/shared_schema.h"
#include "io/input.pb.h"

namespace ftrl {

enum class Labels : uint8_t {
  kRequired,
  kOptional,  // Labels are read if the rows have them.
  kUnused,    // Weights and impressions are then unused too.
};

struct InputRequest {
  InputOptions options = {};
  // The schema of the model that the rows are for, if there is one yet.
  std::optional<SharedSchema> stored = std::nullopt;

  Labels labels = Labels::kRequired;
  // Whether the rows may add to the schema, as in `train` and `pack`. If not,
  // columns that the schema does not know are ignored.
  bool extends_schema = true;
  // Whether `stored` already reflects `options`, as in a resumed run.
  bool resumes = false;

  // If set, a packed file that has no feature names is refused.
  bool needs_names = false;
  // The columns or fields whose text goes into RowBatch::keys.
  std::vector<std::string> keys = {};
  // Set for a second input of the run, whose flags may be meant for the first.
  bool secondary = false;
  // Set if the writer of the rows may be waiting for their predictions.
  bool is_live = false;
  // Set if each row gets a line of output that is matched to it by position.
  bool keeps_places = false;
  // Set if the rows are only described, so that they need no base margins.
  bool only_describes = false;
};

// Returns each column name or glob in the request, with the flag that gave it.
std::vector<std::pair<absl::string_view, std::string>> NamesInFlags(
    const InputRequest& request);

// What is known about a run's input before its next file is opened.
struct InputState {
  explicit InputState(InputRequest asked);

  // Returns the schema's column with this role, or null if there is none.
  const Column* Find(Column::Role role) const;
  // Returns the name of the time column, from --time or else from the schema.
  std::optional<std::string> TimeColumn() const;
  // Returns the format that --format gives, or else the one that the file name
  // suggests, or else kNoFormat.
  Format NamedFormat(const std::string& path) const;
  // Returns the format that rows must be compatible with, or `own` if neither
  // the flags nor a schema give one.
  Format ExpectedFormat(Format own) const;
  // Returns the names of the columns of a file with no header, from --columns
  // or else from the schema. The result is empty if neither gives any.
  std::vector<std::string> HeaderlessNames() const;

  InputRequest request;
  // The stored dialect, overridden by the request's flags.
  Dialect dialect;
  // The stored schema, if any, until the first file is bound. After that, this
  // is the run's own schema, and `is_settled` is true.
  std::optional<SharedSchema> schema;
  bool is_settled = false;
};

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_INPUT_REQUEST_H_
