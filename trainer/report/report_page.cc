#include "trainer/report/report_page.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/records.h"
#include "io/schema/roles.h"
#include "trainer/report/report_charts.h"
#include "trainer/report/summary_tables.h"
#include "trainer/report/svg_chart.h"

namespace ftrl {
namespace {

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
svg { font-size: 12px; color: #566074; max-width: 560px }
text, circle { fill: currentColor }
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

Table ModelTable(const std::vector<ReportedModel>& models) {
  Table table = {models.size() == 1 ? "Model" : "Models",
                 "llll",
                 {"", "name", "fingerprint", "settings"}};
  for (const ReportedModel& model : models) {
    table.rows.push_back(
        {table.rows.empty() ? "model" : "baseline",
         model.name.empty() ? "(not saved)" : Shortened(model.name),
         absl::StrFormat("%016x", model.fingerprint),
         SettingsText(model.settings) +
             (model.calibrated ? "; calibrated" : "")});
  }
  return table;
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
  absl::StrAppend(&page, TableSection(ModelTable(content.models)),
                  TableSection(Totals(content.summary)), ChartsOf(content));
  for (const Table& table : Details(content.summary))
    page += TableSection(table);
  FTRL_RETURN_IF_ERROR(file_->Append(page + "</main></html>\n"));
  return file_->Commit();
}

}  // namespace ftrl
