#include "trainer/report/report_page.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "trainer/report/slice_order.h"
#include "trainer/report/summary_tables.h"
#include "trainer/report/svg_chart.h"

namespace ftrl {
namespace {

constexpr absl::string_view kPageHead = R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'">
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
svg { font-size: 12px; color: #566074; max-width: 560px }
text, circle { fill: currentColor }
.middle { text-anchor: middle } .end { text-anchor: end }
.grid { stroke: #e3e7ee }
polyline { fill: none; stroke: currentColor; stroke-width: 2 }
.main { color: #1763c6 } .second { color: #c8600f } .guide { color: #7b8496 }
.guide polyline { stroke-width: 1; stroke-dasharray: 4 4 }
</style>
)";

using Bins = std::vector<AucHistogram::Bin>;

ClassWeights TotalOf(const Bins& bins) {
  ClassWeights total = {};
  for (const AucHistogram::Bin& bin : bins) {
    for (const int label : {0, 1}) total[label] += bin.weights[label];
  }
  return total;
}

std::string Section(absl::string_view title, absl::string_view body,
                    absl::string_view note, bool wide = false) {
  return absl::StrCat(wide ? "<section class='wide'>" : "<section>", "<h2>",
                      EscapeHtml(title), "</h2>", body, "<p>", EscapeHtml(note),
                      "</p></section>\n");
}

std::string TableSection(const Table& table) {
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
  return Section(table.title, html + "</table>", table.note,
                 !table.header.empty());
}

std::string LearningCurve(const Meter& meter) {
  ChartSeries windows = {"each window", "main", true};
  ChartSeries running = {"all rows so far", "second", true};
  LossSums sums;
  for (const LossSums& window : meter.Windows()) {
    AddSums(window, 1, sums);
    const auto rows = static_cast<double>(sums.rows());
    const double loss = QualityOf(window).log_loss.value_or(NAN);
    windows.points.push_back(
        {rows, loss,
         absl::StrFormat("%s up to row %s: %.5g", Counted(window.rows(), "row"),
                         WithCommas(sums.rows()), loss)});
    running.points.push_back({rows, QualityOf(sums).log_loss.value_or(NAN)});
  }
  return Section("Log loss by window",
                 SvgChart({"rows"}, {"log loss"}, {windows, running}),
                 "Rows are in the order read. In training, each is scored "
                 "before it is learned.");
}

// Groups hold equal numbers of predicted clicks, so they are about as noisy as
// each other however rare clicks are.
std::string CalibrationChart(const AucHistogram& histogram, const Bins& bins,
                             uint64_t clicks) {
  const auto predicted_in = [&](const AucHistogram::Bin& bin) {
    return (bin.weights[0] + bin.weights[1]) *
           Probability(histogram.Middle(bin));
  };
  double all_predicted = 0;
  for (const AucHistogram::Bin& bin : bins) all_predicted += predicted_in(bin);
  const double share =
      all_predicted /
      std::clamp(std::sqrt(static_cast<double>(clicks)) / 2, 2.0, 40.0);

  ChartSeries groups = {"groups of rows", "main", true};
  ChartSeries ideal = {"ideal", "guide", true};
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
    ideal.points.push_back({predicted / weight, predicted / weight});
    predicted = weight = observed = 0;
  }
  return Section("Calibration",
                 SvgChart({"predicted click rate", true},
                          {"observed click rate", true}, {ideal, groups}),
                 "Both scales are logarithmic. Below the line, the model "
                 "predicts too many clicks.");
}

std::string RocChart(const Bins& bins) {
  const ClassWeights total = TotalOf(bins);
  ChartSeries curve = {"model", "main", true};
  ChartSeries chance = {"chance", "guide", true};
  if (total[0] > 0 && total[1] > 0) {
    chance.points = {{0, 0}, {1, 1}};
    curve.points = {{0, 0}};
    ChartPoint at = {0, 0};
    for (auto bin = bins.rbegin(); bin != bins.rend(); ++bin) {
      at.x += bin->weights[0] / total[0];
      at.y += bin->weights[1] / total[1];
      if (at.x + at.y > curve.points.back().x + curve.points.back().y + 0.004)
        curve.points.push_back(at);
    }
    curve.points.push_back({1, 1});
  }
  return Section("ROC",
                 SvgChart({"false positive rate"}, {"true positive rate"},
                          {chance, curve}),
                 "");
}

std::string SliceChart(const Slicing& slicing) {
  ChartAxis x = {Shortened(slicing.column)};
  ChartSeries observed = {"observed", "main", true};
  ChartSeries predicted = {"predicted", "second", true};
  for (const Slice* slice : InReadingOrder(slicing)) {
    const auto place = static_cast<double>(x.names.size());
    x.names.push_back(slice->value.empty() ? "(empty)"
                                           : Shortened(slice->value, 24));
    const double rate = slice->click_rate.value_or(NAN);
    observed.points.push_back(
        {place, rate,
         absl::StrFormat("%s: %.3g in %s", x.names.back(), rate,
                         Counted(slice->rows, "row"))});
    predicted.points.push_back(
        {place, rate * slice->quality.calibration.value_or(NAN)});
  }
  return Section("Click rate by " + x.label,
                 SvgChart(x, {"click rate"}, {predicted, observed}), "");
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

}  // namespace

absl::StatusOr<ReportFile> ReportFile::Create(FileSystem& disk,
                                              const std::string& path) {
  ReportFile report;
  if (path.empty()) return report;
  FTRL_ASSIGN_OR_RETURN(report.file_, OutputFile::Create(disk, path));
  return report;
}

absl::Status ReportFile::Write(absl::string_view title,
                               const BlockReader& reader,
                               const Summary& summary, const Meter& meter) {
  if (!file_) return absl::OkStatus();
  std::vector<std::string> files;
  for (const InputPath& input : reader.inputs()) files.push_back(input.Name());
  const Bins bins = meter.histogram().SortedBins();
  std::string page = absl::StrCat(
      kPageHead, "<title>ftrl: ", title, "</title>\n<h1>", title, "</h1><p>",
      EscapeHtml(ShortList(files)), "</p><p>",
      EscapeHtml(DescribeRoles(reader.schema())), "</p>\n<main>\n");
  absl::StrAppend(
      &page, TableSection(Totals(summary)), LearningCurve(meter),
      CalibrationChart(meter.histogram(), bins, meter.sums().positives()),
      RocChart(bins));
  if (summary.tuning) page += FrontierChart(*summary.tuning);
  for (const Slicing& slicing : summary.slicings) {
    if (slicing.slices.size() > 1 && HasOwnOrder(slicing))
      page += SliceChart(slicing);
  }
  for (const Table& table : Details(summary)) page += TableSection(table);
  FTRL_RETURN_IF_ERROR(file_->Append(page + "</main></html>\n"));
  return file_->Commit();
}

}  // namespace ftrl
