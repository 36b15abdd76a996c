#include "cli/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "io/base/text.h"

namespace ftrl {
namespace {

constexpr double kSecondsBetweenBars = 0.08;
constexpr double kSecondsBetweenLines = 10;
constexpr size_t kBarCells = 16;

size_t TerminalWidth() {
  winsize size = {};
  const bool known =
      ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return known ? size.ws_col : 80;
}

}  // namespace

Console::Console(bool quiet, bool allow_bar)
    : quiet_(quiet),
      use_bar_(allow_bar && isatty(STDERR_FILENO) != 0),
      next_show_(use_bar_ ? kSecondsBetweenBars : kSecondsBetweenLines) {}

void Console::Note(absl::string_view message) {
  if (quiet_) return;
  EraseBar();
  std::cerr << absl::StrCat(message, "\n");
}

void Console::Warn(absl::string_view message) {
  EraseBar();
  std::cerr << absl::StrCat("warning: ", message, "\n");
}

void Console::Advance(const Progress& progress) {
  if (!first_fraction_) first_fraction_ = progress.fraction;
  const double now = watch_.Seconds();
  if (quiet_ || now < next_show_) return;
  next_show_ = now + (use_bar_ ? kSecondsBetweenBars : kSecondsBetweenLines);
  const double rate = static_cast<double>(progress.rows) / now;
  std::string line =
      absl::StrCat(Counted(progress.rows, "row"), "  ",
                   rate < 1e5 ? absl::StrFormat("%.0f", rate)
                              : absl::StrFormat("%.1fM", rate / 1e6),
                   " rows/s");
  if (progress.log_loss) {
    absl::StrAppendFormat(&line, "  loss %#.4g", *progress.log_loss);
  }
  if (progress.fraction) {
    const double fraction = std::clamp(*progress.fraction, 0.0, 1.0);
    const double done = fraction - first_fraction_.value_or(0);
    if (done > 0) {
      const absl::Duration left =
          absl::Seconds(std::ceil(now * (1 - fraction) / done));
      absl::StrAppend(&line, "  ", absl::FormatDuration(left), " left");
    }
    line = absl::StrFormat("%3.0f%%  %s", 100 * fraction, line);
    if (use_bar_) {
      std::string bar(static_cast<size_t>(fraction * kBarCells), '#');
      bar.resize(kBarCells, '-');
      line = absl::StrCat("[", bar, "] ", line);
    }
  }
  if (use_bar_) {
    // A line that wrapped could not be drawn over.
    std::cerr << absl::StrCat("\r", line.substr(0, TerminalWidth() - 1),
                              "\33[K");
    bar_shown_ = true;
  } else {
    std::cerr << line + "\n";
  }
}

void Console::EraseBar() {
  if (bar_shown_) std::cerr << "\r\33[K";
  bar_shown_ = false;
}

}  // namespace ftrl
