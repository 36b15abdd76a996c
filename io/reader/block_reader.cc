#include "io/reader/block_reader.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/memory/memory.h"
#include "io/base/bytes.h"
#include "io/base/machine.h"
#include "io/base/parallel.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/decompress.h"
#include "io/files/recorded_pipe.h"
#include "io/formats/format_table.h"
#include "io/reader/file_splitter.h"

namespace ftrl {
namespace {

// A decompressed copy of the start of a file, so that many files can be fetched
// in parallel and then checked in order. If the copy is not the whole file, for
// any reason, Read fails at its end. The caller then reads the file itself to
// find out whether anything is wrong.
class HeadCopy final : public ByteSource {
 public:
  // `path` must name a regular file.
  void Fetch(const std::string& path) {
    bytes_.Clear();
    const auto source = OpenPlainBytes(path);
    is_whole_file_ =
        source.ok() &&
        ReadUpTo(**source, kHeadBytes, bytes_).value_or(Flow::kData) ==
            Flow::kEnd;
    unread_ = View(bytes_);
  }

  absl::StatusOr<Flow> Read(size_t max_bytes, Buffer<char>& out) override {
    if (unread_.empty()) {
      if (is_whole_file_) return Flow::kEnd;
      return absl::UnavailableError("the copy ends here");
    }
    MoveBytes(unread_, max_bytes, out);
    return Flow::kData;
  }

  uint64_t file_offset() const override { return 0; }

 private:
  Buffer<char> bytes_;
  absl::string_view unread_;
  bool is_whole_file_ = false;
};

bool IsCompressed(const InputPath& input) {
  return CompressionOf(input.magic) != Compression::kNone;
}

}  // namespace

BlockReader::BlockReader(std::vector<InputPath> inputs, InputRequest request,
                         const ReadOptions& options)
    : inputs_(std::move(inputs)),
      options_(options),
      has_compressed_(std::ranges::any_of(inputs_, IsCompressed)),
      schema_(request.stored.value_or(SharedSchema())),
      binder_(std::move(request)) {
  if (options.resume) {
    pass_ = options.resume->place.pass;
    file_ = options.resume->place.file;
  }
}

absl::StatusOr<std::unique_ptr<BlockReader>> BlockReader::Open(
    std::vector<InputPath> inputs, InputRequest request, ReadOptions options,
    Observer& observer, const StopFlag& stop) {
  FTRL_RETURN_IF_ERROR(CheckInputOptions(request.options));
  auto reader = absl::WrapUnique(
      new BlockReader(std::move(inputs), std::move(request), options));
  const std::vector<InputPath>& paths = reader->inputs_;
  if (options.passes > 1) {
    FTRL_RETURN_IF_ERROR(
        CheckRereadable(paths, absl::StrCat("--passes ", options.passes)));
  }
  reader->StartReadAhead();

  absl::StatusOr<Flow> flow = Flow::kIdle;
  while (flow.ok() && *flow == Flow::kIdle) {
    if (stop) return absl::CancelledError("stopped before the first row");
    flow = reader->EnterFile();
  }
  if (!flow.ok()) {
    return reader->ExplainError(
        WithContext(paths[reader->file_].Name(), flow.status()),
        {.pass = reader->pass_, .file = reader->file_}, stop);
  }
  if (*flow == Flow::kData) {
    reader->schema_ = *reader->binder_.schema();
    reader->is_tiny_ = paths.size() == 1 && options.passes == 1 &&
                       reader->splitter_->is_tiny();
    reader->packed_ = reader->splitter_->layout().packed;
    reader->has_id_column_ = reader->splitter_->layout().has_id_column;
    if (!options.is_preview)
      FTRL_RETURN_IF_ERROR(reader->CheckLaterFiles(stop));
    if (!reader->binder_.input().request.secondary) reader->Describe(observer);
  }
  reader->ReportWarnings(observer);
  return reader;
}

void BlockReader::StartReadAhead() {
  constexpr int kMaxDecoders = 16;
  if (!has_compressed_ || options_.threads == 1 || options_.is_preview) return;
  std::vector<std::string> paths;
  size_t first = 0;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (!IsCompressed(inputs_[i])) continue;
    paths.push_back(inputs_[i].path);
    first += i < file_;
  }
  const size_t count = paths.size() * (options_.passes - pass_) - first;
  read_ahead_ = std::make_unique<ReadAhead>(
      std::move(paths), first, count, std::min(options_.threads, kMaxDecoders));
}

