#include "io/reader/parser_cache.h"

#include "io/base/status_macros.h"

namespace ftrl {

absl::StatusOr<Parser*> ParserCache::Start(const Block& block) {
  if (block.layout != layout_) {
    parser_.reset();
    layout_ = block.layout;
    ParseOptions options = options_;
    options.ids |= !layout_->keys.empty();
    options.times |= layout_->HasKey(KeySource::Kind::kTime);
    if (layout_->HasKey(KeySource::Kind::kField))
      options.fields = options.names = true;
    parser_ = layout_->make_parser(*layout_, options, fields_);
  }
  FTRL_RETURN_IF_ERROR(parser_->Start(block));
  return parser_.get();
}

}  // namespace ftrl
