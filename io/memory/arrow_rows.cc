#include "io/memory/arrow_rows.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/memory/arrow_parser.h"

namespace ftrl {
namespace {

// One read of an Arrow stream, which several splitters may share in turn.
struct ArrowRead {
  // Converts the result of a stream callback to a status.
  absl::Status StatusOf(int code) {
    if (code == 0) return absl::OkStatus();
    const char* const message = stream.get_last_error(&stream);
    return DataError(
        Printable(message != nullptr ? message : "its Arrow stream failed"));
  }

  // Appends the next record batch to `batches`, unless the stream has ended.
  absl::Status Advance() {
    if (stream.release == nullptr || !status.ok()) return status;
    auto batch = std::make_shared<Owned<ArrowArray>>();
    status = StatusOf(stream.get_next(&stream, batch.get()));
    FTRL_RETURN_IF_ERROR(status);
    if (batch->release != nullptr) {
      batches.push_back(std::move(batch));
    } else {
      // The first rows may span thousands of files, which must not stay open.
      stream.release(&stream);
      stream.release = nullptr;
    }
    return status;
  }

  Owned<ArrowArrayStream> stream;
  Owned<ArrowSchema> schema;
  int64_t rows = 0;
  std::deque<std::shared_ptr<const ArrowArray>> batches;
  absl::Status status;
};

class ArrowSource final : public RowSource {
 public:
  ArrowSource(InputPath input, ArrowOpener open, Targets targets)
      : input(std::move(input)), open(std::move(open)), targets(targets) {}

  std::unique_ptr<BlockSplitter> Open(LayoutBinder& binder) override;
  void Record(bool on) override { records = on; }

  const InputPath input;
  const ArrowOpener open;
  const Targets targets;
  // This detects a stream that gives other rows on a later pass.
  std::atomic<int64_t> rows_in_first_read = -1;
  bool records = false;
  std::shared_ptr<ArrowRead> recorded;
};

class ArrowSplitter final : public MemorySplitter {
 public:
  ArrowSplitter(ArrowSource& source, LayoutBinder& binder)
      : MemorySplitter(source.targets, source.input.size.value_or(0)),
        source_(source),
        binder_(binder) {}

  absl::StatusOr<Flow> ReadHead() override;

 private:
  absl::Status NextChunk(MemorySlice& rest) override;
  // Checks that the type of each column suits its role.
  absl::Status CheckTypes(const FileLayout& layout) const;

