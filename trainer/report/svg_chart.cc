#include "trainer/report/svg_chart.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "trainer/metrics/metrics.h"

namespace ftrl {
namespace {

// These are the edges of the plot area, in a picture of 520 by 340 units.
constexpr double kPictureWidth = 520;
constexpr double kPlotLeft = 64;
constexpr double kPlotRight = 500;
constexpr double kPlotTop = 28;
constexpr double kPlotBottom = 296;
// This is the width of a digit in the widest of the usual system fonts.
constexpr double kCharacterWidth = 7.7;

struct Tick {
  double at;
  std::string text;
};

Tick NumberTick(double value) {
  if (value >= 1e9) return {value, absl::StrCat(value / 1e9, "G")};
  if (value >= 1e6) return {value, absl::StrCat(value / 1e6, "M")};
  if (value >= 1e3) return {value, absl::StrCat(value / 1e3, "k")};
  return {value, absl::StrCat(value)};
}

// Maps the values of one axis to coordinates between `from` and `to`.
class Scale {
 public:
  Scale(bool logarithmic, double from, double to)
      : logarithmic_(logarithmic), from_(from), to_(to) {}

  bool CanShow(double value) const { return std::isfinite(Transform(value)); }
  void Include(double value) {
    min_ = std::min(min_, Transform(value));
    max_ = std::max(max_, Transform(value));
  }
  void AddPadding() {
    const double padding =
        std::max((max_ - min_) / 30,
                 max_ == min_ ? std::max(std::abs(max_) / 10, 0.01)
                              : std::min(std::abs(max_) * 1e-4, 1.0));
    min_ -= padding;
    max_ += padding;
  }
  double Position(double value) const {
    return from_ + (Transform(value) - min_) / (max_ - min_) * (to_ - from_);
  }
  std::vector<Tick> NumberTicks() const;
  std::vector<Tick> TimeTicks(absl::TimeZone zone) const;

 private:
  double Transform(double value) const {
    return logarithmic_ ? std::log10(value) : value;
  }

