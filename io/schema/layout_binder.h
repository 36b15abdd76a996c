// Decides how each file of a run is read, in three steps:
//
//   1. sniffer.h finds the file's format, dialect and column names.
//   2. schema_resolver.h settles the run's schema, on the first file only.
//   3. file_binding.h binds the file's columns to that schema by name.
//
// This class runs the steps, and keeps what must last between files.

#ifndef FTRL_IO_SCHEMA_LAYOUT_BINDER_H_
#define FTRL_IO_SCHEMA_LAYOUT_BINDER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "io/crosses/shared_schema.h"
#include "io/packed.pb.h"
#include "io/rows/block.h"
#include "io/schema/input_request.h"
#include "io/schema/sniffer.h"

namespace ftrl {

// Consecutive files with the same columns share a layout, and so a parser.
using SharedLayout = std::shared_ptr<const FileLayout>;

// Not thread-safe. Errors give the cause without the path.
class LayoutBinder {
 public:
  explicit LayoutBinder(InputRequest request) : input_(std::move(request)) {}

  const InputState& input() const { return input_; }
  // Null until a file has been bound. After that the schema never changes.
  const SharedSchema* schema() const {
    return input_.is_settled ? &*input_.schema : nullptr;
  }

  // Returns whether to skip the first line of `head`, when `left` lines of a
  // title are still expected. A model's --skip-lines stops at the first row of
  // a file that has no title.
  bool SkipsLine(const std::string& path, absl::string_view head,
                 uint64_t left);

  // Takes the arguments of SniffText, and sets `header_bytes` to the length of
  // the header in `head`.
  absl::StatusOr<SharedLayout> BindText(const std::string& path,
                                        absl::string_view head,
                                        size_t& header_bytes);
  // `header` is a serialized PackedHeader, from a file of that version.
  absl::StatusOr<SharedLayout> BindPacked(uint32_t version,
                                          absl::string_view header);
  absl::StatusOr<FileLayout> BindMemory(const MemoryShape& memory);

  // Returns whether a struct or a map is ignored with all that it holds.
  bool IgnoresWhole(const std::string& name) const;

  // What was assumed about the first file.
  const std::vector<std::string>& notes() const { return notes_; }
  // Returns the warnings about the files so far: flags that none has had a use
  // for, and the first file whose title or labels were unclear.
  std::vector<std::string> Warnings() const;
  // The columns that flags name and no row has had yet. Parsers update it.
  const AwaitedNames& awaited() const { return *awaited_; }

 private:
  // Runs the second and third steps.
  absl::StatusOr<FileLayout> Bind(FileShape shape, const PackedHeader* packed);
  // Lets the layout's parsers report the keys that they meet.
  void TrackKeys(FileLayout& layout);

  InputState input_;
  const std::shared_ptr<AwaitedNames> awaited_ =
      std::make_shared<AwaitedNames>();
  const std::shared_ptr<KeyCounter> all_keys_ = std::make_shared<KeyCounter>();

  std::vector<std::string> notes_;
  std::string title_warning_;
  std::string label_warning_;
  // The kinds of file that have been bound, which decide the unused flags.
  bool has_text_ = false;
  bool has_text_table_ = false;
  bool has_unpacked_ = false;
  bool has_folders_ = false;

  // The last file, since thousands like it may follow.
  SharedLayout last_layout_;
  FileShape last_text_;
  std::string last_packed_header_;
};

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_LAYOUT_BINDER_H_
