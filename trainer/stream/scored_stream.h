// A stream of rows that the lanes have scored.

#ifndef FTRL_TRAINER_STREAM_SCORED_STREAM_H_
#define FTRL_TRAINER_STREAM_SCORED_STREAM_H_

#include <memory>
#include <vector>

#include "model/scorer.h"
#include "trainer/run.h"
#include "trainer/stream/row_stream.h"

namespace ftrl {

// Batches come with their margins, set before `options.lane` finishes them.
// `scorer` gives the schema and bits, and must outlive the stream.
absl::StatusOr<std::unique_ptr<RowStream>> OpenScored(
    const Scorer& scorer, std::vector<InputPath> inputs, StreamOptions options,
    Observer& observer, const StopFlag& stop);

// Drain, with a warning if the rows have nothing in common with the model, as
// when their namespaces are spelt otherwise.
absl::StatusOr<Summary> DrainScored(RowStream& stream, const Scorer& scorer,
                                    Observer& observer,
                                    const RowStream::Take& take,
                                    Consumer consumer = {});

// Sets the count of nonzero weights and the fingerprint, if the footer has
// them.
void Summarize(const ModelFooter& footer, Summary& summary);

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_SCORED_STREAM_H_
