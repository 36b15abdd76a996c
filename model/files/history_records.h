// Stores the table of a History in models and exports. docs/file-formats.md
// specifies the records, and docs/export.md the lines of text.

#ifndef FTRL_MODEL_FILES_HISTORY_RECORDS_H_
#define FTRL_MODEL_FILES_HISTORY_RECORDS_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "io/files/records.h"
#include "model/history/history.h"

namespace ftrl {

// Writes the entries of `history`, which may be null.
absl::Status WriteHistory(const History* history, History::Step step,
                          RecordWriter& records);

// Returns the part of a model's fingerprint that its history gives.
uint64_t ChecksumOf(const History& history);

// Returns the history of a file, with no entries yet, or null if `schema` has
// none.
absl::StatusOr<std::shared_ptr<History>> StartHistory(
    const Schema& schema, const HistoryClock& clock);

// Adds the entries of one record. It is damaged if `history` is null.
absl::Status ReadHistoryRecord(absl::string_view payload, History* history);

inline constexpr absl::string_view kHistoryLine = "history\t";

// These convert an entry of a closed step to and from a line of a text export.
// The second returns false if the line is invalid.
std::string HistoryLine(const History::Entry& entry);
bool ReadHistoryLine(absl::string_view line, History* history);

}  // namespace ftrl

#endif  // FTRL_MODEL_FILES_HISTORY_RECORDS_H_