absl::Status BlockReader::CheckLaterFiles(const StopFlag& stop) {
  constexpr size_t kFilesAtOnce = 128;
  std::vector<HeadCopy> heads(
      std::min(kFilesAtOnce, inputs_.size() - file_ - 1));
  for (size_t first = file_ + 1; first < inputs_.size() && !stop;
       first += heads.size()) {
    const auto group = std::span(inputs_).subspan(
        first, std::min(heads.size(), inputs_.size() - first));
    ForEachInParallel(group.size(), options_.threads, [&](size_t k) {
      if (group[k].size && !group[k].source) heads[k].Fetch(group[k].path);
    });
    for (size_t k = 0; k < group.size(); ++k) {
      if (!group[k].size) continue;
      const bool is_valid =
          !group[k].source && FileSplitter(group[k].path, heads[k], binder_)
                                      .ReadHead()
                                      .value_or(Flow::kIdle) == Flow::kData;
      if (!is_valid) FTRL_RETURN_IF_ERROR(CheckFile(first + k, stop));
    }
  }
  return absl::OkStatus();
}

absl::Status BlockReader::CheckFile(uint32_t index, const StopFlag& stop) {
  const InputPath& input = inputs_[index];
  std::unique_ptr<ByteSource> bytes;
  if (!input.source) {
    auto opened = OpenPlainBytes(input.path);
    FTRL_RETURN_IF_ERROR(WithContext(input.Name(), opened.status()));
    bytes = *std::move(opened);
  }
  const auto splitter = input.source ? input.source->Open(binder_)
                                     : std::make_unique<FileSplitter>(
                                           input.path, *bytes, binder_);
  absl::StatusOr<Flow> flow = Flow::kIdle;
  while (flow.ok() && *flow == Flow::kIdle) flow = splitter->ReadHead();
  if (!flow.ok())
    return CheckForDamage(WithContext(input.Name(), flow.status()), index,
                          *splitter, stop);
  if (*flow == Flow::kEnd) empty_files_.insert(index);
  return absl::OkStatus();
}

absl::Status BlockReader::ExplainError(absl::Status error,
                                       const BlockPlace& place,
                                       const StopFlag& stop) {
  const InputPath& input = inputs_[place.file];
  FTRL_RETURN_IF_ERROR(
      WithContext(input.Name(), CheckUnchanged(input).status()));
  // If the reader has moved on, the file was read to its end without damage.
  if (!splitter_ || pass_ != place.pass || file_ != place.file ||
      options_.is_preview)
    return error;
  return CheckForDamage(std::move(error), place.file, *splitter_, stop);
}

absl::Status BlockReader::CheckForDamage(absl::Status error, uint32_t file,
                                         BlockSplitter& splitter,
                                         const StopFlag& stop) {
  if (splitter.origin() != Origin::kCompressed) return error;
  // The time is limited so that a mistake in the first row of a huge file is
  // reported quickly. A mistyped flag is far more likely than a damaged header.
  const bool is_usage_error = absl::IsInvalidArgument(error);
  const Stopwatch watch;
  while (!stop && watch.Seconds() < (is_usage_error ? 1 : 3)) {
    const absl::StatusOr<Flow> flow = splitter.Discard();
    if (absl::IsDataLoss(flow.status())) damaged_file_ = file;
    if (!flow.ok()) return WithContext(inputs_[file].Name(), flow.status());
    if (*flow == Flow::kEnd) return error;
  }
  if (is_usage_error) return error;
  return {error.code(),
          absl::StrCat(error.message(),
                       ". A damaged compressed file can also cause this error, "
                       "and this file was not read to its end. Test it with a "
                       "command such as zstd -t or gzip -t")};
}

