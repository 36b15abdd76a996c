// Watches a stream, and passes on the warnings of warnings.h as soon as it has
// seen enough rows for them.
//
//   options.listener = MakeAdvisor(options, {.learns = true}, observer);

#ifndef FTRL_TRAINER_PROFILE_ADVISOR_H_
#define FTRL_TRAINER_PROFILE_ADVISOR_H_

#include <memory>
#include <string>

#include "io/observer.h"
#include "model/scorer.h"
#include "trainer/profile/warnings.h"
#include "trainer/stream/row_stream.h"

namespace ftrl {

// Which warnings to give.
struct Advice {
  // Those for rows that a model is about to learn.
  bool learns = false;
  // If set, those for rows that do not fit a model of the schema `stored`. It
  // is called before the stream gives its first row.
  FeatureTest is_known = nullptr;
  const Schema* stored = nullptr;
};

// A listener for a stream with these options. `observer` must outlive it.
std::shared_ptr<StreamListener> MakeAdvisor(const StreamOptions& options,
                                            Advice advice, Observer& observer);

// The advice for rows that `scorer` is about to score. Under L1 a feature that
// was learned may have no weight, so in doubt it reads the state from `path`,
// if that is a model's file. `scorer` must outlive the result.
Advice AdviceToScore(const Scorer& scorer, const std::string& path);

}  // namespace ftrl

#endif  // FTRL_TRAINER_PROFILE_ADVISOR_H_
