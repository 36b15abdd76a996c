// Decides how many threads learn the next rows in lock step. Trading a margin
// takes longer than learning a narrow row, and a thread that loses its core
// holds up all the others, so it goes by the rows' width and by the clock.

#ifndef FTRL_TRAINER_LEARN_STEP_POLICY_H_
#define FTRL_TRAINER_LEARN_STEP_POLICY_H_

#include <cstddef>
#include <optional>

namespace ftrl {

// Times are in seconds, from any one start.
class StepPolicy {
 public:
  // No more than `max_threads` threads learn. If `is_required`, that many do,
  // whatever the rows, unless they keep losing their cores.
  StepPolicy(int max_threads, bool is_required)
      : max_threads_(max_threads), is_required_(is_required) {}

  bool is_required() const { return is_required_; }

  struct Work {
    size_t rows;
    size_t features;
    size_t factor_blocks = 0;
  };

  // How many threads would pay, were they free.
  int Threads(Work work, double now) const;

  struct Outcome {
    int threads;
    size_t features;
    double seconds;
    double seconds_stalled;
  };
  void Record(const Outcome& outcome, double now);

 private:
  static constexpr double kMinBackoff = 0.02;

  const int max_threads_;
  const bool is_required_;
  std::optional<double> serial_cost_;  // What a feature takes one thread.
  double seconds_saved_ = 0;           // By lock step, of late.
  double backoff_ = kMinBackoff;
  double backoff_ends_ = 0;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_LEARN_STEP_POLICY_H_
