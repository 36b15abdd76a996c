#include "trainer/profile/text_profiler.h"

#include <string>
#include <vector>

namespace ftrl {

void TextProfiler::OnSchema(const Schema& schema) {
  parsers_ = std::make_unique<ParserCache>(
      schema, ParseOptions{.fields = true, .names = true});
}

void TextProfiler::OnBlock(const Block& block) {
  const auto wants_more = [&] { return profiler_.counts().rows() < rows_; };
  if (block.place.pass > 0 || !wants_more()) return;
  // The stream itself reports any error.
  const absl::StatusOr<Parser*> parser = parsers_->Start(block);
  // Parsing one row at a time is slow, and --since may exclude most of a file,
  // so give up on a block after this many consecutive excluded rows.
  constexpr int kMaxSkipped = 64;
  for (int skipped = 0; parser.ok() && !(*parser)->done() && wants_more() &&
                        skipped < kMaxSkipped;) {
    batch_.rows.Clear();
    batch_.features.rows.Clear();
    (*parser)->Parse(1, batch_.rows, batch_.features.rows);
    skipped = batch_.rows.rows_outside_window > 0 ? skipped + 1 : 0;
    if (batch_.rows.rows.empty() || !batch_.rows.bad_rows.empty()) continue;
    const FieldTable& fields = parsers_->fields();
    std::vector<std::string>& names = batch_.features.field_names;
    while (names.size() < fields.size())
      names.push_back(fields[names.size()].name);
    profiler_.Add(batch_, {0, 1});
  }
}

}  // namespace ftrl
