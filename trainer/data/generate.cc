#include <algorithm>
#include <string>
#include <vector>

#include "io/base/parallel.h"
#include "io/base/status_macros.h"
#include "io/files/compress.h"
#include "io/files/output_file.h"
#include "io/formats/format_table.h"
#include "trainer/commands.h"
#include "trainer/data/log_shape.h"
#include "trainer/metrics/metrics.h"

namespace ftrl {
namespace {

// The output is made in pieces of this many rows. Each is a separate zstd frame
// or gzip member, so that all threads can compress at once.
constexpr uint64_t kPieceRows = 16384;
constexpr uint64_t kMaxRows = 1'000'000'000'000;

struct DrawnRows {
  std::vector<Row> rows;
  std::vector<Margin> margins;
  std::string text;
};

absl::StatusOr<Format> FormatToWrite(const GenerateRequest& request,
                                     const LogShape& shape) {
  const Format asked =
      request.has_format() ? request.format() : FormatOfPath(request.output());
  if (asked == FORMAT_UNKNOWN) return shape.default_format;
  for (const Format format :
       {shape.default_format, FORMAT_CSV, FORMAT_TSV, FORMAT_LIBSVM,
        FORMAT_LIBFFM, FORMAT_VW, FORMAT_JSONL}) {
    if (asked == format) return format;
  }
  return UsageError("generate cannot write this --shape as ", FormatName(asked),
                    ". Choose another --format, such as csv");
}

}  // namespace

absl::StatusOr<Summary> Generate(const GenerateRequest& request,
                                 const Environment& environment) {
  const Stopwatch watch;
  FTRL_ASSIGN_OR_RETURN(const int threads, ThreadCount(request.run()));
  const uint64_t total = request.rows();
  if (total < 1 || total > kMaxRows)
    return UsageError("--rows must be from 1 to 10^12");
  const LogShape& shape =
      request.shape() == GenerateRequest::AD_LOG ? kAdLogShape : kCriteoShape;
  FTRL_ASSIGN_OR_RETURN(const Format format, FormatToWrite(request, shape));
  FTRL_RETURN_IF_ERROR(CheckOutputs(request, {}));
  FTRL_ASSIGN_OR_RETURN(const auto output,
                        OutputFile::Create(environment.disk, request.output()));
  environment.observer.Note(
      absl::StrCat("writing ", FormatName(format),
                   ". The metrics are those of the model that generates the "
                   "labels, so they are the best possible"));

  // Pieces are made in rounds, so that this thread can report progress and
  // check for a stop between them.
  std::vector<DrawnRows> drawn(size_t{2} * threads);
  LossSums sums;
  AucHistogram auc;
  while (sums.rows() < total) {
    if (environment.stop) return absl::CancelledError("stopped");
    const uint64_t first = sums.rows();
    const auto make = [&](size_t index, int, std::string& piece) {
      DrawnRows& part = drawn[index];
      const uint64_t begin = first + index * kPieceRows;
      part.rows.clear();
      part.margins.clear();
      part.text = begin == 0 ? shape.header(format) : "";
      for (uint64_t r = begin; r < std::min(begin + kPieceRows, total); ++r) {
        const DrawnLabel row =
            shape.append_row(request.seed(), r, format, part.text);
        part.rows.push_back({.label = row.clicked ? 1.0F : 0.0F});
        part.margins.push_back(ClampMargin(ToTerm(row.margin)));
      }
      return AppendAsNamed(request.output(), part.text, piece);
    };
    const auto take = [&](size_t index, const std::string& piece) {
      const DrawnRows& part = drawn[index];
      AddLosses(part.rows.data(), part.margins.data(), {0, part.rows.size()}, 1,
                sums);
      auc.Add(part.rows.data(), part.margins.data(), {0, part.rows.size()});
      return output->Append(piece);
    };
    const uint64_t pieces = (total - first + kPieceRows - 1) / kPieceRows;
    FTRL_RETURN_IF_ERROR(MakeInOrder(std::min<uint64_t>(pieces, drawn.size()),
                                     threads, make, take));
    environment.observer.Advance(
        {sums.rows(), QualityOf(sums).log_loss,
         static_cast<double>(sums.rows()) / static_cast<double>(total)});
  }
  FTRL_RETURN_IF_ERROR(output->Commit());
  Summary summary;
  summary.rows = summary.rows_read = total;
  summary.positives = sums.positives();
  summary.quality.emplace(QualityOf(sums)).auc = auc.Auc();
  summary.seconds = watch.Seconds();
  return summary;
}

}  // namespace ftrl
