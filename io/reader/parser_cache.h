// Keeps a parser for the file that the latest block came from, and the fields
// of all of them.

#ifndef FTRL_IO_READER_PARSER_CACHE_H_
#define FTRL_IO_READER_PARSER_CACHE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "io/rows/parser.h"

namespace ftrl {

// One thread at a time.
class ParserCache {
 public:
  ParserCache(const Schema& schema, ParseOptions options)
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

#endif  // FTRL_IO_READER_PARSER_CACHE_H_
