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
#include "io/schema/file_binding.h"

namespace ftrl {
namespace {

// The maximum number of features in a request, counting crosses, and counting
// the context once for each row.
constexpr uint64_t kMaxRequestFeatures = uint64_t{1} << 26;
// The maximum size of the text of one row or of the context. Scoring a row
// takes up to 50 times that much memory.
constexpr size_t kMaxRequestRowBytes = size_t{1} << 20;

absl::StatusOr<absl::string_view> ReadRowText(JsonNode& node, size_t part,
                                              const RequestLines& lines) {
  const absl::string_view token = JsonReader::Token(node);
  if (lines.is_table()) {
    if (!absl::StartsWith(token, "{"))
      return DataError(PartName(part), " must be an object");
    return JsonReader::ObjectText(node, "the body");
  }
  if (!absl::StartsWith(token, "\""))
    return DataError(PartName(part),
                     " must be a string with a line of the model's format, ",
                     lines.format_name());
  return JsonReader::String(node, "the body");
}

}  // namespace

RequestLines::RequestLines(const Schema& schema, uint64_t max_rows)
    : is_table_(IsTable(schema.dialect().format())),
      format_name_(FormatName(schema.dialect().format())),
      max_rows_(max_rows) {}

absl::Status RequestLines::CheckRows(uint64_t rows) const {
  if (rows <= max_rows_) return absl::OkStatus();
  return absl::ResourceExhaustedError("the request exceeds the limit of " +
                                      Counted(max_rows_, "row") +
                                      " (--max-rows)");
}

void RequestLines::Clear() {
  context_.Clear();
  lines_.Clear();
  rows_ = 0;
}

absl::Status RequestLines::Append(absl::string_view text, size_t part,
                                  Buffer<char>& out) const {
  if (text.size() > kMaxRequestRowBytes)
    return absl::ResourceExhaustedError(
        absl::StrCat(PartName(part), " exceeds the limit of ",
                     ByteSize(kMaxRequestRowBytes)));
  if (!is_table_) {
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
  // In the formats that are not tables, a label alone is a row with no
  // features.
  out.Append(!context_.empty() ? View(context_)
                               : absl::string_view(is_table_ ? "{}\n" : "0\n"));
  out.Append(lines_);
}

absl::Status ReadPredictBody(absl::string_view body, JsonReader& json,
                             RequestLines& lines) {
  lines.Clear();
  bool has_rows = false;
  const auto add_row = [&](JsonNode& node) -> absl::Status {
    FTRL_ASSIGN_OR_RETURN(const absl::string_view line,
                          ReadRowText(node, lines.rows() + 1, lines));
    return lines.AddRow(line);
  };
  FTRL_RETURN_IF_ERROR(json.ReadBody(
      body, [&](absl::string_view key, JsonNode& node) -> absl::Status {
        if (key == "rows") {
          has_rows = true;
          return JsonReader::ForEachItem(node, "'rows'", add_row);
        }
        if (key != "context")
          return DataError("the body has the key ", Quoted(key),
                           ", but takes only 'rows' and 'context'");
        if (JsonReader::Token(node) == "null") return absl::OkStatus();
        FTRL_ASSIGN_OR_RETURN(const absl::string_view line,
                              ReadRowText(node, 0, lines));
        return lines.SetContext(line);
      }));
  return has_rows ? absl::OkStatus()
                  : DataError("the body needs 'rows', a list");
}

RequestScorer::RequestScorer(const Scorer& scorer,
                             const CountedColumns& columns, Effort effort)
    : effort_(effort),
      has_crosses_(!scorer.schema().crosses().empty()),
      fields_(GlobList(scorer.schema().ignored_fields())),
      candidates_(scorer, fields_),
      key_checker_(scorer.schema(), scorer.header().counts(), fields_),
      cell_counter_(scorer, columns, fields_) {}

absl::StatusOr<std::unique_ptr<RequestScorer>> RequestScorer::Create(
    const Scorer& scorer, const Schema& schema, const CountedColumns& columns,
    Effort effort) {
  auto result = absl::WrapUnique(new RequestScorer(scorer, columns, effort));
  FileLayout& layout = result->layout_;
  FTRL_RETURN_IF_ERROR(LayOutNamedRows(schema, layout));
  const FormatInfo& format = InfoOf(schema.dialect().format());
  layout.names_columns = layout.has_columns = format.has_columns;
  for (Column& column : layout.columns) {
    if (!IsFeature(column.role()) && column.role() != Column::TIME &&
        column.role() != Column::BASE_MARGIN)
      column.set_role(Column::IGNORED);
  }
  const ParserMaker make =
      format.has_columns ? MakeJsonParser : format.make_parser;
  if (make == nullptr) return DataError("its format is unknown");
  result->parser_ = make(layout, {.fields = true}, result->fields_);
  return result;
}

absl::Status RequestScorer::CheckQuickCrossLimit(
    const FeatureRows& features) const {
  constexpr size_t kMaxQuickRowFeatures = 128;
  if (effort_ != Effort::kQuick || !has_crosses_) return absl::OkStatus();
  for (size_t r = 0; r < features.rows(); ++r) {
    if (features.offsets[r + 1] - features.offsets[r] > kMaxQuickRowFeatures)
      return absl::ResourceExhaustedError("a row may have many crosses");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::span<const float>> RequestScorer::ScoreParts(
    size_t rows, ReadParts read) {
  constexpr uint64_t kMaxQuickFeatures = uint64_t{1} << 18;
  context_.Clear();
  margins_.clear();
  FTRL_RETURN_IF_ERROR(read(0, context_));
  FTRL_RETURN_IF_ERROR(CheckQuickCrossLimit(context_));
  FTRL_RETURN_IF_ERROR(candidates_.Start(context_, effort_ == Effort::kQuick
                                                       ? kMaxQuickFeatures
                                                       : kMaxRequestFeatures));
  cell_counter_.Start(context_);
  while (margins_.size() < rows) {
    batch_.rows.Clear();
    features_.Clear();
    FTRL_RETURN_IF_ERROR(read(margins_.size() + 1, features_));
    FTRL_RETURN_IF_ERROR(CheckQuickCrossLimit(features_));
    if (const absl::Status fits = key_checker_.Check(features_, &context_);
        !fits.ok()) {
      const size_t part = key_checker_.failed_part();
      return WithContext(PartName(part == 0 ? 0 : margins_.size() + part),
                         fits);
    }
    FTRL_RETURN_IF_ERROR(
        candidates_.Add(features_, batch_.rows.data(), margins_));
    cell_counter_.Add(features_);
  }
  probabilities_.resize(margins_.size());
  std::ranges::transform(margins_, probabilities_.begin(), Probability);
  return probabilities_;
}

absl::Status RequestScorer::ParseLines(size_t first, size_t count,
                                       FeatureRows& features) {
  parser_->Parse(count, batch_, features);
  if (!batch_.bad_rows.empty()) {
    const auto& [r, fault] = *batch_.bad_rows.begin();
    return DataError(PartName(batch_.rows[r].line),
                     fault.column.empty() ? "" : ", ", fault.column, ": ",
                     fault.cause);
  }
  for (size_t part = first; part < parser_->lines(); ++part) {
    if (part - first == batch_.rows.size() ||
        batch_.rows[part - first].line != part)
      return DataError(PartName(part), " is blank");
    // The JSON parser already copies the context's base margin to each row.
    if (layout_.has_columns) continue;
    float& base_margin = batch_.rows[part - first].base_margin;
    if (part == 0) {
      context_base_margin_ = base_margin;
    } else if (base_margin == 0) {
      base_margin = context_base_margin_;
    } else if (context_base_margin_ != 0) {
      return DataError(PartName(part),
                       " and the context both have a base margin. Give it in "
                       "only one of them");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::span<const float>> RequestScorer::Score(
    const RequestLines& lines) {
  constexpr size_t kMaxBatchRows = 64;
  constexpr size_t kBatchBytes = size_t{64} << 10;
  lines.CopyTo(block_.bytes);
  batch_.Clear();
  FTRL_RETURN_IF_ERROR(parser_->Start(block_));
  const size_t batch_rows = std::clamp<size_t>(
      kBatchBytes * lines.rows() / block_.bytes.size(), 1, kMaxBatchRows);
  return ScoreParts(lines.rows(), [&](size_t first, FeatureRows& features) {
    return ParseLines(first, first == 0 ? 1 : batch_rows, features);
  });
}

absl::StatusOr<std::span<const float>> RequestScorer::Score(
    const std::deque<Tensor>& inputs, size_t rows) {
  constexpr size_t kBatchFeatures = 2048;
  if (!tensors_) tensors_.emplace(layout_, fields_);
  batch_.Clear();
  FTRL_RETURN_IF_ERROR(tensors_->Start(inputs, batch_));
  return ScoreParts(rows, [&](size_t part, FeatureRows& features) {
    // Part 0 is the context, which is read alone.
    for (const size_t last = part == 0 ? 0 : rows; part <= last; ++part) {
      FTRL_RETURN_IF_ERROR(tensors_->Add(part, batch_, features));
      if (features.hashes.size() >= kBatchFeatures) break;
    }
    return absl::OkStatus();
  });
}

std::vector<std::pair<absl::string_view, uint64_t>>
RequestScorer::IgnoredCells() const {
  std::vector<std::pair<absl::string_view, uint64_t>> counts;
  counts.reserve(batch_.ignored_cells.size());
  for (const auto& [cell, count] : batch_.ignored_cells)
    counts.emplace_back(cell < layout_.columns.size()
                            ? layout_.columns[cell].name()
                            : absl::string_view(),
                        count);
  return counts;
}

}  // namespace ftrl
