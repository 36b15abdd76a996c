#include "trainer/report/report_page.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/records.h"
#include "io/schema/roles.h"
#include "trainer/report/slice_order.h"
#include "trainer/report/summary_tables.h"
#include "trainer/report/svg_chart.h"

namespace ftrl {
namespace {

using Bins = std::vector<AucHistogram::Bin>;
using Models = std::span<const ReportedModel>;

constexpr absl::string_view kPageHead =
    R"(  content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2330; background: #fff;
  max-width: 1120px; margin: 24px auto; padding: 0 20px }
h1 { font-size: 24px; margin: 0 } h2 { font-size: 17px; margin: 0 0 6px }
p { color: #566074; margin: 4px 0; font-size: 13px; overflow-wrap: anywhere }
main { display: grid; gap: 24px 36px; margin-top: 20px;
  grid-template-columns: repeat(auto-fit, minmax(min(440px, 100%), 1fr)) }
section { overflow-x: auto } .wide { grid-column: 1 / -1 }
table { border-collapse: collapse; width: 100%;
  font-variant-numeric: tabular-nums }
th, td { padding: 3px 8px; border-bottom: 1px solid #e3e7ee }
.l { text-align: left; overflow-wrap: break-word } .r { text-align: right }
td.r, td:first-child { white-space: nowrap } td { vertical-align: top }
table:has(th.l:last-child:not(:empty)) { min-width: 640px }
svg { font-size: 12px; color: #566074; max-width: 560px }
text, circle, rect { fill: currentColor }
.middle { text-anchor: middle } .end { text-anchor: end }
.grid { stroke: #e3e7ee }
polyline { fill: none; stroke: currentColor; stroke-width: 2 }
.main { color: #1763c6 } .second { color: #c8600f } .guide { color: #7b8496 }
.guide polyline { stroke-width: 1; stroke-dasharray: 4 4 }
.third { color: #2c7a4b }
.failed, .passed, .warned { margin: 12px 0; padding: 8px 14px; border-left: 4px solid; overflow-wrap: anywhere }
.failed { border-color: #b3261e; background: #fcebea } .passed { border-color: #2c7a4b; background: #eaf6ee }
.warned { border-color: #b77900; background: #fdf5e2 } ul { margin: 4px 0; padding-left: 20px }
</style>
)";

// Returns a section of the page. `body` is HTML, and the other text is escaped.
std::string Section(absl::string_view title, absl::string_view body,
                    absl::string_view note, bool wide = false) {
  return absl::StrCat(wide ? "<section class='wide'>" : "<section>", "<h2>",
                      EscapeHtml(title), "</h2>", body, "<p>", EscapeHtml(note),
                      "</p></section>\n");
}

std::string TableSection(const Table& table, bool wide) {
  std::string html = "<table>";
  const auto add = [&](const std::vector<std::string>& cells, const char* tag) {
    html += "<tr>";
    for (size_t i = 0; i < cells.size(); ++i) {
      absl::StrAppendFormat(&html, "<%s class='%c'>%s</%s>", tag,
                            table.alignment[i], EscapeHtml(cells[i]), tag);
    }
    html += "</tr>\n";
  };
  if (!table.header.empty()) add(table.header, "th");
  for (const auto& row : table.rows) add(row, "td");
  return Section(table.title, html + "</table>", table.note, wide);
}

std::string Notice(absl::string_view style, absl::string_view title,
                   const std::vector<std::string>& items) {
  std::string html =
      absl::StrCat("<div class='", style, "'><b>", title, "</b><ul>");
  for (const std::string& item : items)
    absl::StrAppend(&html, "<li>", EscapeHtml(item), "</li>");
  return html + "</ul></div>\n";
}

std::string Notices(const ReportContent& content) {
  std::string html;
  if (const auto& objections = content.summary.objections) {
    const bool passed = objections->empty();
    html = Notice(passed ? "passed" : "failed",
                  absl::StrCat("The ", GateName(content.summary),
                               passed ? " passed" : " FAILED"),
                  *objections);
  }
  if (!content.warnings.empty())
    html += Notice("warned", "Warnings", content.warnings);
  return html;
}

std::string ModelSection(Models models) {
  Table table = {models.size() == 1 ? "Model" : "Models", "ll"};
  for (const ReportedModel& model : models) {
    table.rows.push_back(
        {table.rows.empty() ? "model" : "baseline",
         absl::StrFormat(
             "%s, with fingerprint %016x",
             model.name.empty() ? "(not saved)" : Shortened(model.name),
             model.fingerprint)});
    table.rows.push_back(
        {"settings", SettingsText(model.settings) +
                         (model.calibrated ? "; calibrated" : "")});
  }
  return TableSection(table, true);
}

// Returns an empty series for model `k`, where 1 is the baseline.
ChartSeries SeriesOf(size_t k) {
  return k == 0 ? ChartSeries{"model", "main", true}
                : ChartSeries{"baseline", "second", true};
}

std::string CurveByRows(Models models) {
  std::vector<ChartSeries> series;
  ChartSeries running = {"all rows so far", "second", true};
  for (const ReportedModel& model : models) {
    ChartSeries& windows = series.emplace_back(SeriesOf(series.size()));
    LossSums sums;
    for (const LossSums& window : model.metrics->Windows()) {
      AddSums(window, 1, sums);
      const auto rows = static_cast<double>(sums.rows());
      const double loss = QualityOf(window).log_loss.value_or(NAN);
      windows.points.push_back(
          {rows, loss,
           absl::StrFormat("%s up to row %s: %.5g",
                           Counted(window.rows(), "row"),
                           WithCommas(sums.rows()), loss)});
      running.points.push_back({rows, QualityOf(sums).log_loss.value_or(NAN)});
    }
  }
  if (models.size() == 1) {
    series[0].name = "each window";
    series.push_back(running);
  }
  return Section("Log loss by window", SvgChart({"rows"}, {"log loss"}, series),
                 "Rows are in the order read. In training, each is scored "
                 "before it is learned.");
}

// A chart over time needs several windows, and a timeline of all the rows.
// After a resume, the timeline has only the later rows.
bool CanShowTime(const ReportedModel& model) {
  return model.timeline->rows() == model.metrics->sums().rows() &&
         model.timeline->windows().size() > 1;
}

std::string CurveByTime(Models models, const std::string& zone_name,
                        const std::string& measure,
                        std::optional<double> Quality::* metric) {
  ChartAxis x = {"time, " + zone_name};
  absl::LoadTimeZone(zone_name, &x.zone.emplace());
  std::vector<ChartSeries> series;
  for (const ReportedModel& model : models) {
    ChartSeries& windows = series.emplace_back(SeriesOf(series.size()));
    for (const auto& [start, sums] : model.timeline->windows()) {
      const double value = (QualityOf(sums).*metric).value_or(NAN);
      windows.points.push_back(
          {static_cast<double>(start), value,
           absl::StrFormat(
               "%s from %s: %.5g", Counted(sums.rows(), "row"),
               absl::FormatTime("%Y-%m-%d %H:%M", absl::FromUnixSeconds(start),
                                *x.zone),
               value)});
    }
  }
  return Section(
      absl::StrCat(absl::AsciiStrToUpper(measure.substr(0, 1)),
                   measure.substr(1), " over time"),
      SvgChart(x, {measure}, series),
      absl::StrCat("Each point is the start of a window of ",
                   DurationText(models[0].timeline->window_seconds()),
                   ". In training, a row is scored before it is learned."));
}

// Adds a point for each group of bins. The groups hold about equal numbers of
// predicted clicks, so they are equally noisy however rare clicks are.
void AddCalibrationGroups(const Metrics& metrics, ChartSeries& groups) {
  const Bins bins = metrics.histogram().SortedBins();
  const auto predicted_in = [&](const AucHistogram::Bin& bin) {
    return (bin.weights[0] + bin.weights[1]) *
           Probability(metrics.histogram().Middle(bin));
  };
  double all_predicted = 0;
  for (const AucHistogram::Bin& bin : bins) all_predicted += predicted_in(bin);
  const double share =
      all_predicted /
      std::clamp(std::sqrt(static_cast<double>(metrics.sums().positives())) / 2,
                 2.0, 40.0);
  double predicted = 0;
  double weight = 0;
  double observed = 0;
  for (const AucHistogram::Bin& bin : bins) {
    predicted += predicted_in(bin);
    all_predicted -= predicted_in(bin);
    weight += bin.weights[0] + bin.weights[1];
    observed += bin.weights[1];
    const bool ends_group =
        predicted >= share && observed > 0 && all_predicted > share / 2;
    if (!ends_group && &bin != &bins.back()) continue;
    groups.points.push_back(
        {predicted / weight, observed / weight,
         absl::StrFormat("predicted %.3g, observed %.3g", predicted / weight,
                         observed / weight)});
    predicted = weight = observed = 0;
  }
}

std::string CalibrationChart(Models models) {
  std::vector<ChartSeries> series = {{"ideal", "guide", true}};
  for (size_t k = 0; k < models.size(); ++k)
    AddCalibrationGroups(*models[k].metrics, series.emplace_back(SeriesOf(k)));
  for (const ChartPoint& point : series[1].points)
    series[0].points.push_back({point.x, point.x});
  return Section("Calibration",
                 SvgChart({"predicted click rate", true},
                          {"observed click rate", true}, series),
                 "Both scales are logarithmic. Below the line, the model "
                 "predicts too many clicks.");
}

std::string RocChart(Models models) {
  std::vector<ChartSeries> series = {{"chance", "guide", true}};
  for (size_t k = 0; k < models.size(); ++k) {
    const Bins bins = models[k].metrics->histogram().SortedBins();
    ClassWeights total = {};
    for (const AucHistogram::Bin& bin : bins) {
      for (const int label : {0, 1}) total[label] += bin.weights[label];
    }
    if (total[0] == 0 || total[1] == 0) break;
    series[0].points = {{0, 0}, {1, 1}};
    std::vector<ChartPoint>& curve = series.emplace_back(SeriesOf(k)).points;
    ChartPoint at = {0, 0};
    curve = {at};
    for (auto bin = bins.rbegin(); bin != bins.rend(); ++bin) {
      at.x += bin->weights[0] / total[0];
      at.y += bin->weights[1] / total[1];
      if (at.x + at.y > curve.back().x + curve.back().y + 0.004)
        curve.push_back(at);
    }
    curve.push_back({1, 1});
  }
  return Section(
      "ROC", SvgChart({"false positive rate"}, {"true positive rate"}, series),
      "");
}

// Returns an empty string if the values would not fit in a chart.
std::string SliceChart(const Slicing& slicing) {
  ChartAxis x = {Shortened(slicing.column)};
  ChartSeries observed = {"observed", "third", false};
  ChartSeries predicted = SeriesOf(0);
  ChartSeries baseline = SeriesOf(1);
  for (const Slice* slice : InDisplayOrder(slicing)) {
    const auto place = static_cast<double>(x.names.size());
    x.names.push_back(slice->value.empty() ? "(empty)"
                                           : Shortened(slice->value, 24));
    const auto add = [&](ChartSeries& series, std::optional<double> factor) {
      const double rate =
          slice->click_rate.value_or(NAN) * factor.value_or(NAN);
      series.points.push_back(
          {place, rate,
           absl::StrFormat("%s, %s: %.3g in %s", x.names.back(), series.name,
                           rate, Counted(slice->rows, "row"))});
    };
    add(observed, 1);
    add(predicted, slice->quality.calibration);
    add(baseline, slice->baseline.value_or(Quality()).calibration);
  }
  // A bar with no label can be read only if the order shows what it is.
  if (!HasNaturalOrder(slicing) && !CanLabelAll(x.names)) return "";
  return Section("Click rate by " + x.label,
                 SvgChart(x, {"click rate"}, {observed, predicted, baseline}),
                 "Point at a bar for its value.");
}

std::string FrontierChart(const Tuning& tuning) {
  ChartSeries frontier = {"frontier", "main", true};
  ChartSeries others = {"others", "guide", false};
  ChartSeries chosen = {"chosen", "second", false};
  for (const Candidate& one : tuning.candidates) {
    const LearningSettings& s = one.settings;
    const ChartPoint point = {
        static_cast<double>(one.nonzero_weights),
        one.quality.log_loss.value_or(NAN),
        absl::StrCat("alpha ", s.alpha(), ", beta ", s.beta(), ", l1 ", s.l1(),
                     ", l2 ", s.l2())};
    (one.on_frontier ? frontier : others).points.push_back(point);
    if (one.chosen) chosen.points.push_back(point);
  }
  return Section("Size and accuracy",
                 SvgChart({"nonzero weights", true}, {"log loss"},
                          {others, frontier, chosen}),
                 "Point at a candidate for its settings.");
}

// Returns a section for each chart that `content` has the data for.
std::string ChartsOf(const ReportContent& content) {
  const Models models = content.models;
  if (models[0].metrics == nullptr) return "";
  const std::string& zone = content.reader.schema().dialect().time_zone();
  std::string html =
      CanShowTime(models[0])
          ? CurveByTime(models, zone, "log loss", &Quality::log_loss) +
                CurveByTime(models, zone, "calibration", &Quality::calibration)
          : CurveByRows(models);
  absl::StrAppend(&html, CalibrationChart(models), RocChart(models));
  if (content.summary.tuning) html += FrontierChart(*content.summary.tuning);
  for (const Slicing& slicing : content.summary.slicings) {
    if (slicing.slices.size() > 1) html += SliceChart(slicing);
  }
  return html;
}

}  // namespace

absl::StatusOr<ReportFile> ReportFile::Create(FileSystem& disk,
                                              const std::string& path) {
  ReportFile report;
  if (path.empty()) return report;
  FTRL_ASSIGN_OR_RETURN(report.file_, OutputFile::Create(disk, path));
  return report;
}

absl::Status ReportFile::Write(const ReportContent& content) {
  if (!file_) return absl::OkStatus();
  std::vector<std::string> files;
  for (const InputPath& input : content.reader.inputs())
    files.push_back(input.Name());
  std::string page = absl::StrCat(
      kReportMagic, kPageHead, "<title>ftrl: ", content.title, "</title>\n<h1>",
      content.title, "</h1>", Notices(content), "<p>",
      EscapeHtml(ShortList(files)), "</p><p>",
      EscapeHtml(DescribeRoles(content.reader.schema())), "</p>\n<main>\n");
  absl::StrAppend(&page, ModelSection(content.models),
                  TableSection(Totals(content.summary), false),
                  ChartsOf(content));
  for (const Table& table : Details(content.summary))
    page += TableSection(table, true);
  FTRL_RETURN_IF_ERROR(file_->Append(page + "</main></html>\n"));
  return file_->Commit();
}

}  // namespace ftrl
