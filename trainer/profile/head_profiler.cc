#include "trainer/profile/head_profiler.h"

namespace ftrl {

void HeadProfiler::OnSchema(const Schema& schema) {
  parsers_ = std::make_unique<ParserCache>(
      schema, ParseOptions{.fields = true, .names = true});
}

void HeadProfiler::OnBlock(const Block& block) {
  is_done_ = is_done_ || block.place.pass > 0 || !WantsMore();
  if (is_done_) return;
  // The stream itself reports any error.
  const absl::StatusOr<Parser*> parser = parsers_->Start(block);
  // Rows are slow to read one at a time, and --since may leave out most of a
  // file.
  constexpr int kMaxLeftOut = 64;
  for (int left_out = 0; parser.ok() && !(*parser)->done() && !is_done_ &&
                         left_out < kMaxLeftOut;) {
    batch_.rows.Clear();
    batch_.features.rows.Clear();
    (*parser)->Parse(1, batch_.rows, batch_.features.rows);
    left_out = batch_.rows.rows_out_of_time > 0 ? left_out + 1 : 0;
    if (batch_.rows.rows.empty() || !batch_.rows.bad_rows.empty()) continue;
    std::vector<std::string>& names = batch_.features.field_names;
    while (names.size() < fields().size())
      names.push_back(fields()[names.size()].name);
    profiler_.Add(batch_, {0, 1});
    is_done_ = !WantsMore();
  }
}

}  // namespace ftrl
