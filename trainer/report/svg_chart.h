// Draws line, scatter and bar charts as inline SVG. The CSS classes that style
// them are defined in report_page.cc.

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
  std::string tip = {};  // The tooltip. Only a point with one gets a dot.
};

struct ChartSeries {
  std::string name;
  // The CSS class: `main`, `second`, `third` or `guide`.
  std::string style;
  bool joined;  // Whether a line connects the points.
  std::vector<ChartPoint> points = {};
};

struct ChartAxis {
  std::string label;
  bool logarithmic = false;
  // If not empty, these label the positions 0, 1, 2 and so on, and the series
  // are drawn as bars, which need values of 0 or more. Only the x axis uses
  // them.
  std::vector<std::string> names = {};
  // If set, values are seconds since 1970, shown in this time zone. Only the x
  // axis uses it.
  std::optional<absl::TimeZone> zone = std::nullopt;
};

// Returns the chart as HTML, with all text escaped. Points that an axis cannot
// show, such as NaN, are skipped. If none remain, returns a paragraph that says
// so.
std::string SvgChart(const ChartAxis& x, const ChartAxis& y,
                     std::vector<ChartSeries> series);

// Returns whether an axis of these names has room for a label under every bar.
bool CanLabelAll(const std::vector<std::string>& names);

std::string EscapeHtml(absl::string_view text);

}  // namespace ftrl

#endif  // FTRL_TRAINER_REPORT_SVG_CHART_H_