void BlockReader::ReportWarnings(Observer& observer) {
  const auto is_new = [&](const std::string& text) {
    return !text.empty() && reported_.insert(text).second;
  };
  const auto list_files = [&](std::set<uint32_t>& files,
                              absl::string_view text) {
    std::vector<std::string> names;
    for (const uint32_t file : std::exchange(files, {})) {
      if (is_new(absl::StrCat(text, file)))
        names.push_back(inputs_[file].Name());
    }
    return names.empty() ? "" : absl::StrCat(text, ": ", ShortList(names));
  };

  // When predicting, this is a warning, because the caller may be matching
  // predictions to rows.
  const bool predicts = binder_.input().request.labels == Labels::kUnused;
  if (const std::string text = list_files(empty_files_, "skipped empty files");
      !text.empty())
    predicts ? observer.Warn(text) : observer.Note(text);
  std::vector<std::string> warnings = binder_.Warnings();
  warnings.push_back(
      list_files(grown_files_,
                 "these files were still being written, so the rows that were "
                 "read depend on timing, and the last row may be cut short"));
  warnings.push_back(
      list_files(touched_files_,
                 "these files were modified during the run, although their "
                 "size and last bytes are the same"));
  warnings.push_back(list_files(
      padded_files_,
      "these files end with rows of empty cells, which get no prediction"));
  for (const std::string& warning : warnings) {
    if (is_new(warning)) observer.Warn(warning);
  }
}

void BlockReader::Describe(Observer& observer) const {
  const Dialect& dialect = schema_->dialect();
  std::string text = "reading " + ShortList(inputs_.size(), [&](size_t i) {
                       return inputs_[i].Name();
                     });
  const Format own = splitter_->layout().format;
  if (!inputs_[file_].source)
    absl::StrAppend(
        &text, " as ", packed_ ? "packed " : "",
        FormatName(NamesColumns(own) == NamesColumns(dialect.format())
                       ? dialect.format()
                       : own));
  if (!packed_ && dialect.skip_lines() > 0) {
    absl::StrAppend(&text, ", after skipping ",
                    Counted(dialect.skip_lines(), "line"));
  }
  observer.Note(text);
  for (const std::string& note : binder_.notes()) observer.Note(note);
  const std::string roles = DescribeRoles(*schema_);
  if (!roles.empty()) observer.Note(roles);
}

absl::Status BlockReader::OpenFile() {
  const InputPath& input = inputs_[file_];
  if (input.source) {
    splitter_ = input.source->Open(binder_);
    return absl::OkStatus();
  }
  const bool ahead = IsCompressed(input) && read_ahead_;
  if (!ahead) {
    FTRL_ASSIGN_OR_RETURN(source_, input.recording
                                       ? input.recording->Open()
                                       : OpenPlainBytes(input.path));
    FTRL_RETURN_IF_ERROR(CheckForChange(false));
  }
  splitter_ = std::make_unique<FileSplitter>(
      input.path, ahead ? *read_ahead_ : *source_, binder_);
  if (options_.ranks > 1) splitter_->SplitDeterministically();
  if (options_.checksums && (IsCompressed(input) || !input.size))
    splitter_->KeepChecksum();
  return absl::OkStatus();
}

absl::StatusOr<Flow> BlockReader::EnterFile() {
  while (pass_ < options_.passes) {
    if (!splitter_) FTRL_RETURN_IF_ERROR(OpenFile());
    FTRL_ASSIGN_OR_RETURN(const Flow flow, splitter_->ReadHead());
    if (flow != Flow::kEnd) return flow;
    if (options_.resume)
      return DataError("it is empty, so the run cannot be resumed");
    empty_files_.insert(file_);
    FTRL_RETURN_IF_ERROR(LeaveFile());
  }
  return Flow::kEnd;
}

