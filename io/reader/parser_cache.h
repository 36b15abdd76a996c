// Parses blocks of any format and file.

#ifndef FTRL_IO_BLOCK_PARSER_H_
#define FTRL_IO_BLOCK_PARSER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "io/parser.h"

namespace ftrl {

// One thread at a time.
class BlockParser {
 public:
  BlockParser(const Schema& schema, ParseOptions options)
      : options_(options), fields_(GlobList(schema.ignored_fields())) {}

  // A parser that has started on `block`. It is valid until the next call.
  absl::StatusOr<Parser*> Start(const Block& block);

  // What FeatureRows::fields refers to.
  const FieldTable& fields() const { return fields_; }

 private:
  ParseOptions options_;
  FieldTable fields_;
  std::shared_ptr<const FileLayout> layout_;
  std::unique_ptr<Parser> parser_;
};

}  // namespace ftrl

#endif  // FTRL_IO_BLOCK_PARSER_H_
