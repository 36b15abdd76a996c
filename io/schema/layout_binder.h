// Decides how each file of a run is read, in three steps:
//
//   1. sniffer.h finds the file's format, dialect and column names.
//   2. schema_resolver.h decides the run's schema, on the first file only.
//   3. file_binding.h binds the file's columns to that schema by name.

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
#include "io/schema/row_spelling.h"
#include "io/schema/sniffer.h"

namespace ftrl {

// Consecutive files with the same columns share a layout, and so a parser.
using SharedLayout = std::shared_ptr<const FileLayout>;

// Runs the three steps for each file, and keeps the state that lasts between
// files. Not thread-safe. Error messages do not include the path.
class LayoutBinder {
 public:
  explicit LayoutBinder(InputRequest request) : input_(std::move(request)) {}

  const InputState& input() const { return input_; }
  // Returns null until a file has been bound. After that the schema never
  // changes.
  const SharedSchema* schema() const {
    return input_.is_settled ? &*input_.schema : nullptr;
  }

  // Returns whether to skip the first line of `head`, where --skip-lines
  // expects a title. A model's --skip-lines stops at the first row of a file
  // that has no title.
  bool SkipsLine(const std::string& path, absl::string_view head);
  // Tells the user, if this is the first file, of lines that lie above its
  // header.
  void NoteTitle(size_t lines);

  // Returns the layout of a text file, and sets `header_bytes` to the length of
  // its header. See SniffText for `head` and for the kOutOfRange error.
  absl::StatusOr<SharedLayout> BindText(const std::string& path,
                                        absl::string_view head,
                                        size_t& header_bytes);
  // Returns the layout of a packed file. `header` is its serialized
  // PackedHeader, and `version` is its format version.
  absl::StatusOr<SharedLayout> BindPacked(uint32_t version,
                                          absl::string_view header);
  // Returns the layout of a table or matrix in memory. See SniffMemory for
  // `shape`.
  absl::StatusOr<FileLayout> BindMemory(FileShape shape);

  // Makes the stored schema the run's own, for rows that were already parsed
  // with it.
  void KeepStoredSchema() { input_.is_settled = true; }

  // Returns whether the struct or map column `name` is ignored, along with
  // everything nested in it.
  bool IgnoresWhole(const std::string& name) const;

  // Returns messages that say what was assumed about the first file.
  const std::vector<std::string>& notes() const { return notes_; }
  // Returns the warnings about the files so far: flags that had no effect on
  // any of them, and the first file whose title or labels were ambiguous.
  std::vector<std::string> Warnings() const;
  // Returns the column names in flags that no row has had yet. Parsers update
  // them.
  const AwaitedNames& awaited() const { return *awaited_; }
  // Returns the keys or fields that rows have named. Parsers update them.
  const KeyCounter& keys() const { return *all_keys_; }
  // Returns the header of the first file without its schema. It is empty unless
  // that file is packed.
  const PackedHeader& first_pack() const { return first_pack_; }

 private:
  // Runs the second and third steps.
  absl::StatusOr<FileLayout> Bind(FileShape shape, const PackedHeader* packed);
  // Lets the layout's parsers report the keys that they see.
  void TrackKeys(FileLayout& layout);

  InputState input_;
  const std::shared_ptr<AwaitedNames> awaited_ =
      std::make_shared<AwaitedNames>();
  const std::shared_ptr<KeyCounter> all_keys_ = std::make_shared<KeyCounter>();

  std::vector<std::string> notes_;
  std::string title_warning_;
  std::string label_warning_;
  // The kinds of file bound so far, which determine the flags that had no
  // effect.
  bool has_text_ = false;
  bool has_text_table_ = false;
  bool has_unpacked_ = false;
  bool has_folders_ = false;
  PackedHeader first_pack_;

  // The most recent file, cached because thousands like it may follow.
  SharedLayout last_layout_;
  FileShape last_text_;
  RowSpelling last_spelling_;
  std::string last_packed_header_;
};

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_LAYOUT_BINDER_H_
