// Prints notes, warnings and progress to standard error. Progress is a bar on a
// terminal, and an occasional line elsewhere.

#ifndef FTRL_CLI_CONSOLE_H_
#define FTRL_CLI_CONSOLE_H_

#include <optional>

#include "io/observer.h"
#include "trainer/run.h"

namespace ftrl {

class Console : public Observer {
 public:
  // With `quiet`, only warnings are printed. `allow_bar` must be false if the
  // command writes its results to the terminal as it runs.
  Console(bool quiet, bool allow_bar);

  void Note(absl::string_view message) override;
  void Warn(absl::string_view message) override;
  void Advance(const Progress& progress) override;

  // Call this before anything else is printed to the terminal.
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
