// The `pack` command, which stores parsed rows in a binary file that is faster
// to read than text.

#include <utility>

#include "io/base/status_macros.h"
#include "io/files/output_file.h"
#include "io/formats/copies.h"
#include "io/packed/packed_writer.h"
#include "trainer/core.h"
#include "trainer/metrics/metrics.h"
#include "trainer/profile/advisor.h"
#include "trainer/stream/row_stream.h"

namespace ftrl {

absl::StatusOr<Summary> PackOn(const PackRequest& request,
                               std::vector<InputPath> inputs,
                               const Environment& environment) {
  const Stopwatch watch;
  FTRL_ASSIGN_OR_RETURN(const int threads, ThreadCount(request.run()));
  if (!request.input().cross().empty()) {
    return UsageError("crosses are made when training; give --cross to train");
  }
  FTRL_RETURN_IF_ERROR(CheckNoCopies(inputs));
  FTRL_RETURN_IF_ERROR(CheckOutputs(request, inputs));
  FTRL_ASSIGN_OR_RETURN(const auto output,
                        OutputFile::Create(environment.disk, request.output()));
  StreamOptions options = StreamOptionsOf(request, Labels::kOptional);
  options.input.needs_names = request.names();
  if (request.has_group()) options.input.keys = {request.group()};

  options.worker.parse = {.names = request.names(), .ids = true, .times = true};
  options.listener =
      MakeAdvisor(options, {.learns = true}, environment.observer);
  FTRL_ASSIGN_OR_RETURN(
      const auto stream,
      RowStream::Open(std::move(inputs), std::move(options),
                      environment.observer, environment.stop));
  PackedWriter writer(*output, threads);
  PackedHeader header;
  *header.mutable_schema() = stream->reader().schema();
  header.set_has_names(request.names());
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
  if (summary.rows == 0) return stream->NoRowsTo("pack");
  FTRL_RETURN_IF_ERROR(writer.Finish());
  FTRL_RETURN_IF_ERROR(output->Commit());
  summary.positives = positives;
  summary.limited_by.clear();
  summary.seconds = watch.Seconds();
  return summary;
}

}  // namespace ftrl
