// Decides how many threads learn the next rows in lock step. Exchanging a
// margin takes longer than learning a narrow row, and a thread that is
// descheduled stalls all the others. So the policy looks at the width of the
// rows, and backs off to one thread when lock step is measured to be slower.

#ifndef FTRL_TRAINER_LEARN_STEP_POLICY_H_
#define FTRL_TRAINER_LEARN_STEP_POLICY_H_

#include <cstddef>
#include <optional>

namespace ftrl {

// Times are in seconds from any fixed origin. Not thread-safe.
class StepPolicy {
 public:
  // At most `max_threads` threads learn. If `is_required`, that many are used
  // for any rows, unless they stall too often.
  StepPolicy(int max_threads, bool is_required)
      : max_threads_(max_threads), is_required_(is_required) {}

  bool is_required() const { return is_required_; }

  struct Work {
    size_t rows;
    size_t features;
    size_t factor_blocks = 0;
  };

  // Returns how many threads are worth using for `work`, if they are free.
  int Threads(Work work, double now) const;

  struct Outcome {
    int threads;
    size_t features;
    double seconds;
    double seconds_stalled;
  };
  // Records how long a call took, to inform later decisions.
  void Record(const Outcome& outcome, double now);

 private:
  static constexpr double kMinBackoff = 0.02;

  const int max_threads_;
  const bool is_required_;
  // A moving average of the seconds that one thread takes per feature.
  std::optional<double> serial_cost_;
  double seconds_saved_ = 0;  // Recent time saved by lock step.
  double backoff_ = kMinBackoff;
  double backoff_ends_ = 0;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_LEARN_STEP_POLICY_H_
