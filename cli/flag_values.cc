#include "cli/flag_values.h"

#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/input.pb.h"
#include "io/rows/numbers.h"

namespace ftrl {
namespace {

using google::protobuf::FieldDescriptor;

// Takes `1e6` too.
absl::StatusOr<uint64_t> ParseWhole(absl::string_view text, uint64_t most) {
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

// Each with its number.
std::vector<std::pair<std::string, int>> NamedChoices(
    const google::protobuf::EnumDescriptor& choices) {
  std::vector<std::pair<std::string, int>> named;
  if (&choices == Format_descriptor()) {
    for (const Format format : KnownFormats())
      named.emplace_back(FormatName(format), format);
    return named;
  }
  named.reserve(choices.value_count());
  for (int i = 0; i < choices.value_count(); ++i)
    named.emplace_back(AsFlagWord(choices.value(i)->name()),
                       choices.value(i)->number());
  return named;
}

absl::StatusOr<int> ParseChoice(const google::protobuf::EnumDescriptor& choices,
                                absl::string_view text) {
  std::vector<std::string> names;
  for (const auto& [name, number] : NamedChoices(choices)) {
    if (name == AsFlagWord(text)) return number;
    names.push_back(name);
  }
  return UsageError(Quoted(text), " is not one of ", absl::StrJoin(names, ", "),
                    DidYouMean(text, names));
}

// A control character is hard to type.
std::string Unspelt(absl::string_view text) {
  if (text == "\\t" || text == "tab") return "\t";
  std::string character;
  const bool is_code = text.size() == 4 && text[0] == '\\' &&
                       absl::CUnescape(text, &character) &&
                       character.size() == 1;
  return is_code ? character : std::string(text);
}

absl::StatusOr<double> ParseReal(absl::string_view text) {
  if (const std::optional<double> number = ParseNumber(text)) return *number;
  return UsageError(WhyNotValue(text));
}

}  // namespace

std::string ChoicesOf(const google::protobuf::EnumDescriptor& choices,
                      absl::string_view mark) {
  const auto named = NamedChoices(choices);
  std::string text = absl::StrCat(named[0].first, mark);
  for (size_t i = 1; i < named.size(); ++i)
    absl::StrAppend(&text, i + 1 < named.size() ? ", " : " or ",
                    named[i].first);
  return text;
}

absl::Status SetField(google::protobuf::Message& message,
                      const FieldDescriptor& field, absl::string_view text) {
  const google::protobuf::Reflection& fields = *message.GetReflection();
  const bool of_dialect = field.containing_type() == Dialect::descriptor();
  if (field.is_repeated() && of_dialect) {
    fields.AddString(&message, &field, std::string(text));
  } else if (field.is_repeated()) {
    for (const absl::string_view item : absl::StrSplit(text, ',')) {
      if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
        fields.AddString(&message, &field, std::string(Trim(item)));
        continue;
      }
      FTRL_ASSIGN_OR_RETURN(const double number, ParseReal(Trim(item)));
      fields.AddDouble(&message, &field, number);
    }
  } else if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
    fields.SetString(&message, &field,
                     of_dialect ? Unspelt(text) : std::string(text));
  } else if (field.cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE) {
    FTRL_ASSIGN_OR_RETURN(const double number, ParseReal(text));
    fields.SetDouble(&message, &field, number);
  } else if (field.cpp_type() == FieldDescriptor::CPPTYPE_ENUM) {
    FTRL_ASSIGN_OR_RETURN(const int choice,
                          ParseChoice(*field.enum_type(), text));
    fields.SetEnumValue(&message, &field, choice);
  } else if (field.cpp_type() == FieldDescriptor::CPPTYPE_UINT32) {
    FTRL_ASSIGN_OR_RETURN(
        const uint64_t count,
        ParseWhole(text, std::numeric_limits<uint32_t>::max()));
    fields.SetUInt32(&message, &field, static_cast<uint32_t>(count));
  } else {
    FTRL_ASSIGN_OR_RETURN(
        const uint64_t count,
        ParseWhole(text, std::numeric_limits<uint64_t>::max()));
    fields.SetUInt64(&message, &field, count);
  }
  return absl::OkStatus();
}

}  // namespace ftrl