  ArrowSource& source_;
  LayoutBinder& binder_;
  std::shared_ptr<ArrowRead> read_;
  size_t next_batch_ = 0;  // An index into `read_->batches`.
  std::vector<ArrowField> fields_;
};

std::unique_ptr<BlockSplitter> ArrowSource::Open(LayoutBinder& binder) {
  return std::make_unique<ArrowSplitter>(*this, binder);
}

absl::StatusOr<Flow> ArrowSplitter::ReadHead() {
  if (layout_) return Flow::kData;
  read_ = source_.recorded;
  if (!read_) {
    read_ = std::make_shared<ArrowRead>();
    Owned<ArrowArrayStream>& stream = read_->stream;
    FTRL_RETURN_IF_ERROR(source_.open(source_.input.path, stream, read_->rows));
    if (stream.release == nullptr)
      return UsageError(
          "its Arrow stream has already been consumed. Pass a new stream");
    read_->status = read_->StatusOf(stream.get_schema(&stream, &read_->schema));
    if (source_.records) source_.recorded = read_;
  }
  const ArrowSchema& schema = read_->schema;
  if (schema.release == nullptr)
    return read_->status.ok() ? DataError("its Arrow stream has no schema")
                              : read_->status;
  total_rows_ = std::max<int64_t>(read_->rows, 0);
  if (absl::string_view(schema.format) != "+s")
    return absl::UnimplementedError("it is one column, not a table");

  FileShape shape = Shape();
  shape.layout.has_columns = true;
  if (source_.input.stamp) shape.folders = PartitionsOf(source_.input.path);
  fields_ = FieldsOf(schema, [&](const std::string& name) {
    return binder_.IgnoresWhole(name);
  });
  for (const ArrowField& field : fields_) {
    shape.names.push_back(field.name);
    if (field.shape == ArrowField::Shape::kMap) {
      shape.maps.push_back(field.name);
    } else if (field.values && field.values->is_list()) {
      shape.usual_roles[field.name] = field.shape == ArrowField::Shape::kVector
                                          ? Column::NUMERIC
                                          : Column::MULTI;
    }
  }
  FTRL_ASSIGN_OR_RETURN(FileLayout layout,
                        binder_.BindMemory(std::move(shape)));
  FTRL_RETURN_IF_ERROR(CheckTypes(layout));
  layout.make_parser = MakeArrowParser;
  layout_ = std::make_shared<FileLayout>(std::move(layout));
  return Flow::kData;
}

absl::Status ArrowSplitter::CheckTypes(const FileLayout& layout) const {
  for (const KeySource& key : layout.keys) {
    if (key.kind != KeySource::Kind::kCell || key.cell >= layout.cells)
      continue;
    const ArrowField* const field =
        key.cell < fields_.size() ? &fields_[key.cell] : nullptr;
    if (field != nullptr && field->values && !field->values->is_list())
      continue;
    return absl::UnimplementedError(absl::StrCat(
        "to slice or group by ", Quoted(layout.columns[key.cell].name()),
        ", it must be a column of strings, numbers, booleans or times"));
  }
  std::vector<std::string> unreadable;
  for (size_t cell = 0; cell < fields_.size(); ++cell) {
    const ArrowField& field = fields_[cell];
    const Column::Role role = layout.columns[cell].role();
    const std::string where = "the column " + Quoted(field.name);
    if (role == Column::IGNORED) continue;
    if (!field.values) {
      unreadable.push_back(absl::StrCat(where, " holds ", field.unreadable));
    } else if (field.shape == ArrowField::Shape::kMap) {
      if (!IsFeature(role))
        return absl::UnimplementedError(absl::StrCat(
            where, " holds maps, but its role is ", RoleName(role)));
    } else if (field.values->is_list() && role != Column::NUMERIC &&
               (field.shape == ArrowField::Shape::kVector ||
                (role != Column::MULTI &&
                 !((*binder_.schema())->open() && role == Column::CATEGORY)))) {
      return absl::UnimplementedError(
          absl::StrCat(where,
                       field.shape == ArrowField::Shape::kVector
                           ? " holds vectors, which need"
                           : " holds lists, which need --multi or",
                       " --numeric, but its role is ", RoleName(role)));
    }
    if (role == Column::WEIGHT && targets_.weights)
      return UsageError(where,
                        " is the weight column, but weights were also passed "
                        "separately. Give only one of the two");
  }
  if (unreadable.empty()) return absl::OkStatus();
  return absl::UnimplementedError(
      absl::StrCat(absl::StrJoin(unreadable, "; "), ". Cast ",
                   unreadable.size() > 1 ? "them" : "it",
                   " to strings or numbers, or give --ignore"));
}

absl::Status ArrowSplitter::NextChunk(MemorySlice& rest) {
  rest = {};
  if (!source_.records) source_.recorded.reset();
  auto& batches = read_->batches;
  if (next_batch_ == batches.size()) FTRL_RETURN_IF_ERROR(read_->Advance());
  if (next_batch_ == batches.size()) {
    const int64_t before =
        source_.rows_in_first_read.exchange(static_cast<int64_t>(rows_done_));
    if (before < 0 || static_cast<uint64_t>(before) == rows_done_)
      return absl::OkStatus();
    return DataError(
        "it gave ", Counted(before, "row"), " on one pass and ",
        WithCommas(rows_done_),
        " on the next. --passes needs rows that can be read again");
  }
  auto chunk = std::make_shared<ArrowChunk>(
      ArrowChunk{batches[next_batch_], *batches[next_batch_], fields_});
  if (source_.records) {
    ++next_batch_;
  } else {
    batches.pop_front();
  }
  const ArrowArray& array = chunk->array;
  if (array.n_children != read_->schema.n_children)
    return DataError(
        "a batch has different columns from the schema of its stream");
  for (int64_t r = 0; array.null_count != 0 && r < array.length; ++r) {
    if (ArrowValues{'+', &array}.IsNull(r))
      return DataError("row ", rows_done_ + r + 1, " is null");
  }

  for (ArrowField& field : chunk->fields) {
    if (field.values) field.values->Attach(array);
    if (field.keys) field.keys->Attach(array);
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
