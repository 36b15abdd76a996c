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

}  // namespace

std::string SummaryText(const Summary& summary) {
  std::string text;
  const auto line = [&](absl::string_view name, absl::string_view value) {
    absl::StrAppendFormat(&text, "%-20s%s\n", name, value);
  };
  const auto metric = [&](absl::string_view name, std::optional<double> value) {
    line(name, value ? absl::StrFormat("%#.5g", *value) : "undefined");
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
  const auto set = [](google::protobuf::Value* to,
                      std::optional<double> value) {
    value ? to->set_number_value(*value)
          : to->set_null_value(google::protobuf::NULL_VALUE);
  };
  Report report;
  report.set_rows(real(summary.rows));
  if (summary.positives) report.set_positives(real(*summary.positives));
  if (summary.skipped_rows)
    report.set_skipped_rows(real(*summary.skipped_rows));
  if (summary.quality) {
    set(report.mutable_log_loss(), summary.quality->log_loss);
    set(report.mutable_auc(), summary.quality->auc);
    set(report.mutable_normalized_entropy(),
        summary.quality->normalized_entropy);
    set(report.mutable_calibration(), summary.quality->calibration);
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
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  std::string json;
  google::protobuf::util::MessageToJsonString(report, &json, options);
  return json + "\n";
}

}  // namespace ftrl