  bool logarithmic_;
  double from_;
  double to_;
  // The range of the transformed values.
  double min_ = HUGE_VAL;
  double max_ = -HUGE_VAL;
};

std::vector<Tick> Scale::NumberTicks() const {
  std::vector<Tick> ticks;
  const double span = max_ - min_;
  if (logarithmic_ && span > 0.8) {
    const int stride = 1 + static_cast<int>(span / 7);
    for (auto power = static_cast<int>(std::floor(min_)); power <= max_;
         power += stride) {
      for (const double digit : {1, 2, 5}) {
        const double tick = digit * std::pow(10, power);
        if ((digit == 1 || span < 2.5) && Transform(tick) >= min_ &&
            Transform(tick) <= max_)
          ticks.push_back(NumberTick(tick));
      }
    }
    return ticks;
  }
  const double low = logarithmic_ ? std::pow(10, min_) : min_;
  const double high = logarithmic_ ? std::pow(10, max_) : max_;
  const double decade = std::pow(10, std::floor(std::log10((high - low) / 7)));
  double step = 0;
  for (const double digit : {10, 5, 2}) {
    if (digit * decade * 7 >= high - low || step == 0) step = digit * decade;
  }
  for (int64_t i = std::llrint(std::ceil(low / step));
       static_cast<double>(i) * step <= high; ++i)
    ticks.push_back(NumberTick(static_cast<double>(i) * step));
  return ticks;
}

std::vector<Tick> Scale::TimeTicks(absl::TimeZone zone) const {
  // The x axis keeps as many of these as it has room to label.
  constexpr int kMaxTicks = 8;
  int64_t step = 1;
  while (static_cast<double>(step) * kMaxTicks < max_ - min_)
    step = NextRoundDuration(step);
  const char* const format = step < 60               ? "%H:%M:%S"
                             : step < kSecondsPerDay ? "%d %b %H:%M"
                                                     : "%Y-%m-%d";
  const absl::CivilSecond epoch;
  const int64_t first =
      zone.At(absl::FromUnixSeconds(std::llrint(min_))).cs - epoch;
  std::vector<Tick> ticks;
  for (int64_t shown = (FloorDivide(first, step) + 1) * step;; shown += step) {
    const absl::Time time = absl::FromCivil(epoch + shown, zone);
    const auto at = static_cast<double>(absl::ToUnixSeconds(time));
    if (at > max_) return ticks;
    ticks.push_back({at, absl::FormatTime(format, time, zone)});
  }
}

void AppendLabel(double x, double y, absl::string_view style,
                 absl::string_view text, std::string& svg) {
  absl::StrAppendFormat(&svg, "<text x='%.1f' y='%.1f' class='%s'>%s</text>", x,
                        y, style, EscapeHtml(text));
}

std::vector<Tick> XAxisTicks(const Scale& scale, const ChartAxis& axis) {
  if (axis.zone) return scale.TimeTicks(*axis.zone);
  if (axis.names.empty()) return scale.NumberTicks();
  std::vector<Tick> ticks;
  ticks.reserve(axis.names.size());
  for (const std::string& name : axis.names)
    ticks.push_back({static_cast<double>(ticks.size()), name});
  return ticks;
}

// Returns evenly spaced ticks whose centered labels neither overlap one another
// nor run off the picture.
std::vector<Tick> TicksThatFit(const Scale& scale, std::vector<Tick> ticks) {
  const auto half_width = [](const Tick& tick) {
    return kCharacterWidth * static_cast<double>(tick.text.size()) / 2;
  };
  std::erase_if(ticks, [&](const Tick& tick) {
    const double middle = scale.Position(tick.at);
    return middle < half_width(tick) ||
           middle + half_width(tick) > kPictureWidth;
  });
  const auto overlap = [&](const Tick& left, const Tick& right) {
    return scale.Position(right.at) - scale.Position(left.at) <
           half_width(left) + half_width(right) + kCharacterWidth / 2;
  };
  for (size_t stride = 1;; ++stride) {
    std::vector<Tick> kept;
    for (size_t i = 0; i < ticks.size(); i += stride) kept.push_back(ticks[i]);
    if (std::ranges::adjacent_find(kept, overlap) == kept.end()) return kept;
  }
}

void AppendAxes(const Scale& x, const ChartAxis& axis, const Scale& y,
                std::string& svg) {
  for (const auto& [at, text] : TicksThatFit(x, XAxisTicks(x, axis))) {
    absl::StrAppendFormat(&svg, "<path class='grid' d='M%.1f %gV%g'/>",
                          x.Position(at), kPlotTop, kPlotBottom);
    AppendLabel(x.Position(at), kPlotBottom + 16, "middle", text, svg);
  }
  for (const auto& [at, text] : y.NumberTicks()) {
    absl::StrAppendFormat(&svg, "<path class='grid' d='M%g %.1fH%g'/>",
                          kPlotLeft, y.Position(at), kPlotRight);
    AppendLabel(kPlotLeft - 6, y.Position(at) + 4, "end", text, svg);
  }
}

void AppendSeries(const ChartSeries& series, const Scale& x, const Scale& y,
                  std::string& svg) {
  std::string line;
  std::string dots;
  for (const ChartPoint& point : series.points) {
    if (series.joined)
      absl::StrAppendFormat(&line, "%.1f,%.1f ", x.Position(point.x),
                            y.Position(point.y));
    if (point.tip.empty()) continue;
    absl::StrAppendFormat(
        &dots, "<circle cx='%.1f' cy='%.1f' r='3'><title>%s</title></circle>",
        x.Position(point.x), y.Position(point.y), EscapeHtml(point.tip));
  }
  absl::StrAppend(&svg, "<g class='", series.style, "'><polyline points='",
                  line, "'/>", dots, "</g>\n");
}

// Draws series `k` of `count` as bars, beside those of the other series.
void AppendBars(const ChartSeries& series, size_t k, size_t count,
                const Scale& x, const Scale& y, std::string& svg) {
  const double width = 0.8 / static_cast<double>(count);
  absl::StrAppend(&svg, "<g class='", series.style, "'>");
  for (const ChartPoint& point : series.points) {
    const double left = point.x - 0.4 + static_cast<double>(k) * width;
    absl::StrAppendFormat(&svg,
                          "<rect x='%.1f' y='%.1f' width='%.2f' "
                          "height='%.1f'><title>%s</title></rect>",
                          x.Position(left), y.Position(point.y),
                          x.Position(left + width) - x.Position(left),
                          y.Position(0) - y.Position(point.y),
                          EscapeHtml(point.tip));
  }
  svg += "</g>\n";
}

}  // namespace

std::string EscapeHtml(absl::string_view text) {
  return absl::StrReplaceAll(text, {{"&", "&amp;"},
                                    {"<", "&lt;"},
                                    {">", "&gt;"},
                                    {"\"", "&quot;"},
                                    {"'", "&#39;"}});
}

bool CanLabelAll(const std::vector<std::string>& names) {
  const double room =
      (kPlotRight - kPlotLeft) / static_cast<double>(names.size());
  return std::ranges::all_of(names, [&](const std::string& name) {
    return kCharacterWidth * static_cast<double>(name.size() + 1) <= room;
  });
}

std::string SvgChart(const ChartAxis& x, const ChartAxis& y,
                     std::vector<ChartSeries> series) {
  Scale x_scale(x.logarithmic, kPlotLeft, kPlotRight);
  Scale y_scale(y.logarithmic, kPlotBottom, kPlotTop);
  for (ChartSeries& one : series) {
    std::erase_if(one.points, [&](const ChartPoint& point) {
      return !x_scale.CanShow(point.x) || !y_scale.CanShow(point.y);
    });
    for (const ChartPoint& point : one.points) {
      x_scale.Include(point.x);
      y_scale.Include(point.y);
    }
  }
  std::erase_if(series,
                [](const ChartSeries& one) { return one.points.empty(); });
  if (series.empty()) return "<p>This chart is undefined for these rows.</p>";
  if (x.names.empty()) {
    x_scale.AddPadding();
  } else {
    x_scale.Include(-0.5);
    x_scale.Include(static_cast<double>(x.names.size()) - 0.5);
    y_scale.Include(0);
  }
  y_scale.AddPadding();

  std::string svg =
      absl::StrCat("<svg viewBox='0 0 520 340' role='img' aria-label='",
                   EscapeHtml(y.label), " against ", EscapeHtml(x.label), "'>");
  AppendAxes(x_scale, x, y_scale, svg);
  AppendLabel((kPlotLeft + kPlotRight) / 2, 334, "middle", x.label, svg);
  svg += "<g transform='rotate(-90)'>";
  AppendLabel(-(kPlotTop + kPlotBottom) / 2, 12, "middle", y.label, svg);
  svg += "</g>";
  double legend = kPlotLeft;
  for (size_t k = 0; k < series.size(); ++k) {
    const ChartSeries& one = series[k];
    if (x.names.empty()) {
      AppendSeries(one, x_scale, y_scale, svg);
    } else {
      AppendBars(one, k, series.size(), x_scale, y_scale, svg);
    }
    AppendLabel(legend, 16, one.style, "\u25A0 " + one.name, svg);
    legend += 24 + kCharacterWidth * static_cast<double>(one.name.size());
  }
  return svg + "</svg>";
}

}  // namespace ftrl
