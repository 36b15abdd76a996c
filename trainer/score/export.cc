#include "io/base/status_macros.h"
#include "io/files/compress.h"
#include "trainer/commands.h"
#include "trainer/stream/scored_stream.h"

namespace ftrl {
namespace {

// Compresses what it passes on, if the name of the file says so.
class NamedSink : public ByteSink {
 public:
  NamedSink(absl::string_view path, ByteSink& file)
      : path_(path), file_(file) {}

  absl::Status Append(absl::string_view bytes) override {
    std::string encoded;
    FTRL_RETURN_IF_ERROR(AppendAsNamed(path_, bytes, encoded));
    return file_.Append(encoded);
  }

 private:
  const absl::string_view path_;
  ByteSink& file_;
};

}  // namespace

absl::StatusOr<Summary> Export(const ExportRequest& request,
                               const Environment& environment) {
  const Stopwatch watch;
  FTRL_RETURN_IF_ERROR(CheckOutputsApart(OutputsOf(request), {},
                                         {{"the model", request.model()}}));
  FTRL_ASSIGN_OR_RETURN(const auto output,
                        OutputFile::Create(environment.disk, request.output()));
  FTRL_ASSIGN_OR_RETURN(const Scorer scorer,
                        ScorerOf(request, environment, ModelNeeds::kWeights));
  NamedSink sink(request.output(), *output);
  FTRL_RETURN_IF_ERROR(scorer.Export({request.half(), request.text()}, sink));
  if (environment.stop) return absl::CancelledError("stopped");
  FTRL_RETURN_IF_ERROR(output->Commit());
  Summary summary;
  summary.reads_rows = false;
  Summarize(scorer.header().footer(), summary);
  summary.seconds = watch.Seconds();
  return summary;
}

}  // namespace ftrl
