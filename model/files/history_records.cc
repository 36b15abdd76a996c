#include "model/files/history_records.h"

#include <string>
#include <utility>

#include "io/base/bytes.h"
#include "io/base/status_macros.h"
#include "io/files/compress.h"

namespace ftrl {
namespace {

using Entry = History::Entry;
static_assert(sizeof(Entry) == 56);

constexpr size_t kRecordEntries = 16384;

// Passes the bytes of up to kRecordEntries entries at a time to `take`.
void ForEachRun(const History& history, History::Step step,
                absl::FunctionRef<void(absl::string_view)> take) {
  std::string bytes;
  history.ForEachEntry(step, [&](const Entry& entry) {
    AppendBytes(entry, bytes);
    if (bytes.size() < kRecordEntries * sizeof(Entry)) return;
    take(bytes);
    bytes.clear();
  });
  if (!bytes.empty()) take(bytes);
}

}  // namespace

absl::Status WriteHistory(const History* history, History::Step step,
                          RecordWriter& records) {
  absl::Status status;
  if (history == nullptr) return status;
  FrameCompressor compressor(FrameCompressor::Tuning::kText);
  std::string payload;
  ForEachRun(*history, step, [&](absl::string_view bytes) {
    payload.clear();
    if (status.ok()) status = compressor.Compress({&bytes, 1}, payload);
    if (status.ok()) status = records.Write(RecordKind::kHistory, payload);
  });
  return status;
}

uint64_t ChecksumOf(const History& history) {
  HistoryClock clock = history.SaveClock(History::Step::kOpen);
  clock.clear_pass();
  uint64_t checksum = Checksum(clock.SerializeAsString());
  ForEachRun(history, History::Step::kOpen, [&](absl::string_view bytes) {
    checksum = Checksum(bytes, checksum);
  });
  return checksum;
}

absl::StatusOr<std::shared_ptr<History>> StartHistory(
    const Schema& schema, const HistoryClock& clock) {
  if (!schema.has_history()) return nullptr;
  FTRL_ASSIGN_OR_RETURN(History history,
                        History::Restore(schema.history(), clock));
  return std::make_shared<History>(std::move(history));
}

absl::Status ReadHistoryRecord(absl::string_view payload, History* history) {
  Buffer<char> bytes;
  FTRL_RETURN_IF_ERROR(FrameDecompressor().Decompress(
      payload, kRecordEntries * sizeof(Entry), bytes));
  bool is_valid = history != nullptr && bytes.size() % sizeof(Entry) == 0;
  for (size_t at = 0; is_valid && at < bytes.size(); at += sizeof(Entry))
    is_valid = history->PutEntry(LoadBytes<Entry>(&bytes[at]));
  return is_valid ? absl::OkStatus() : DamagedError("its history is invalid");
}

}  // namespace ftrl
