#include "io/block_parser.h"

#include "io/libsvm_parser.h"
#include "io/packed_parser.h"
#include "io/status_macros.h"
#include "io/table_parser.h"
#include "io/vw_parser.h"

namespace ftrl {

absl::StatusOr<Parser*> BlockParser::Start(const Block& block) {
  if (block.layout != layout_) {
    parser_.reset();
    layout_ = block.layout;
    const auto make = layout_->make_parser != nullptr ? layout_->make_parser
                      : layout_->packed               ? MakePackedParser
                      : IsTable(layout_->format)      ? MakeTableParser
                      : layout_->format == FORMAT_VW  ? MakeVwParser
                                                      : MakeLibsvmParser;
    ParseOptions options = options_;
    options.ids |= !layout_->keys.empty();
    if (layout_->HasKey(KeySource::Kind::kField))
      options.fields = options.names = true;
    parser_ = make(*layout_, options, fields_);
  }
  FTRL_RETURN_IF_ERROR(parser_->Start(block));
  return parser_.get();
}

}  // namespace ftrl
