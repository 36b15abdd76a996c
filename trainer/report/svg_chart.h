// Line and scatter charts as inline SVG, styled by the classes of
// report_page.cc.

#ifndef FTRL_TRAINER_REPORT_SVG_CHART_H_
#define FTRL_TRAINER_REPORT_SVG_CHART_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace ftrl {

struct ChartPoint {
  double x;
  double y;
  std::string tip = {};  // A point that has one is drawn as a dot.
};

struct ChartSeries {
  std::string name;
  // `main`, `second`, `third` or `guide`.
  std::string style;
  bool joined;
  std::vector<ChartPoint> points = {};
};

struct ChartAxis {
  std::string label;
  bool logarithmic = false;
  // For the x axis: if there are any, they stand in place of 0, 1, 2 and so on.
  std::vector<std::string> names = {};
  // For the x axis: if set, its numbers are seconds since 1970.
  std::optional<absl::TimeZone> zone = std::nullopt;
};

// Points that an axis cannot show are left out. All text is escaped.
std::string SvgChart(const ChartAxis& x, const ChartAxis& y,
                     std::vector<ChartSeries> series);

std::string EscapeHtml(absl::string_view text);

}  // namespace ftrl

#endif  // FTRL_TRAINER_REPORT_SVG_CHART_H_
