#include "trainer/stream/stream_place.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "io/base/bytes.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/schema/sniffer.h"

namespace ftrl {
namespace {

constexpr uint64_t kExcerptBytes = uint64_t{64} << 10;

absl::StatusOr<uint64_t> ChecksumOf(const std::string& path,
                                    const Excerpt& excerpt) {
  FTRL_ASSIGN_OR_RETURN(const auto file, InputFile::Open(path));
  const uint64_t size = file->size().value_or(0);
  if (excerpt.offset() > size || excerpt.size() > size - excerpt.offset()) {
    return DataError("the file has become shorter");
  }
  Buffer<char> bytes;
  FTRL_RETURN_IF_ERROR(file->ReadAt(excerpt.offset(), excerpt.size(), bytes));
  return Checksum(View(bytes));
}

// Omits the folder, so that a run can resume with the data mounted elsewhere.
std::string NameOf(const InputPath& input) {
  return input.size ? std::filesystem::path(input.path).filename() : "";
}

}  // namespace

void StreamPlace::Reach(const Batch& batch) {
  const BlockPart& part = batch.part;
  if (part.starts_block)
    lines_above_ =
        part.place.lines_above.value_or(lines_above_ + lines_in_block_);
  lines_in_block_ = part.lines;
  file_ = part.place.file;
  counts_rows_ = batch.status.ok() && !part.layout->is_text;
}

size_t StreamPlace::Enter(const Batch& batch) {
  const BlockPart& part = batch.part;
  if (part.starts_block) {
    const BlockPlace& place = part.place;
    StreamPosition& position = position_.emplace();
    position.set_pass(place.pass);
    position.set_file(place.file);
    position.set_block_offset(place.offset);
    position.set_block_bytes(part.block_bytes);
    position.set_block_checksum(part.block_checksum);
    position.set_lines_above(lines_above_);
    position.set_rows_done(rows_to_skip_);
    if (place.checksum_above) {
      position.set_checksum_above(*place.checksum_above);
    } else {
      position.set_disk_begin(place.disk_begin);
      position.set_disk_end(place.disk_end);
    }
  }
  const size_t done = std::min<uint64_t>(rows_to_skip_, batch.rows.rows.size());
  rows_to_skip_ -= done;
  return done;
}

std::string StreamPlace::Where(uint32_t line_in_block) const {
  return absl::StrCat(File(), counts_rows_ ? ", row " : ", line ",
                      lines_above_ + line_in_block + 1);
}

absl::StatusOr<Excerpt> TakeExcerpt(const std::string& path, uint64_t begin,
                                    uint64_t end) {
  Excerpt excerpt;
  excerpt.set_offset(begin - std::min(begin, kExcerptBytes));
  excerpt.set_size(end - excerpt.offset());
  const absl::StatusOr<uint64_t> checksum = ChecksumOf(path, excerpt);
  if (!checksum.ok()) return WithContext(Printable(path), checksum.status());
  excerpt.set_checksum(*checksum);
  return excerpt;
}

bool StillHolds(const std::string& path, const Excerpt& excerpt) {
  const absl::StatusOr<uint64_t> checksum = ChecksumOf(path, excerpt);
  return checksum.ok() && *checksum == excerpt.checksum();
}

absl::StatusOr<uint64_t> DigestOf(const std::vector<InputPath>& files) {
  std::string digest;
  for (const InputPath& file : files) {
    // Rows in memory are never checkpointed or shared between processes.
    if (file.source && !file.stamp) continue;
    FTRL_ASSIGN_OR_RETURN(
        const Excerpt head,
        TakeExcerpt(file.path, 0, std::min(*file.size, kExcerptBytes)));
    AppendBytes(std::array{*file.size, head.checksum()}, digest);
  }
  return Checksum(digest);
}

std::string UsedPartitions(const InputPath& input, const Schema& schema) {
  std::string text;
  for (const Partition& folder : PartitionsOf(input.path)) {
    if (std::ranges::any_of(schema.columns(), [&](const Column& column) {
          return column.source() == Column::FOLDER &&
                 column.role() != Column::IGNORED &&
                 column.name() == folder.key;
        }))
      absl::StrAppend(&text, folder.key, "=", folder.value, "/");
  }
  return text;
}

absl::Status RecordInputs(const std::vector<InputPath>& inputs,
                          const Schema& schema, RunState& state) {
  const StreamPosition& position = state.position();
  for (uint32_t i = 0; i < inputs.size(); ++i) {
    const auto index = static_cast<int>(i);
    InputRecord& record = index < state.inputs_size()
                              ? *state.mutable_inputs(index)
                              : *state.add_inputs();
    const std::optional<uint64_t> size = inputs[i].size;
    if (!size) continue;
    record.set_name(NameOf(inputs[i]));
    record.set_size(*size);
    if (const std::string folders = UsedPartitions(inputs[i], schema);
        !folders.empty())
      record.set_partitions(folders);
    const bool finished =
        state.shuffled() || position.pass() > 0 || i < position.file();
    const bool current =
        !state.shuffled() && state.has_position() && i == position.file();
    const bool has_tail =
        record.excerpts_size() == 2 &&
        record.excerpts(1).offset() + record.excerpts(1).size() == *size;
    if (!current && (!finished || has_tail)) continue;

    // The excerpts must describe the bytes that were actually learned.
    FTRL_RETURN_IF_ERROR(
        WithContext(inputs[i].Name(), CheckUnchanged(inputs[i]).status()));
    record.clear_excerpts();
    const auto add = [&](uint64_t begin, uint64_t end) -> absl::Status {
      FTRL_ASSIGN_OR_RETURN(*record.add_excerpts(),
                            TakeExcerpt(inputs[i].path, begin, end));
      return absl::OkStatus();
    };
    FTRL_RETURN_IF_ERROR(add(0, std::min(*size, kExcerptBytes)));
    if (finished) FTRL_RETURN_IF_ERROR(add(*size, *size));
    if (current && position.has_disk_end()) {
      FTRL_RETURN_IF_ERROR(add(position.disk_begin(), position.disk_end()));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckInputs(const std::vector<InputPath>& inputs,
                         const Schema& schema, const RunState& state) {
  if (inputs.size() != static_cast<size_t>(state.inputs_size())) {
    return DataError("the list of files has changed: it had ",
                     Counted(state.inputs_size(), "file"), ", and now has ",
                     WithCommas(inputs.size()));
  }
  for (int i = 0; i < state.inputs_size(); ++i) {
    const InputRecord& record = state.inputs(i);
    const InputPath& input = inputs[i];
    if (record.name() != NameOf(input)) {
      return DataError("the list of files has changed: ", input.Name(),
                       " has taken the place of ",
                       record.has_name() ? Quoted(record.name()) : "a pipe");
    }
    if (record.has_partitions() &&
        record.partitions() != UsedPartitions(input, schema)) {
      return DataError(
          input.Name(), " was in the partition ", Quoted(record.partitions()),
          ", and its rows take column values from that folder name");
    }
    if (record.size() != input.size.value_or(0)) {
      return DataError(input.Name(), " has changed in size, from ",
                       WithCommas(record.size()), " to ",
                       Counted(input.size.value_or(0), "byte"));
    }
    for (const Excerpt& excerpt : record.excerpts()) {
      if (StillHolds(input.path, excerpt)) continue;
      return DataError(input.Name(), " has changed: the checksum of its ",
                       excerpt.offset() == 0 ? "first" : "last-read",
                       " bytes differs");
    }
  }
  return absl::OkStatus();
}

}  // namespace ftrl
