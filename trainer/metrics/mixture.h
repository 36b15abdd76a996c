// Online learning with Follow the Regularized Leader in its general form, and a
// mixture of several learners' predictions that is built on it.

#ifndef FTRL_TRAINER_METRICS_MIXTURE_H_
#define FTRL_TRAINER_METRICS_MIXTURE_H_

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "io/rows/row_batch.h"
#include "model/margin.h"

namespace ftrl {

// For linear losses g_t . w, Follow the Regularized Leader chooses
//
//   w_(t+1) = argmin over w in W of  eta g_(1:t) . w + R(w)
//
// where g_(1:t) is the sum of the gradients so far and eta is the learning
// rate. A Regularizer solves this for its own R and feasible set W, and writes
// the solution to `point`.
using Regularizer = std::function<void(std::span<const double> gradient_sum,
                                       double eta, std::span<double> point)>;

// R = |w|^2 / 2 on a ball: gradient descent with lazy projection.
Regularizer SquaredNormOnBall(double radius);

// R = sum_i w_i ln w_i on the simplex: Hedge, with w in proportion to
// exp(-eta g_(1:t)).
Regularizer EntropyOnSimplex();

// R = 0 on a ball: Follow the Leader, whose regret can grow linearly.
Regularizer NoneOnBall(double radius);

class RegularizedLeader {
 public:
  RegularizedLeader(size_t dimensions, Regularizer regularizer)
      : regularizer_(std::move(regularizer)),
        gradient_sum_(dimensions),
        point_(dimensions) {}

  // Returns the next point, w_(t+1). The span is valid until the next call.
  std::span<const double> Play(double eta) {
    regularizer_(gradient_sum_, eta, point_);
    return point_;
  }

  void Observe(std::span<const double> gradient) {
    for (size_t i = 0; i < gradient.size(); ++i)
      gradient_sum_[i] += gradient[i];
  }

 private:
  Regularizer regularizer_;
  std::vector<double> gradient_sum_;
  std::vector<double> point_;
};

// Mixes several learners' probabilities online, using Hedge on their log
// losses.
//
// The rate eta is 1 over the largest row weight so far, and at most 1. Log loss
// is then mixable, so the mixture's total loss exceeds the best learner's by at
// most ln(learners) / eta.
class Mixture {
 public:
  explicit Mixture(size_t learners, double negative_weight = 1)
      : negative_weight_(negative_weight),
        hedge_(learners, EntropyOnSimplex()),
        losses_(learners) {}

  // Scores the mixture on each row, and then updates its weights.
  // `margins[k][r]` is the prediction of learner k for `rows[r]`.
  void Add(std::span<const Row> rows, std::span<const Margin* const> margins);

  double total_loss() const { return total_loss_; }
  double eta() const { return eta_; }
  // Returns the learners' weights, which sum to 1. The span is valid until the
  // next call of Weights or Add.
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
