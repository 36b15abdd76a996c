#include "trainer/stream/stream_place.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace ftrl {

ResumePoint PointOf(const StreamPosition& position) {
  BlockPlace place = {.pass = position.pass(),
                      .file = position.file(),
                      .offset = position.block_offset(),
                      .lines_above = position.lines_above()};
  if (position.has_checksum_above())
    place.checksum_above = position.checksum_above();
  return {place, position.block_bytes(), position.block_checksum()};
}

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
    position.set_rows_done(rows_to_pass_);
    if (place.checksum_above) {
      position.set_checksum_above(*place.checksum_above);
    } else {
      position.set_disk_begin(place.disk_begin);
      position.set_disk_end(place.disk_end);
    }
  }
  const size_t done = std::min<uint64_t>(rows_to_pass_, batch.rows.rows.size());
  rows_to_pass_ -= done;
  return done;
}

std::string StreamPlace::Where(uint32_t line_in_block) const {
  return absl::StrCat(File(), counts_rows_ ? ", row " : ", line ",
                      lines_above_ + line_in_block + 1);
}

}  // namespace ftrl
