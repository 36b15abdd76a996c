// Turns the --history flags into the keys that a schema stores, and names the
// fields that those give. The fields are not among the schema's columns, since
// no parser reads them. docs/history.md describes them.

#ifndef FTRL_IO_SCHEMA_HISTORY_SPEC_H_
#define FTRL_IO_SCHEMA_HISTORY_SPEC_H_

#include <array>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "io/input.pb.h"
#include "io/schema/input_request.h"

namespace ftrl {

// A key has one field for each of these, such as `article.age`.
inline constexpr std::array<absl::string_view, 6> kHistoryParts = {
    "age", "idle", "views_short", "views_long", "rate_short", "rate_long"};

inline constexpr int kMaxHistoryKeys = 32;

// Returns a name such as `user:article`.
std::string NameOfKey(const HistorySettings::Key& key);
std::string HistoryFieldName(const HistorySettings::Key& key,
                             absl::string_view part);
// Returns the fields that give features, which is none without history.
std::vector<std::string> HistoryFields(const Schema& schema);

// Returns text such as "article, user, in steps of 5m".
std::string DescribeHistory(const HistorySettings& history);

// Returns whether the rows of `request` may get history fields.
bool MayHaveHistory(const InputRequest& request);
// Returns whether `name` ends as a history field does.
bool EndsAsHistoryField(absl::string_view name);
// Returns the names and globs of the columns in the keys of --history.
std::vector<std::string> ColumnsInHistoryFlags(const InputOptions& options);

// Returns the role with which a column of `schema` is parsed. That of a key is
// read as a category even if it is ignored, and HistoryFeatures then drops it.
Column::Role RoleToRead(const Schema& schema, const Column& column);

// Returns whether `settings` are within the limits, as a file's must be.
bool IsSound(const HistorySettings& settings);

// Applies the flags to the history of `schema`, whose columns have their roles.
// The step and the size of a stored history cannot change.
absl::Status ResolveHistory(const InputRequest& request, Schema& schema);

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_HISTORY_SPEC_H_
