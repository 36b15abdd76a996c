#include "cli/report.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/report.pb.h"
#include "google/protobuf/util/json_util.h"
#include "io/text.h"

namespace ftrl {
namespace {

double RowsPerSecond(const Summary& summary) {
  return std::round(static_cast<double>(summary.rows_read) / summary.seconds);
}

std::string FingerprintText(uint64_t fingerprint) {
  return absl::StrFormat("%016x", fingerprint);
}

std::string MetricText(std::optional<double> value) {
  return value ? absl::StrFormat("%#.5g", *value) : "undefined";
}

void SetMetric(google::protobuf::Value* to, std::optional<double> value) {
  value ? to->set_number_value(*value)
        : to->set_null_value(google::protobuf::NULL_VALUE);
}

std::string TuningText(const Tuning& tuning) {
  std::string text =
      "  alpha   beta     l1     l2   log loss       AUC      nonzero  Hedge\n";
  for (const Candidate& one : tuning.candidates) {
    const LearningSettings& s = one.settings;
    absl::StrAppendFormat(
        &text, "%7g %6g %6g %6g %10s %9s %12s %6.3f%s%s\n", s.alpha(), s.beta(),
        s.l1(), s.l2(), MetricText(one.quality.log_loss),
        MetricText(one.quality.auc), WithCommas(one.nonzero_weights),
        one.hedge_weight, one.on_frontier ? "  *" : "",
        one.chosen ? " chosen" : "");
  }
  return absl::StrCat(
      text, "* On the frontier: no other is both smaller and better.\n",
      "The Hedge mixture's log loss is ", MetricText(tuning.mixture_log_loss),
      ".\n\n");
}

void AddTuning(const Tuning& tuning, Report& report) {
  for (const Candidate& one : tuning.candidates) {
    CandidateReport& entry = *report.add_candidates();
    entry.set_alpha(one.settings.alpha());
    entry.set_beta(one.settings.beta());
    entry.set_l1(one.settings.l1());
    entry.set_l2(one.settings.l2());
    SetMetric(entry.mutable_log_loss(), one.quality.log_loss);
    SetMetric(entry.mutable_auc(), one.quality.auc);
    entry.set_nonzero_weights(static_cast<double>(one.nonzero_weights));
    entry.set_hedge_weight(one.hedge_weight);
    entry.set_frontier(one.on_frontier);
    entry.set_chosen(one.chosen);
  }
  SetMetric(report.mutable_mixture_log_loss(), tuning.mixture_log_loss);
  report.set_hedge_eta(tuning.hedge_eta);
}

}  // namespace

std::string SummaryText(const Summary& summary) {
  std::string text = summary.tuning ? TuningText(*summary.tuning) : "";
  const auto line = [&](absl::string_view name, absl::string_view value) {
    absl::StrAppendFormat(&text, "%-20s%s\n", name, value);
  };
  const auto metric = [&](absl::string_view name, std::optional<double> value) {
    line(name, MetricText(value));
  };
  line("rows", WithCommas(summary.rows));
  if (summary.positives) line("positives", WithCommas(*summary.positives));
  if (const uint64_t skipped = summary.skipped_rows.value_or(0); skipped > 0) {
    line("skipped rows", WithCommas(skipped));
  }
  if (summary.quality) {
    metric("log loss", summary.quality->log_loss);
    metric("AUC", summary.quality->auc);
    metric("normalized entropy", summary.quality->normalized_entropy);
    metric("calibration", summary.quality->calibration);
  }
  if (summary.nonzero_weights) {
    line("nonzero weights", WithCommas(*summary.nonzero_weights));
  }
  if (summary.fingerprint) {
    line("fingerprint", FingerprintText(*summary.fingerprint));
  }
  line("time", absl::StrFormat(
                   "%.2f s, %s rows/s", summary.seconds,
                   WithCommas(static_cast<uint64_t>(RowsPerSecond(summary)))));
  if (!summary.limited_by.empty()) {
    line("limited by", absl::StrCat(summary.limited_by, "; ", summary.advice));
  }
  return text;
}

std::string SummaryJson(const Summary& summary) {
  const auto real = [](uint64_t count) { return static_cast<double>(count); };
  Report report;
  report.set_rows(real(summary.rows));
  if (summary.positives) report.set_positives(real(*summary.positives));
  if (summary.skipped_rows)
    report.set_skipped_rows(real(*summary.skipped_rows));
  if (summary.quality) {
    SetMetric(report.mutable_log_loss(), summary.quality->log_loss);
    SetMetric(report.mutable_auc(), summary.quality->auc);
    SetMetric(report.mutable_normalized_entropy(),
              summary.quality->normalized_entropy);
    SetMetric(report.mutable_calibration(), summary.quality->calibration);
  }
  if (summary.nonzero_weights) {
    report.set_nonzero_weights(real(*summary.nonzero_weights));
  }
  if (summary.fingerprint) {
    report.set_fingerprint(FingerprintText(*summary.fingerprint));
  }
  report.set_seconds(summary.seconds);
  report.set_rows_per_second(RowsPerSecond(summary));
  if (!summary.limited_by.empty()) report.set_limited_by(summary.limited_by);
  if (summary.tuning) AddTuning(*summary.tuning, report);
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  std::string json;
  google::protobuf::util::MessageToJsonString(report, &json, options);
  return json + "\n";
}

}  // namespace ftrl
