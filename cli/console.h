// Notes, warnings and progress on standard error: a bar on a terminal, and a
// line now and then in a log.

#ifndef FTRL_CLI_CONSOLE_H_
#define FTRL_CLI_CONSOLE_H_

#include <optional>

#include "io/observer.h"
#include "trainer/run.h"

namespace ftrl {

class Console : public Observer {
 public:
  // `quiet` leaves only the warnings. `allow_bar` is false if results are being
  // written to the terminal meanwhile.
  Console(bool quiet, bool allow_bar);

  void Note(absl::string_view message) override;
  void Warn(absl::string_view message) override;
  void Advance(const Progress& progress) override;

  void EraseBar();

 private:
  const bool quiet_;
  const bool use_bar_;
  bool bar_shown_ = false;
  Stopwatch watch_;
  double next_show_;
  std::optional<double> first_fraction_;  // Above 0 in a resumed run.
};

}  // namespace ftrl

#endif  // FTRL_CLI_CONSOLE_H_