absl::Status BlockReader::CheckForChange(bool read_whole) {
  FTRL_ASSIGN_OR_RETURN(const FileChange change,
                        CheckUnchanged(inputs_[file_], read_whole));
  if (change == FileChange::kGrown) grown_files_.insert(file_);
  if (change == FileChange::kTouched) touched_files_.insert(file_);
  return absl::OkStatus();
}

absl::Status BlockReader::LeaveFile() {
  const std::optional<FileStamp>& stamp = inputs_[file_].stamp;
  FTRL_RETURN_IF_ERROR(CheckForChange(source_ && stamp &&
                                      source_->file_offset() == stamp->size));
  ended_in_pipe_ = splitter_->origin() == Origin::kPipe;
  if (splitter_->left_empty_rows()) padded_files_.insert(file_);
  splitter_.reset();
  source_.reset();
  if (++file_ < inputs_.size()) return absl::OkStatus();
  file_ = 0;
  ++pass_;
  return absl::OkStatus();
}

absl::StatusOr<Flow> BlockReader::Next(Block& block) {
  while (true) {
    absl::StatusOr<Flow> flow = EnterFile();
    block.place = {.pass = pass_, .file = file_};
    if (!flow.ok() || *flow != Flow::kData) return flow;
    const bool own =
        static_cast<int>(blocks_ % options_.ranks) == options_.rank;
    flow = options_.resume ? ReadResumeBlock(block)
           : own           ? splitter_->Next(options_.block_bytes, block)
                           : splitter_->SkipBlock(options_.block_bytes, block);
    if (!flow.ok() || *flow == Flow::kIdle) return flow;
    if (*flow == Flow::kEnd) {
      FTRL_RETURN_IF_ERROR(LeaveFile());
      continue;
    }
    ++blocks_;
    if (own) return flow;
  }
}

absl::StatusOr<Flow> BlockReader::ReadResumeBlock(Block& block) {
  const ResumePoint point = options_.resume.value_or(ResumePoint());
  FTRL_ASSIGN_OR_RETURN(
      Flow flow,
      splitter_->SkipTo(point.place.offset, point.place.lines_above.value_or(0),
                        point.bytes));
  if (flow == Flow::kData) {
    FTRL_ASSIGN_OR_RETURN(flow, splitter_->Next(point.bytes, block));
  }
  if (flow == Flow::kIdle) return flow;
  const std::optional<uint64_t>& above = point.place.checksum_above;
  if (flow == Flow::kEnd || block.place.offset != point.place.offset ||
      (above && block.place.checksum_above != above) ||
      (point.checksum && Checksum(View(block.bytes)) != point.checksum)) {
    return DataError(
        "cannot resume: the rows before the checkpoint's position differ from "
        "those that it was trained on",
        inputs_[file_].size
            ? ", so the file has changed, or was damaged when it was first "
              "read. Delete the checkpoint to start afresh"
            : ". If those were damaged, delete the checkpoint. To continue "
              "with different rows, give the checkpoint to --init");
  }
  options_.resume.reset();
  return flow;
}

absl::StatusOr<Parser*> ParserCache::Start(const Block& block) {
  if (block.layout != layout_) {
    parser_.reset();
    layout_ = block.layout;
    ParseOptions options = options_;
    options.ids |= !layout_->keys.empty();
    options.times |= layout_->HasKey(KeySource::Kind::kTime);
    if (layout_->HasKey(KeySource::Kind::kField))
      options.fields = options.names = true;
    parser_ = layout_->make_parser(*layout_, options, fields_);
  }
  FTRL_RETURN_IF_ERROR(parser_->Start(block));
  return parser_.get();
}

}  // namespace ftrl
