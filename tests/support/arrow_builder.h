// Builds arrays, schemas and streams of the Arrow C data interface for tests.
// Each exported buffer is a heap block of exactly the size that the format
// requires, or null if that size is zero, so ASan reports any read past it.
//
//   ArrowData site = WithNulls(LeafArray("u", {"a", "b"}), {false, true});
//   ArrowData batch = StructArray({Named("site", site)});
//   InputPath input = ArrowInput({"rows", kNominalSize}, OpenerOf({batch}));

#ifndef FTRL_TESTS_SUPPORT_ARROW_BUILDER_H_
#define FTRL_TESTS_SUPPORT_ARROW_BUILDER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "io/base/bytes.h"
#include "io/files/input_path.h"
#include "io/memory/arrow_abi.h"

namespace ftrl {

// An array and its type, before they are exported. The members are those of
// ArrowSchema and ArrowArray.
struct ArrowData {
  std::string format;
  int64_t length = 0;
  std::vector<std::string> buffers = {};
  std::vector<std::shared_ptr<const ArrowData>> children = {};
  std::shared_ptr<const ArrowData> dictionary = nullptr;
  int64_t offset = 0;
  int64_t null_count = 0;  // -1 means that it has not been counted.
  std::string name = {};
  std::string metadata = {};
  bool nullable = true;
};

template <typename T>
std::string RawBytes(const T& value) {
  std::string bytes;
  AppendBytes(value, bytes);
  return bytes;
}

// Returns an array of any type that has no children. Each item is the bytes of
// one value, as from RawBytes. A boolean is the low bit of one byte.
ArrowData LeafArray(const std::string& format,
                    const std::vector<std::string>& items);

// `format` is that of the indices, which must be an integer type.
ArrowData DictionaryArray(const std::string& format,
                          const std::vector<int>& indices, ArrowData values);

// `format` is "+l", "+L" or "+w:N". The sizes must add up to the length of
// `items`.
ArrowData ListArray(const std::string& format, const std::vector<int>& sizes,
                    ArrowData items);

// Returns the entries of a map, which ListArray takes with the format "+m".
ArrowData MapEntries(ArrowData keys, ArrowData values);

// There must be at least one child, and all must have the same length. A record
// batch is a struct too.
ArrowData StructArray(const std::vector<ArrowData>& children);

ArrowData Named(std::string name, ArrowData array);
ArrowData WithExtension(const std::string& extension, ArrowData array);

// Replaces the validity bitmap. The values stay in place under the nulls.
ArrowData WithNulls(ArrowData array, const std::vector<bool>& is_null);

// Slices off the first `count` items, by raising the offset.
ArrowData DropFirst(ArrowData array, int64_t count);

// Returns an opener that streams `batches` afresh each time it is called. The
// first batch gives the schema, so there must be one, but it may be empty.
ArrowOpener OpenerOf(std::vector<ArrowData> batches);

}  // namespace ftrl

#endif  // FTRL_TESTS_SUPPORT_ARROW_BUILDER_H_
