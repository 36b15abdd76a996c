#include "server/request_scorer.h"

#include <algorithm>

#include "absl/memory/memory.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/json/json_parser.h"
#include "io/schema/named_layout.h"

namespace ftrl {

RequestLines::RequestLines(const Schema& schema, uint64_t most_rows)
    : of_objects_(IsTable(schema.dialect().format())),
      format_name_(FormatName(schema.dialect().format())),
      most_rows_(most_rows) {}

absl::Status RequestLines::CheckRows(uint64_t rows) const {
  if (rows <= most_rows_) return absl::OkStatus();
  return absl::ResourceExhaustedError("the request is past the limit of " +
                                      Counted(most_rows_, "row") +
                                      " (--max-rows)");
}

void RequestLines::Clear() {
  context_.Clear();
  lines_.Clear();
  rows_ = 0;
}

absl::Status RequestLines::Append(absl::string_view text, size_t part,
                                  Buffer<char>& out) const {
  if (!of_objects_) {
    absl::ConsumeSuffix(&text, "\n");
    if (absl::StrContains(text, '\n'))
      return DataError(PartName(part), " has more than one line");
  }
  std::replace_copy(text.begin(), text.end(), out.Room(text.size()), '\n', ' ');
  out.Keep(text.size());
  out.Add('\n');
  return absl::OkStatus();
}

absl::Status RequestLines::SetContext(absl::string_view text) {
  context_.Clear();
  return Trim(text).empty() ? absl::OkStatus() : Append(text, 0, context_);
}

absl::Status RequestLines::AddRow(absl::string_view text) {
  FTRL_RETURN_IF_ERROR(CheckRows(++rows_));
  return Append(text, rows_, lines_);
}

void RequestLines::CopyTo(Buffer<char>& out) const {
  out.Clear();
  // A label alone is a row with no features, in each of the other formats.
  out.Append(!context_.empty()
                 ? View(context_)
                 : absl::string_view(of_objects_ ? "{}\n" : "0\n"));
  out.Append(lines_);
}

RequestScorer::RequestScorer(const Scorer& scorer)
    : fields_(GlobList(scorer.schema().ignored_fields())),
      candidates_(scorer, fields_) {}

absl::StatusOr<std::unique_ptr<RequestScorer>> RequestScorer::Create(
    const Scorer& scorer) {
  auto own = absl::WrapUnique(new RequestScorer(scorer));
  FileLayout& layout = own->layout_;
  FTRL_RETURN_IF_ERROR(LayOutNamedRows(scorer.schema(), layout));
  const FormatInfo& format = InfoOf(scorer.schema().dialect().format());
  layout.names_columns = layout.has_columns = format.has_columns;
  for (Column& column : layout.columns) {
    if (!IsFeature(column.role()) && column.role() != Column::TIME &&
        column.role() != Column::BASE_MARGIN)
      column.set_role(Column::IGNORED);
  }
  const ParserMaker make =
      format.has_columns ? MakeContextJsonParser : format.make_parser;
  if (make == nullptr) return DataError("its format is unknown");
  own->parser_ = make(layout, {.fields = true}, own->fields_);
  return own;
}

absl::StatusOr<std::span<const float>> RequestScorer::Score(
    const RequestLines& lines) {
  lines.CopyTo(block_.bytes);
  batch_.Clear();
  features_.Clear();
  FTRL_RETURN_IF_ERROR(parser_->Start(block_));
  while (!parser_->done() && batch_.bad_rows.empty())
    parser_->Parse(64, batch_, features_);
  if (!batch_.bad_rows.empty()) {
    const auto& [r, fault] = *batch_.bad_rows.begin();
    return DataError(PartName(batch_.rows[r].line),
                     fault.column.empty() ? "" : ", ", fault.column, ": ",
                     fault.cause);
  }
  for (size_t part = 0; part <= lines.rows(); ++part) {
    if (part == batch_.rows.size() || batch_.rows[part].line != part)
      return DataError(PartName(part), " is blank");
    // An object's has been read with the context's already.
    if (part == 0 || lines.of_objects() || batch_.rows[0].base_margin == 0)
      continue;
    if (batch_.rows[part].base_margin != 0)
      return DataError(PartName(part),
                       " has a base margin, and so has the context");
    batch_.rows[part].base_margin = batch_.rows[0].base_margin;
  }
  FTRL_RETURN_IF_ERROR(candidates_.Score(features_, batch_.rows.data(),
                                         margins_, kMaxRequestFeatures));
  probabilities_.resize(margins_.size());
  std::ranges::transform(margins_, probabilities_.begin(), Probability);
  return probabilities_;
}

}  // namespace ftrl
