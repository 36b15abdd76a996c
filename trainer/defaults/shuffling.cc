#include "trainer/defaults/shuffling.h"

#include <algorithm>

#include "io/base/status_macros.h"
#include "trainer/profile/leaks.h"

namespace ftrl {
namespace {

InputPath InputOfShuffler(std::shared_ptr<Shuffler> shuffler) {
  return {"the shuffled rows", Shuffler::kSize, std::move(shuffler)};
}

}  // namespace

bool AreHeavy(const RowWeights& weights) {
  return weights.TypicalWeight() >= 5;
}

uint32_t RoundsFor(const RowWeights& weights) {
  constexpr double kRounds = 32;
  // A handful of rows needs more rounds, to make as many steps.
  constexpr double kMinSteps = 4096;
  if (!AreHeavy(weights) || weights.rows > kMaxRowsForRounds) return 1;
  // Shares of less than a row would fit rare features better than raw rows do.
  return static_cast<uint32_t>(std::min(
      weights.TypicalWeight(),
      std::max(kRounds, kMinSteps / static_cast<double>(weights.rows))));
}

StreamOptions OptionsToShuffle(StreamOptions options,
                               const LeakSuspects& suspects) {
  ParseOptions parse = options.worker.parse;
  parse.names |= suspects.are_untested && !suspects.empty();
  // Under MPI, every rank shuffles all the rows.
  return {.input = std::move(options.input),
          .run = options.run,
          .worker = {parse},
          .listener = options.listener};
}

absl::StatusOr<ShuffledRows> ShuffledRows::Read(RowStream& source,
                                                const ShuffleOptions& options,
                                                const LeakSuspects& suspects,
                                                const StopFlag& stop,
                                                const RowStream::Take& take) {
  const auto all = std::make_shared<Shuffler>(options);
  const auto first = std::make_shared<Shuffler>(
      ShuffleOptions{options.seed, suspects.are_untested, kHeadRows, 1,
                     options.run_bytes / 2});
  std::vector<Shuffler*> shufflers = {all.get()};
  if (!suspects.empty()) shufflers.push_back(first.get());
  ShuffledRows shuffled = {InputOfShuffler(all)};
  const auto add = [&](const StreamItem& item) {
    source.ShowProgress(std::nullopt);
    if (take) FTRL_RETURN_IF_ERROR(take(item));
    if (item.kind != StreamItem::Kind::kRows) return absl::OkStatus();
    const Batch& batch = *item.batch;
    for (size_t r = item.range.begin; r < item.range.end; ++r)
      shuffled.weights.Add(batch.rows.rows[r]);
    for (Shuffler* shuffler : shufflers)
      FTRL_RETURN_IF_ERROR(shuffler->Add(batch.rows, batch.features.rows,
                                         batch.features.field_names,
                                         item.range.begin, item.range.end));
    return absl::OkStatus();
  };
  FTRL_RETURN_IF_ERROR(source.Drain(add).status());
  for (Shuffler* shuffler : shufflers) FTRL_RETURN_IF_ERROR(shuffler->Finish());
  if (suspects.empty()) return shuffled;

  FTRL_ASSIGN_OR_RETURN(
      const Head head,
      ReadHead({InputOfShuffler(first)},
               {{.stored = source.reader().shared_schema()}, {}}, true, stop));
  shuffled.leaks =
      FindLeaks(head.profile, suspects.Among(head.profile.Names()));
  return shuffled;
}

absl::StatusOr<std::unique_ptr<RowStream>> ShuffledRows::Open(
    const SharedSchema& schema, StreamOptions options, Observer& observer,
    const StopFlag& stop) const {
  options.input = {
      .stored = schema, .labels = options.input.labels, .secondary = true};
  options.listener = nullptr;
  return RowStream::Open({input}, std::move(options), observer, stop);
}

}  // namespace ftrl
