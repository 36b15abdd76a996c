// Decides how each file of a run is read. The first file settles the run's
// Schema, and every file is then bound to it by the names of its columns.

#ifndef FTRL_IO_SCHEMA_LAYOUT_BINDER_H_
#define FTRL_IO_SCHEMA_LAYOUT_BINDER_H_

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "io/crosses/shared_schema.h"
#include "io/packed.pb.h"
#include "io/rows/block.h"
#include "io/schema/partitions.h"
#include "io/schema/roles.h"

namespace ftrl {

struct InputRequest {
  InputOptions options;
  std::optional<SharedSchema> stored;  // From a model.
  Purpose purpose = Purpose::kTrain;
  bool needs_names = false;            // Refuses a packed file that has none.
  std::vector<std::string> keys = {};  // Columns or fields, for RowBatch::keys.

  // A second input of the run, whose flags may be meant for the first.
  bool secondary = false;
  // Whoever writes the rows may be waiting for what comes of them.
  bool is_live = false;
  // Each row gets a line of output, which is matched to it by its place.
  bool keeps_places = false;
  // The rows are only described, so they need not have base margins.
  bool only_describes = false;
};

// What is known of rows in memory before they are read.
struct MemoryShape {
  bool is_table = false;  // Else a matrix.
  std::vector<std::string> columns;
  // Of those of the columns that are no categories unless a flag says so.
  std::map<std::string, Column::Role> usual_roles;
  std::vector<std::string> maps;  // Those of them that hold others.
  std::string path;               // If it is a file's.
  // A table then gets one more column, the last, for its label.
  bool labels_beside = false;
  bool base_margins_beside = false;
  bool groups_beside = false;
};

// Files that follow one another with the same columns share one, and so a
// parser.
using SharedLayout = std::shared_ptr<const FileLayout>;

// Not thread-safe. Errors give the cause without the path.
class LayoutBinder {
 public:
  explicit LayoutBinder(InputRequest request);

  const std::string& encoding() const {
    return request_.options.dialect().encoding();
  }
  bool is_live() const { return request_.is_live; }
  uint64_t skip_lines() const { return dialect_.skip_lines(); }

  // Whether to pass over the first line of `head`, with `left` of those to go.
  // A model's `--skip-lines` stops at
  // the first row of a file that has no title.
  bool SkipsLine(const std::string& path, absl::string_view head,
                 uint64_t left);

  // Whether BindText should have more lines than `head`, if there are any. The
  // first rows of JSON settle a new schema.
  bool WantsMoreLines(absl::string_view head) const;

  // `head` starts with the first line that is not blank, and holds all of it.
  // Sets `header_bytes` to how much of it is a header. kOutOfRange means that a
  // quote is still open at the end of `head`.
  absl::StatusOr<SharedLayout> BindText(const std::string& path,
                                        absl::string_view head,
                                        size_t& header_bytes);
  // `header` is the bytes of a PackedHeader, in a file of that version.
  absl::StatusOr<SharedLayout> BindPacked(uint32_t version,
                                          absl::string_view header);
  absl::StatusOr<FileLayout> BindMemory(const MemoryShape& shape);

  // Whether a struct or a map is left out as one column, with all that it
  // holds.
  bool IgnoresWhole(const std::string& name) const;

  // Null until a file has been bound; then it never changes.
  const SharedSchema* schema() const { return settled_ ? &*schema_ : nullptr; }

  // What was assumed about the first file, for the user.
  const std::vector<std::string>& notes() const { return notes_; }

  // Of the first file where a row may have been taken for a title, or the other
  // way round; else empty.
  const std::string& skipping_warning() const { return skipping_warning_; }

  // Of the first file whose rows may start with a label and a weight.
  const std::string& label_warning() const { return label_warning_; }

  // What flags name and no row has had so far. Parsers tell it.
  const AwaitedNames& awaited() const { return *awaited_; }

  // "--delimiter does nothing here: ...", for each flag that no file bound so
  // far has had a use for.
  std::vector<std::string> IdleFlags() const;

 private:
  // The last file, to spare binding thousands like it.
  struct LastBound {
    SharedLayout layout;
    Format named = {};  // By its path.
    std::string header;
    std::vector<std::string> names;
    std::vector<Partition> folders;
  };

  static FileLayout LayoutFor(Format format);

  absl::StatusOr<FileLayout> BindPackedHeader(const PackedHeader& header);
  absl::Status CheckUnlabelled(const std::string& path, absl::string_view head,
                               Format format);
  // For a format whose rows name their columns.
  absl::StatusOr<SharedLayout> BindNamedColumns(absl::string_view head,
                                                FileLayout layout,
                                                LastBound file);
  // Ends BindText.
  absl::StatusOr<SharedLayout> BindColumnsOf(FileLayout layout, LastBound file);
  absl::StatusOr<Format> ChooseFormat(const std::string& path,
                                      absl::string_view head);
  absl::StatusOr<std::vector<std::string>> NameColumns(Format format,
                                                       size_t count) const;
  // Settles the schema if this is the first file, and fills in `layout`.
  absl::Status Bind(const Names& names, const std::vector<Partition>& folders,
                    const Names& maps, FileLayout& layout);
  void AddDerivedColumns(std::vector<Partition> folders, FileColumns& file,
                         FileLayout& layout);
  // Each name or glob of columns that the request has, after its flag.
  std::vector<std::pair<absl::string_view, std::string>> NamesInFlags() const;
  std::optional<std::string> TimeColumn() const;
  // Whether a key of the first rows lies in an object that --ignore names.
  bool IsWithinIgnored(const std::string& name) const;
  absl::Status Settle(const FileColumns& file, const FileLayout& layout);
  // Makes `revised`, which has no crosses yet, the run's schema.
  absl::Status AdoptWithCrosses(Schema revised);
  // Refuses rows without base margins, if the model learned on top of some.
  absl::Status CheckBaseMargins(const FileLayout& layout) const;
  absl::Status BindKeys(const PackedHeader* packed, FileLayout& layout) const;
  // With a header to go by, `predict` has no use for the label. Without one, a
  // bad label is the sign that the columns are shifted.
  void DropUnusedLabel(FileLayout& layout) const;
  void Note(std::string note);

  const InputRequest request_;
  Dialect dialect_;
  std::optional<SharedSchema> schema_;
  bool settled_ = false;
  bool has_text_ = false;
  bool has_unpacked_ = false;
  bool has_cut_cells_ = false;
  bool has_folders_ = false;
  // Whether the input that is being bound has base margins beside its columns.
  bool base_margins_beside_ = false;
  std::string skipping_warning_;
  std::string label_warning_;
  std::map<std::string, Column::Role> usual_roles_;  // As in MemoryShape.
  const std::shared_ptr<AwaitedNames> awaited_ =
      std::make_shared<AwaitedNames>();
  const std::shared_ptr<KeyCounter> all_keys_ = std::make_shared<KeyCounter>();
  std::vector<std::string> notes_;
  LastBound last_;
};

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_LAYOUT_BINDER_H_
