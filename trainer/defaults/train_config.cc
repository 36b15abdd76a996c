#include "trainer/defaults/train_config.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "google/protobuf/reflection.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/rows/timestamp.h"

namespace ftrl {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// Formats the value of a field that is neither repeated nor boolean.
std::string ValueText(const Message& message, const FieldDescriptor& field) {
  const google::protobuf::Reflection& fields = *message.GetReflection();
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_DOUBLE: {
      std::array<char, 32> digits;
      return {digits.data(), std::to_chars(digits.begin(), digits.end(),
                                           fields.GetDouble(message, &field))
                                 .ptr};
    }
    case FieldDescriptor::CPPTYPE_UINT32:
      return absl::StrCat(fields.GetUInt32(message, &field));
    case FieldDescriptor::CPPTYPE_UINT64:
      return absl::StrCat(fields.GetUInt64(message, &field));
    case FieldDescriptor::CPPTYPE_ENUM:
      return field.enum_type() == Format_descriptor()
                 ? FormatName(static_cast<Format>(
                       fields.GetEnumValue(message, &field)))
                 : AsFlagWord(fields.GetEnum(message, &field)->name());
    default:
      const std::string text = fields.GetString(message, &field);
      return text.size() == 1 && !absl::ascii_isprint(text[0])
                 ? absl::StrFormat("\\x%02x", static_cast<uint8_t>(text[0]))
                 : text;
  }
}

void AddArguments(const Message& message, std::vector<std::string>& arguments) {
  const google::protobuf::Reflection& fields = *message.GetReflection();
  std::vector<const FieldDescriptor*> given;
  fields.ListFields(message, &given);
  for (const FieldDescriptor* field : given) {
    const std::string name = AsFlagWord(field->name());
    if (field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE) continue;
    if (field->cpp_type() == FieldDescriptor::CPPTYPE_BOOL) {
      const bool on = fields.GetBool(message, field);
      if (on != field->default_value_bool())
        arguments.push_back((on ? "--" : "--no-") + name);
      continue;
    }
    if (!field->is_repeated()) {
      arguments.push_back(
          absl::StrCat("--", name, "=", ValueText(message, *field)));
      continue;
    }
    const auto all = fields.GetRepeatedFieldRef<std::string>(message, field);
    std::vector<std::string> items(all.begin(), all.end());
    // The parser splits lists at commas, except for those of a Dialect.
    if (message.GetDescriptor() != Dialect::descriptor()) {
      // Only a role that was inferred can have such a name, and it will be
      // again.
      std::erase_if(items, [](const std::string& item) {
        return absl::StrContains(item, ',');
      });
      if (!items.empty())
        arguments.push_back(
            absl::StrCat("--", name, "=", absl::StrJoin(items, ",")));
      continue;
    }
    for (const std::string& item : items)
      arguments.push_back(absl::StrCat("--", name, "=", item));
  }
}

std::string InConfigQuotes(absl::string_view value) {
  for (const absl::string_view quote : {"\"", "'", "`"}) {
    if (!absl::StrContains(value, quote))
      return absl::StrCat(quote, value, quote);
  }
  return absl::StrCat("\"", absl::StrReplaceAll(value, {{"\"", "\\\""}}), "\"");
}

}  // namespace

std::vector<std::string> ArgumentsOf(const TrainConfig& config,
                                     const TuneRequest& request) {
  const RunOptions& run = request.run();
  LearningSettings settings = config.settings;
  std::vector<std::string> arguments;
  if (request.has_init()) {
    arguments.push_back("--init=" + request.init());
  } else {
    if (settings.passes() == 1) settings.clear_passes();
    if (settings.delay() == 0) settings.clear_delay();
    if (settings.seed() == 0) settings.clear_seed();
    if (settings.half_life() == 0) settings.clear_half_life();
  }
  if (settings.half_life_seconds() > 0 && settings.half_life() == 0) {
    arguments.push_back("--half-life=" +
                        DurationText(settings.half_life_seconds()));
    settings.clear_half_life();
  }
  settings.clear_half_life_seconds();
  if (request.allow_overlap()) arguments.emplace_back("--allow-overlap");
  if (!request.recenter()) arguments.emplace_back("--no-recenter");
  AddArguments(config.input.dialect(), arguments);
  AddArguments(config.input, arguments);
  AddArguments(settings, arguments);
  if (run.max_bad_rows() > 0)
    arguments.push_back(absl::StrCat("--max-bad-rows=", run.max_bad_rows()));
  return arguments;
}

std::vector<std::string> NewArguments(const TrainConfig& from,
                                      const TrainConfig& to) {
  TrainConfig added = to;
  const auto drop_old = [](const auto& old, auto* items) {
    EraseItemsIf(*items, [&](const std::string& item) {
      return std::ranges::count(old, item) > 0;
    });
  };
  drop_old(from.input.ignore(), added.input.mutable_ignore());
  drop_old(from.input.bucket(), added.input.mutable_bucket());
  drop_old(from.input.numeric(), added.input.mutable_numeric());
  drop_old(from.input.multi(), added.input.mutable_multi());
  drop_old(from.input.history(), added.input.mutable_history());
  added.input.clear_lenient();
  const std::vector<std::string> before = ArgumentsOf(from);
  std::vector<std::string> arguments = ArgumentsOf(added);
  drop_old(before, &arguments);
  return arguments;
}

std::string ConfigText(const std::vector<std::string>& arguments) {
  std::string text = "# The flags that ftrl tune chose.\n[train]\n";
  for (const absl::string_view argument : arguments) {
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(argument.substr(2), absl::MaxSplits('=', 1));
    absl::StrAppend(&text, parts.first, " = ",
                    absl::StrContains(argument, '=')
                        ? InConfigQuotes(parts.second)
                        : "true",
                    "\n");
  }
  return text;
}

bool HasRates(const LearningSettings& settings) {
  return settings.has_alpha() && settings.has_beta() && settings.has_l1() &&
         settings.has_l2();
}

bool MayChooseOrder(const TrainConfig& config) {
  const InputOptions& input = config.input;
  return input.order() == InputOptions::AUTO && input.history().empty() &&
         !input.has_history_step() && config.settings.half_life() == 0 &&
         config.settings.half_life_seconds() == 0;
}

bool CanBeNamed(const std::string& field) {
  return !field.empty() && IsUtf8Text(field) &&
         std::ranges::none_of(field, [](char c) {
           return c == ',' || c == '*' || absl::ascii_iscntrl(c);
         });
}

}  // namespace ftrl
