#include "cli/flag_values.h"

#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "io/formats.h"
#include "io/numbers.h"
#include "io/status_macros.h"
#include "io/text.h"

namespace ftrl {
namespace {

using google::protobuf::FieldDescriptor;

// Takes `1e6` too.
absl::StatusOr<uint64_t> ParseCount(absl::string_view text, uint64_t most) {
  uint64_t count = 0;
  if (!absl::SimpleAtoi(text, &count)) {
    const double number = ParseNumber(text).value_or(-1);
    if (!(number >= 0 && number <= 0x1p53 && number == std::floor(number))) {
      return UsageError(Quoted(text), " is not a whole number of 0 or more");
    }
    count = static_cast<uint64_t>(number);
  }
  if (count > most) return UsageError(Quoted(text), " is too large");
  return count;
}

absl::StatusOr<Format> ParseFormat(absl::string_view text) {
  std::vector<std::string> names;
  for (int value = FORMAT_UNKNOWN + 1; value <= Format_MAX; ++value) {
    const auto format = static_cast<Format>(value);
    names.push_back(FormatName(format));
    if (absl::AsciiStrToLower(text) == names.back()) return format;
  }
  return UsageError(Quoted(text), " is not one of ", absl::StrJoin(names, ", "),
                    DidYouMean(text, names));
}

}  // namespace

absl::Status SetField(google::protobuf::Message& message,
                      const FieldDescriptor& field, absl::string_view text) {
  const google::protobuf::Reflection& fields = *message.GetReflection();
  if (field.is_repeated()) {
    for (const absl::string_view item : absl::StrSplit(text, ',')) {
      fields.AddString(&message, &field, std::string(Trim(item)));
    }
  } else if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
    // A tab is hard to type.
    const bool is_tab = field.containing_type() == Dialect::descriptor() &&
                        (text == "\\t" || text == "tab");
    fields.SetString(&message, &field, is_tab ? "\t" : std::string(text));
  } else if (field.cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE) {
    const std::optional<double> number = ParseNumber(text);
    if (!number) return UsageError(WhyNotValue(text));
    fields.SetDouble(&message, &field, *number);
  } else if (field.cpp_type() == FieldDescriptor::CPPTYPE_ENUM) {
    FTRL_ASSIGN_OR_RETURN(const Format format, ParseFormat(text));
    fields.SetEnumValue(&message, &field, format);
  } else if (field.cpp_type() == FieldDescriptor::CPPTYPE_UINT32) {
    FTRL_ASSIGN_OR_RETURN(
        const uint64_t count,
        ParseCount(text, std::numeric_limits<uint32_t>::max()));
    fields.SetUInt32(&message, &field, static_cast<uint32_t>(count));
  } else {
    FTRL_ASSIGN_OR_RETURN(
        const uint64_t count,
        ParseCount(text, std::numeric_limits<uint64_t>::max()));
    fields.SetUInt64(&message, &field, count);
  }
  return absl::OkStatus();
}

}  // namespace ftrl
