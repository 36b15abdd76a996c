#include "trainer/stream/prediction_writer.h"

#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/compress.h"
#include "io/files/file_system.h"
#include "io/formats/format_table.h"
#include "io/rows/cells.h"
#include "trainer/stream/stream_place.h"

namespace ftrl {

void AppendPredictions(const Batch& batch, const Margin* margins,
                       RowRange range, const PredictionStyle& style,
                       std::string& out) {
  const RowBatch& rows = batch.rows;
  const bool has_tags = !batch.part.layout->has_columns;
  for (size_t r = range.begin; r < range.end; ++r) {
    const absl::string_view id = rows.ids[r];
    if (style.ids.value_or(batch.part.layout->has_id_column ||
                           (has_tags && !id.empty()))) {
      style.for_terminal ? AppendCell(Shortened(id), style.delimiter, out)
                         : AppendCell(id, style.delimiter, out);
      out += style.delimiter;
    }
    if (margins == nullptr || rows.bad_rows.contains(r)) {
      out += "nan";
    } else {
      const Margin margin = margins[r];
      AppendFloat(style.margins ? static_cast<float>(margin) / kMarginScale
                                : Probability(margin),
                  out);
    }
    if (style.more) style.more(batch, r, out);
    out += '\n';
  }
}

char PredictionsFile::DelimiterOr(char usual) const {
  const Format format = FormatOfPath(path_);
  return format == FORMAT_CSV ? ',' : format == FORMAT_TSV ? '\t' : usual;
}

absl::StatusOr<PredictionsFile> PredictionsFile::Create(
    FileSystem& disk, const std::string& path) {
  PredictionsFile file(path);
  FTRL_ASSIGN_OR_RETURN(file.atomic_, OutputFile::Create(disk, path));
  return file;
}

absl::StatusOr<PredictionsFile> PredictionsFile::Continue(
    FileSystem& disk, const std::string& path, const Excerpt& end) {
  if (IsStream(path)) {
    return UsageError(
        "with --checkpoint, --predictions must be a regular file, so that a "
        "resumed run can truncate it");
  }
  if (end.size() > 0 && !StillHolds(path, end)) {
    return DataError(
        "cannot resume: --predictions ", Printable(path),
        " no longer holds the predictions made before the checkpoint. Restore "
        "that file, or delete the checkpoint to start afresh");
  }
  PredictionsFile file(path);
  file.size_ = end.offset() + end.size();
  auto opened = disk.Open(path);
  FTRL_RETURN_IF_ERROR(WriteError(path, opened.status()));
  file.in_place_ = *std::move(opened);
  FTRL_RETURN_IF_ERROR(WriteError(path, file.in_place_->Truncate(file.size_)));
  FTRL_RETURN_IF_ERROR(
      WriteError(path, disk.SyncFolder(FollowLinks(path).parent_path())));
  return file;
}

absl::Status PredictionsFile::Append(absl::string_view text) {
  constexpr size_t kBufferBytes = size_t{64} << 10;
  buffer_.append(text.data(), text.size());
  return buffer_.size() < kBufferBytes ? absl::OkStatus() : Flush();
}

absl::Status PredictionsFile::ShowToReader() {
  const bool hidden = atomic_ && !atomic_->is_stream();
  return hidden || buffer_.empty() ? absl::OkStatus() : Flush();
}

absl::Status PredictionsFile::Flush() {
  // Even with no rows, a compressed file needs one frame.
  if (buffer_.empty() && size_ > 0) return absl::OkStatus();
  std::string bytes;
  FTRL_RETURN_IF_ERROR(AppendAsNamed(path_, buffer_, bytes));
  FTRL_RETURN_IF_ERROR(atomic_ ? atomic_->Append(bytes)
                               : WriteError(path_, in_place_->Append(bytes)));
  size_ += bytes.size();
  buffer_.clear();
  return absl::OkStatus();
}

absl::StatusOr<Excerpt> PredictionsFile::Sync() {
  FTRL_RETURN_IF_ERROR(Flush());
  FTRL_RETURN_IF_ERROR(WriteError(path_, in_place_->Sync()));
  return TakeExcerpt(path_, size_, size_);
}

absl::Status PredictionsFile::Commit() {
  if (in_place_) return Sync().status();
  FTRL_RETURN_IF_ERROR(Flush());
  return atomic_->Commit();
}

}  // namespace ftrl
