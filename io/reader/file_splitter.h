// Splits one text or packed file into blocks of whole rows.

#ifndef FTRL_IO_READER_FILE_SPLITTER_H_
#define FTRL_IO_READER_FILE_SPLITTER_H_

#include <memory>
#include <optional>
#include <string>

#include "io/files/byte_source.h"
#include "io/files/byte_window.h"
#include "io/files/encoding.h"
#include "io/reader/block_splitter.h"
#include "io/rows/block.h"
#include "io/schema/layout_binder.h"

namespace ftrl {

// The number of bytes that ReadHead reads first. It reads more if it needs to,
// such as for a long first line.
inline constexpr size_t kHeadBytes = size_t{16} << 10;

class FileSplitter final : public BlockSplitter {
 public:
  // `source` and `binder` must outlive the splitter.
  FileSplitter(std::string path, ByteSource& source, LayoutBinder& binder)
      : path_(std::move(path)),
        converted_(AsUtf8(source,
                          binder.input().request.options.dialect().encoding())),
        window_(converted_ ? *converted_ : source),
        binder_(binder) {}

  absl::StatusOr<Flow> ReadHead() override;
  const FileLayout& layout() const override { return *layout_; }
  absl::StatusOr<Flow> SkipTo(uint64_t offset, uint64_t lines_above,
                              size_t size) override;
  absl::StatusOr<Flow> Next(size_t size, Block& block) override;
  absl::StatusOr<Flow> SkipBlock(size_t size, Block& block) override;
  void SplitDeterministically() override { window_.AlwaysWait(); }
  void KeepChecksum() override { window_.KeepChecksum(); }
  Origin origin() const override { return window_.origin(); }
  bool left_empty_rows() const override;
  absl::StatusOr<Flow> Discard() override;

 private:
  enum class Stage : uint8_t { kMagic, kPackedHeader, kFirstLine, kRows };

  // The stages of ReadHead. Each returns kData if it made progress.
  absl::StatusOr<Flow> ReadMagic();
  absl::StatusOr<Flow> ReadPackedHeader();
  absl::StatusOr<Flow> ReadFirstLine();
  // Reads more bytes because the window ends inside a row. Fails if the row is
  // too long.
  absl::StatusOr<Flow> ReadMore();
  absl::StatusOr<Flow> TakeRecord(Buffer<char>& out);
  absl::StatusOr<Flow> TakeLines(size_t size, Buffer<char>& out);

  std::string path_;
  std::unique_ptr<ByteSource> converted_;  // Null for UTF-8.
  ByteWindow window_;
  LayoutBinder& binder_;
  Stage stage_ = Stage::kMagic;
  SharedLayout layout_;
  uint32_t packed_version_ = 0;
  // The number of lines to skip, from --skip-lines or from the header's
  // position.
  uint64_t title_lines_ = 0;
  bool found_header_ = false;
  // The character of a Markdown code fence that was skipped as a title.
  std::optional<char> fence_;
  uint64_t lines_above_ = 0;
  uint64_t delimiter_only_rows_ = 0;
  bool gave_block_ = false;
  // Whether the input paused during ReadHead. If so, the first block is
  // returned without waiting again.
  bool head_has_waited_ = false;
  bool lacked_line_end_ = false;
  bool took_last_row_ = false;
  uint64_t disk_offset_ = 0;
};

}  // namespace ftrl

#endif  // FTRL_IO_READER_FILE_SPLITTER_H_
