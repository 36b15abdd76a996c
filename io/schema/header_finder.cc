#include "io/schema/header_finder.h"

#include <algorithm>
#include <set>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "io/base/globs.h"
#include "io/base/hash_tables.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/schema/dialects.h"
#include "io/schema/role_flags.h"
#include "io/schema/roles.h"

namespace ftrl {
namespace {

// The most lines that a title may have.
constexpr size_t kMaxTitleLines = 64;

struct HeaderCandidate {
  size_t width = 0;
  bool is_comment = false;
  // Whether more than half of its cells have text. A spreadsheet pads a title
  // with empty ones.
  bool is_filled = false;
  bool names_columns = false;
  std::string last_name = {};
};

class HeaderJudge {
 public:
  explicit HeaderJudge(const InputState& input) : input_(input) {
    const InputOptions& options = input.request.options;
    if (options.has_label() || options.has_clicks()) {
      labels_ = {
          ColumnName(options.has_label() ? options.label() : options.clicks())};
    } else if (const Column* const label = input.Find(Column::LABEL)) {
      labels_ = {label->name()};
    } else {
      labels_ = {kLabelNames.begin(), kLabelNames.end()};
    }
    if (!input.schema) return;
    const GlobList ignored = ColumnGlobs(options.ignore());
    for (const std::string& name : CellFeatures(**input.schema)) {
      if (!ignored.Matches(name)) features_.insert(name);
    }
  }

  HeaderCandidate Judge(absl::string_view line) const {
    if (Trim(line).empty()) return {};
    const Names cells = CellsOfLine(line, input_.dialect,
                                    absl::StrContains(line, '\t') ? '\t' : ',');
    // A line that starts with an unclosed quote has no cells.
    if (cells.empty()) return {};
    size_t filled = 0;
    size_t features = 0;
    bool has_label = false;
    for (const std::string& cell : cells) {
      const std::string name = ColumnName(cell);
      filled += !name.empty();
      features += features_.contains(name);
      has_label |= std::ranges::count(labels_, name) > 0;
    }
    return {cells.size(), Trim(line)[0] == '#', 2 * filled > cells.size(),
            has_label || 2 * features > features_.size(),
            ColumnName(cells.back())};
  }

 private:
  const InputState& input_;
  Names labels_;
  HashSet<std::string> features_;
};

}  // namespace

bool SeeksHeader(const InputState& input, const std::string& path,
                 absl::string_view line) {
  if (!input.dialect.header() ||
      input.request.options.dialect().has_skip_lines())
    return false;
  const Format seen = FormatOfLine(line);
  Format format = input.NamedFormat(path);
  if (format == kNoFormat) format = input.ExpectedFormat(seen);
  return format == kNoFormat || (IsTable(format) && !HasFixedColumns(format) &&
                                 !NamesColumns(format) && !NamesColumns(seen));
}

std::optional<size_t> LinesAboveHeader(const InputState& input,
                                       absl::string_view lines) {
  const HeaderJudge judge(input);
  const std::vector<absl::string_view> split =
      absl::StrSplit(lines, absl::MaxSplits('\n', kMaxTitleLines));
  const auto is_header = [](const HeaderCandidate& line) {
    return line.names_columns && line.is_filled && !line.is_comment;
  };
  // A model's own --skip-lines also covers a title that looks like a header.
  const uint64_t stored = input.dialect.skip_lines();
  if (stored > 0 && stored < std::min(split.size(), kMaxTitleLines) &&
      is_header(judge.Judge(split[stored])))
    return stored;

  const HeaderCandidate first = judge.Judge(split[0]);
  std::set<size_t> widths;
  for (size_t k = 0; k < std::min(split.size(), kMaxTitleLines); ++k) {
    const HeaderCandidate line = k == 0 ? first : judge.Judge(split[k]);
    // A header such as `#id,y,a` looks like a comment, until a row follows it.
    // A comment that lists the columns is followed by the same names instead.
    if (first.is_comment && first.names_columns && !line.is_comment &&
        line.width == first.width && line.last_name != first.last_name)
      return 0;
    if (is_header(line)) return widths.contains(line.width) ? 0 : k;
    if (!line.is_filled || line.is_comment) continue;
    widths.insert(line.width);
  }
  if (split.size() > kMaxTitleLines) return 0;
  return std::nullopt;
}

}  // namespace ftrl
