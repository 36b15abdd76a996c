// The charts of a report. Each function gives sections of HTML.

#ifndef FTRL_TRAINER_REPORT_REPORT_CHARTS_H_
#define FTRL_TRAINER_REPORT_REPORT_CHARTS_H_

#include <span>
#include <string>

#include "absl/strings/string_view.h"
#include "trainer/report/report_page.h"

namespace ftrl {

// `body` is HTML already.
std::string Section(absl::string_view title, absl::string_view body,
                    absl::string_view note, bool wide = false);

// All that `content` has the data for.
std::string ChartsOf(const ReportContent& content);

}  // namespace ftrl

#endif  // FTRL_TRAINER_REPORT_REPORT_CHARTS_H_
