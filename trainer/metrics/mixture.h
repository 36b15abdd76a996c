// Mixes several learners' probabilities online, with Hedge on their log losses.
//
// eta is 1 over the largest weight of a row so far, and at most 1. Log loss is
// then mixable, so the mixture's total loss exceeds the best learner's by at
// most ln(learners) / eta.

#ifndef FTRL_TRAINER_METRICS_MIXTURE_H_
#define FTRL_TRAINER_METRICS_MIXTURE_H_

#include <span>
#include <vector>

#include "io/rows/row_batch.h"
#include "model/margin.h"
#include "trainer/metrics/regularized_leader.h"

namespace ftrl {

class Mixture {
 public:
  explicit Mixture(size_t learners, double negative_weight = 1)
      : negative_weight_(negative_weight),
        hedge_(learners, EntropyOnSimplex()),
        losses_(learners) {}

  // Learner k scored rows[r] with margins[k][r].
  void Add(std::span<const Row> rows, std::span<const Margin* const> margins);

  double total_loss() const { return total_loss_; }
  double eta() const { return eta_; }
  std::span<const double> Weights() { return hedge_.Play(eta_); }

 private:
  double negative_weight_;
  RegularizedLeader hedge_;
  std::vector<double> losses_;
  double eta_ = 1;
  double total_loss_ = 0;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_METRICS_MIXTURE_H_
