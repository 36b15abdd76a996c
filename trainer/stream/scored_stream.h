// Streams whose rows are scored by the parse workers, in parallel.

#ifndef FTRL_TRAINER_STREAM_SCORED_STREAM_H_
#define FTRL_TRAINER_STREAM_SCORED_STREAM_H_

#include <memory>
#include <vector>

#include "model/scorer.h"
#include "trainer/run.h"
#include "trainer/stream/row_stream.h"

namespace ftrl {

// Opens a stream whose batches have `scores.margins` set, before any Finish
// function of `options.worker` runs. `scorer` supplies the schema and the table
// size, and must outlive the stream. Rows that must have labels advance a copy
// of its history, as a live system would. Others leave it frozen.
absl::StatusOr<std::unique_ptr<RowStream>> OpenScored(
    const Scorer& scorer, std::vector<InputPath> inputs, StreamOptions options,
    Observer& observer, const StopFlag& stop);

// Works like RowStream::Drain, but warns if nearly all rows have no feature
// that the model knows, as happens when namespaces are spelled differently.
absl::StatusOr<Summary> DrainScored(RowStream& stream, const Scorer& scorer,
                                    Observer& observer,
                                    const RowStream::Take& take,
                                    Consumer consumer = {});

// Copies the fingerprint and the counts of weights and factor vectors to
// `summary`, if the footer has them.
void Summarize(const ModelFooter& footer, Summary& summary);

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_SCORED_STREAM_H_
