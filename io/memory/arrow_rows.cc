#include "io/memory/arrow_rows.h"

#include <atomic>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/memory/arrow_parser.h"

namespace ftrl {
namespace {

class ArrowSource final : public RowSource {
 public:
  ArrowSource(InputPath own, ArrowOpener opener, Targets beside)
      : input(std::move(own)), open(std::move(opener)), targets(beside) {}

  std::unique_ptr<BlockCutter> Open(LayoutBinder& binder) override;

  const InputPath input;
  const ArrowOpener open;
  const Targets targets;
  std::atomic<int64_t> rows_in_first_read = -1;
};

class ArrowCutter final : public MemoryCutter {
 public:
  ArrowCutter(ArrowSource& source, LayoutBinder& binder)
      : MemoryCutter(source.targets, source.input.size.value_or(0)),
        source_(source),
        binder_(binder) {}

  absl::StatusOr<Flow> ReadHead() override;

 private:
  absl::Status NextChunk(MemorySlice& rest) override;
  absl::Status CheckTypes(const FileLayout& layout,
                          const ArrowSchema& schema) const;
  absl::Status Checked(int code);

  ArrowSource& source_;
  LayoutBinder& binder_;
  Owned<ArrowArrayStream> stream_;
  std::vector<std::optional<ArrowColumn>> columns_;
};

std::unique_ptr<BlockCutter> ArrowSource::Open(LayoutBinder& binder) {
  return std::make_unique<ArrowCutter>(*this, binder);
}

absl::Status ArrowCutter::Checked(int code) {
  if (code == 0) return absl::OkStatus();
  const char* const message = stream_.get_last_error(&stream_);
  return DataError(
      Printable(message != nullptr ? message : "its Arrow stream failed"));
}

absl::StatusOr<Flow> ArrowCutter::ReadHead() {
  if (layout_) return Flow::kData;
  int64_t rows = 0;
  FTRL_RETURN_IF_ERROR(source_.open(source_.input.path, stream_, rows));
  if (stream_.release == nullptr)
    return UsageError("its Arrow stream has been used up");
  total_rows_ = std::max<int64_t>(rows, 0);
  Owned<ArrowSchema> schema;
  FTRL_RETURN_IF_ERROR(Checked(stream_.get_schema(&stream_, &schema)));
  if (absl::string_view(schema.format) != "+s")
    return absl::UnimplementedError("it is one column, not a table");

  MemoryShape shape;
  shape.is_table = true;
  shape.labels_beside = targets_.labels.has_value();
  for (const ArrowSchema* child :
       std::span(schema.children, schema.n_children)) {
    // That is how pandas stores an index with no name.
    const bool named = child->name != nullptr &&
                       !absl::StartsWith(child->name, "__index_level_");
    shape.columns.push_back(named ? ColumnName(child->name) : "");
    const auto& column = columns_.emplace_back(ArrowColumn::OfType(*child));
    if (column && column->is_list())
      shape.lists.push_back(shape.columns.back());
  }
  FTRL_ASSIGN_OR_RETURN(FileLayout layout, binder_.BindMemory(shape));
  FTRL_RETURN_IF_ERROR(CheckTypes(layout, schema));
  layout.make_parser = MakeArrowParser;
  layout_ = std::make_shared<FileLayout>(std::move(layout));
  return Flow::kData;
}

absl::Status ArrowCutter::CheckTypes(const FileLayout& layout,
                                     const ArrowSchema& schema) const {
  for (const KeySource& key : layout.keys) {
    if (key.cell < columns_.size() && columns_[key.cell] &&
        !columns_[key.cell]->is_list())
      continue;
    return absl::UnimplementedError(absl::StrCat(
        "to slice or group by ", Quoted(layout.columns[key.cell].name()),
        ", it must be a column of strings, numbers or booleans"));
  }
  for (size_t cell = 0; cell < columns_.size(); ++cell) {
    const Column::Role role = layout.columns[cell].role();
    const std::string where =
        "the column " + Quoted(layout.columns[cell].name());
    if (role == Column::IGNORED) continue;
    if (!columns_[cell]) {
      return absl::UnimplementedError(
          absl::StrCat(where, " holds ", DescribeType(*schema.children[cell]),
                       "; cast it to strings or numbers, or give --ignore"));
    }
    if (columns_[cell]->is_list() && role != Column::MULTI) {
      return absl::UnimplementedError(absl::StrCat(
          where, " holds lists, which need --multi, but its role is ",
          RoleName(role)));
    }
    if (role == Column::WEIGHT && targets_.weights)
      return UsageError(where,
                        " is the weight, and weights were given beside it");
  }
  return absl::OkStatus();
}

absl::Status ArrowCutter::NextChunk(MemorySlice& rest) {
  rest = {};
  auto chunk = std::make_shared<ArrowChunk>();
  const ArrowArray& array = chunk->array;
  FTRL_RETURN_IF_ERROR(Checked(stream_.get_next(&stream_, &chunk->array)));
  if (array.release == nullptr) {
    const int64_t before =
        source_.rows_in_first_read.exchange(static_cast<int64_t>(rows_done_));
    if (before < 0 || static_cast<uint64_t>(before) == rows_done_)
      return absl::OkStatus();
    return DataError("it gave ", Counted(before, "row"), ", and then ",
                     WithCommas(rows_done_),
                     "; --passes needs rows that can be read again");
  }
  if (static_cast<size_t>(array.n_children) != columns_.size())
    return DataError("a batch has other columns than its stream");
  for (int64_t r = 0; array.null_count != 0 && r < array.length; ++r) {
    if (ArrowValues{'+', &array}.IsNull(r))
      return DataError("row ", rows_done_ + r + 1, " is null");
  }
  chunk->columns = columns_;
  for (size_t cell = 0; cell < columns_.size(); ++cell) {
    if (columns_[cell]) chunk->columns[cell]->Attach(*array.children[cell]);
  }
  rest = {chunk, 0, static_cast<size_t>(array.length)};
  return absl::OkStatus();
}

}  // namespace

InputPath ArrowInput(InputPath input, ArrowOpener open, Targets targets) {
  input.source = std::make_shared<ArrowSource>(input, std::move(open), targets);
  return input;
}

}  // namespace ftrl
