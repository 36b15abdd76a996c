#include "io/block_reader.h"

#include <algorithm>
#include <utility>

#include "absl/memory/memory.h"
#include "io/bytes.h"
#include "io/decompress.h"
#include "io/formats.h"
#include "io/status_macros.h"
#include "io/text.h"

namespace ftrl {

BlockReader::BlockReader(std::vector<InputPath> inputs, InputRequest request,
                         const ReadOptions& options)
    : inputs_(std::move(inputs)),
      options_(options),
      binder_(std::move(request)),
      compressed_(inputs_.size()) {
  if (options.resume) {
    pass_ = options.resume->place.pass;
    file_ = options.resume->place.file;
  }
}

absl::StatusOr<std::unique_ptr<BlockReader>> BlockReader::Open(
    std::vector<InputPath> inputs, InputRequest request, ReadOptions options,
    Observer& observer, const StopFlag& stop) {
  FTRL_RETURN_IF_ERROR(CheckInputOptions(request.options));
  const std::optional<Schema> stored = request.stored;
  auto reader = absl::WrapUnique(
      new BlockReader(std::move(inputs), std::move(request), options));
  const std::vector<InputPath>& paths = reader->inputs_;
  if (options.passes > 1) {
    FTRL_RETURN_IF_ERROR(
        CheckRereadable(paths, absl::StrCat("--passes ", options.passes)));
  }
  for (size_t i = 0; i < paths.size(); ++i) {
    if (!paths[i].size || paths[i].source) continue;
    auto file = InputFile::Open(paths[i].path);
    Buffer<char> magic;
    FTRL_RETURN_IF_ERROR(
        Located("cannot read " + paths[i].Name(),
                file.ok() ? (*file)->ReadAt(0, 4, magic) : file.status()));
    const Compression compression = CompressionOf(View(magic));
    reader->compressed_[i] = compression != Compression::kNone;
    reader->has_compressed_ |= compression != Compression::kNone;
    reader->has_zstd_ |= compression == Compression::kZstd;
  }
  absl::StatusOr<Flow> flow = Flow::kIdle;
  while (flow.ok() && *flow == Flow::kIdle) {
    if (stop) return absl::CancelledError("stopped before the first row");
    flow = reader->EnterFile();
  }
  if (!flow.ok()) return Located(paths[reader->file_].Name(), flow.status());
  if (*flow == Flow::kEnd) {
    reader->schema_ = stored.value_or(Schema());
    return reader;
  }
  reader->schema_ = *reader->binder_.schema();
  reader->packed_ = reader->reader_->layout().packed;
  reader->has_id_column_ = reader->reader_->layout().has_id_column;
  for (size_t i = reader->file_ + 1; i < paths.size() && !stop; ++i) {
    if (!paths[i].size) continue;
    FTRL_RETURN_IF_ERROR(Located(paths[i].Name(), reader->CheckFile(i)));
  }
  reader->Describe(observer);
  return reader;
}

absl::Status BlockReader::CheckFile(size_t index) {
  const InputPath& input = inputs_[index];
  std::unique_ptr<ByteSource> bytes;
  if (!input.source) {
    FTRL_ASSIGN_OR_RETURN(bytes, OpenPlainBytes(input.path));
  }
  const auto reader =
      input.source ? input.source->Open(binder_)
                   : std::make_unique<FileReader>(input.path, *bytes, binder_);
  absl::StatusOr<Flow> flow = Flow::kIdle;
  while (flow.ok() && *flow == Flow::kIdle) flow = reader->ReadHead();
  return flow.status();
}

void BlockReader::Describe(Observer& observer) const {
  std::vector<std::string> names;
  names.reserve(inputs_.size());
  for (const InputPath& input : inputs_) names.push_back(input.Name());
  const Dialect& dialect = schema_.dialect();
  std::string text = "reading " + ShortList(names);
  if (!inputs_[file_].source)
    absl::StrAppend(&text, " as ", packed_ ? "packed " : "",
                    FormatName(dialect.format()));
  if (!packed_ && dialect.skip_lines() > 0) {
    absl::StrAppend(&text, ", after ", Counted(dialect.skip_lines(), "line"));
  }
  observer.Note(text);
  for (const std::string& note : binder_.notes()) observer.Note(note);
  const std::string roles = DescribeRoles(schema_);
  if (!roles.empty()) observer.Note(roles);
}

absl::StatusOr<Flow> BlockReader::EnterFile() {
  while (pass_ < options_.passes) {
    if (!reader_ && inputs_[file_].source) {
      reader_ = inputs_[file_].source->Open(binder_);
    } else if (!reader_) {
      const bool ahead = compressed_[file_] && options_.decoder_threads > 0;
      if (!ahead) {
        FTRL_ASSIGN_OR_RETURN(source_, OpenPlainBytes(inputs_[file_].path));
      } else if (!read_ahead_) {
        std::vector<InputPath> files;
        for (size_t i = file_; i < inputs_.size(); ++i) {
          if (compressed_[i]) files.push_back(inputs_[i]);
        }
        read_ahead_ = std::make_unique<ReadAhead>(std::move(files),
                                                  options_.decoder_threads);
      }
      reader_ = std::make_unique<FileReader>(
          inputs_[file_].path, ahead ? *read_ahead_ : *source_, binder_);
    }
    if (options_.ranks > 1) reader_->CutAlike();
    FTRL_ASSIGN_OR_RETURN(const Flow flow, reader_->ReadHead());
    if (flow != Flow::kEnd) return flow;
    if (options_.resume) return DataError("it is empty, so it cannot resume");
    LeaveFile();
  }
  return Flow::kEnd;
}

void BlockReader::LeaveFile() {
  reader_.reset();
  source_.reset();
  if (++file_ < inputs_.size()) return;
  read_ahead_.reset();
  file_ = 0;
  ++pass_;
}

absl::StatusOr<Flow> BlockReader::Next(Block& block) {
  while (true) {
    absl::StatusOr<Flow> flow = EnterFile();
    block.place = {.pass = pass_, .file = file_};
    if (!flow.ok() || *flow != Flow::kData) return flow;
    const bool own =
        static_cast<int>(blocks_ % options_.ranks) == options_.rank;
    flow = options_.resume ? ReadResumeBlock(block)
           : own           ? reader_->Next(options_.block_bytes, block)
                           : reader_->PassOver(options_.block_bytes, block);
    if (!flow.ok() || *flow == Flow::kIdle) return flow;
    if (*flow == Flow::kEnd) {
      LeaveFile();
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
      reader_->SkipTo(point.place.offset, point.place.lines_above.value_or(0),
                      point.bytes));
  if (flow == Flow::kData) {
    FTRL_ASSIGN_OR_RETURN(flow, reader_->Next(point.bytes, block));
  }
  if (flow == Flow::kIdle) return flow;
  if (flow == Flow::kEnd || block.place.offset != point.place.offset ||
      Checksum(View(block.bytes)) != point.checksum) {
    return absl::FailedPreconditionError(
        "cannot resume: the rows at the checkpoint's place are not the ones "
        "that it saw. To go on with other rows, give the checkpoint to --init");
  }
  options_.resume.reset();
  return flow;
}

}  // namespace ftrl
