// The `pack` command, which stores parsed rows in a binary file that is faster
// to read than text.

#include <utility>

#include "io/base/status_macros.h"
#include "io/files/output_file.h"
#include "io/formats/copies.h"
#include "io/packed/packed_writer.h"
#include "trainer/core.h"
#include "trainer/defaults/defaults.h"
#include "trainer/defaults/leak_handling.h"
#include "trainer/metrics/metrics.h"
#include "trainer/stream/row_stream.h"

namespace ftrl {

absl::StatusOr<Summary> PackOn(const PackRequest& request,
                               std::vector<InputPath> inputs,
                               const Environment& environment) {
  const Stopwatch watch;
  FTRL_ASSIGN_OR_RETURN(const int threads, ThreadCount(request.run()));
  if (!request.input().cross().empty()) {
    return UsageError(
        "a packed file does not store crosses. Give --cross when you train on "
        "it");
  }
  FTRL_RETURN_IF_ERROR(CheckNoCopies(inputs));
  FTRL_RETURN_IF_ERROR(CheckOutputs(request, inputs));
  FTRL_ASSIGN_OR_RETURN(const auto output,
                        OutputFile::Create(environment.disk, request.output()));
  StartRecording(inputs, false);
  FTRL_ASSIGN_OR_RETURN(
      const Defaults defaults,
      ChooseDefaults({DefaultsRequest::Purpose::kPack,
                      {request.input(), {}},
                      request.run(),
                      {request.files().begin(), request.files().end()}},
                     inputs, environment));
  StopRecording(inputs);
  NoteChoices(defaults.chosen, environment.observer);

  StreamOptions options = StreamOptionsOf(request, Labels::kOptional);
  options.input.options = defaults.AppliedTo({request.input(), {}}).input;
  options.input.needs_names = request.names();
  if (request.has_group()) options.input.keys = {request.group()};

  options.worker.parse = {.names = request.names(), .ids = true, .times = true};
  const bool shuffles = request.input().order() == InputOptions::SHUFFLED;
  FTRL_ASSIGN_OR_RETURN(
      const auto source,
      RowStream::Open(
          std::move(inputs),
          shuffles ? OptionsToShuffle(options, defaults.suspects) : options,
          environment.observer, environment.stop));
  std::unique_ptr<RowStream> shuffled;
  if (shuffles) {
    FTRL_ASSIGN_OR_RETURN(
        const ShuffledRows rows,
        ShuffledRows::Read(
            *source,
            {.seed = request.seed(), .keeps_text = true, .threads = threads},
            defaults.suspects, environment.stop));
    FTRL_RETURN_IF_ERROR(StopForLeaks(rows.leaks));
    options.skipped_before = source->skipped_rows();
    FTRL_ASSIGN_OR_RETURN(shuffled,
                          rows.Open(source->reader().shared_schema(), options,
                                    environment.observer, environment.stop));
  }
  RowStream* const stream = shuffles ? shuffled.get() : source.get();
  PackedWriter writer(*output, threads);
  PackedHeader header;
  *header.mutable_schema() = stream->reader().schema();
  header.set_has_names(request.names());
  if (!shuffles && !defaults.dated_columns.empty()) header.set_is_dated(true);
  header.mutable_stated_columns()->Assign(defaults.stated_columns.begin(),
                                          defaults.stated_columns.end());
  if (request.has_group()) header.set_group(request.group());
  FTRL_RETURN_IF_ERROR(writer.Start(std::move(header)));
  uint64_t positives = 0;
  const auto take = [&](const StreamItem& item) {
    stream->ShowProgress(std::nullopt);
    if (item.kind != StreamItem::Kind::kRows) return absl::OkStatus();
    const Batch& batch = *item.batch;
    for (size_t r = item.range.begin; r < item.range.end; ++r) {
      positives += Clicks(batch.rows.rows[r]);
    }
    return writer.Add(batch.rows, batch.features.rows,
                      batch.features.field_names, item.range.begin,
                      item.range.end);
  };
  FTRL_ASSIGN_OR_RETURN(Summary summary, stream->Drain(take));
  if (summary.rows == 0) return source->NoRowsTo("pack");
  FTRL_RETURN_IF_ERROR(writer.Finish());
  FTRL_RETURN_IF_ERROR(output->Commit());
  summary.positives = positives;
  // Every flag is listed, so that other parts of the input can be packed alike.
  summary.chosen_flags = ArgumentsOf(defaults.AppliedTo({}));
  summary.limited_by.clear();
  summary.seconds = watch.Seconds();
  return summary;
}

}  // namespace ftrl
