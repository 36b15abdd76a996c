// Stores the table of a History in models and exports. docs/file-formats.md
// specifies the records.

#ifndef FTRL_MODEL_FILES_HISTORY_RECORDS_H_
#define FTRL_MODEL_FILES_HISTORY_RECORDS_H_

#include <cstdint>
#include <memory>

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

}  // namespace ftrl

#endif  // FTRL_MODEL_FILES_HISTORY_RECORDS_H_
