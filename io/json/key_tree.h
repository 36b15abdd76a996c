// The keys that rows of JSON have had, and in what order, so that the next
// row's are found by one comparison each.

#ifndef FTRL_IO_JSON_KEY_TREE_H_
#define FTRL_IO_JSON_KEY_TREE_H_

#include <array>
#include <cstdint>
#include <cstring>
#include <deque>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "io/base/bytes.h"
#include "io/base/hash_tables.h"
#include "io/base/limits.h"

namespace ftrl {

struct JsonKey {
  // `raw` is the text after a key's opening quote, in a Buffer.
  bool IsAt(const char* raw) const {
    if (spelling.size() - 1 >= sizeof(head))
      return !spelling.empty() &&
             std::memcmp(raw, spelling.data(), spelling.size()) == 0;
    return (((LoadBytes<uint64_t>(raw) ^ head[0]) & head_mask[0]) |
            ((LoadBytes<uint64_t>(raw + 8) ^ head[1]) & head_mask[1])) == 0;
  }

  std::string name;      // Of its column, as in `ctx.os`.
  std::string spelling;  // With its closing quote; empty if it needs escapes.
  // A short `spelling` as words, and which of their bits it fills.
  std::array<uint64_t, 2> head = {};
  std::array<uint64_t, 2> head_mask = {};
  JsonKey* first_inside = nullptr;  // When it last held an object.
  JsonKey* next = nullptr;          // When it was last met.
  uint64_t last_object = 0;         // That it was met in.
  std::optional<uint32_t> cell;     // Once it has held a value.
  bool takes_objects = true;
  // Within so many lists, a value is just a category, and no other use is made
  // of it.
  int plain_from_lists = kMaxDepth;
};

// One thread at a time.
class KeyTree {
 public:
  JsonKey& root() { return root_; }
  size_t size() const { return keys_.size(); }

  // `key` is unescaped. The reference stays valid.
  JsonKey& Find(const JsonKey& parent, absl::string_view key, bool& is_new);

 private:
  JsonKey root_;
  std::deque<JsonKey> keys_;
  HashMap<std::string, JsonKey*>
      by_place_;  // The parent's address, and the key.
  std::string place_;
};

}  // namespace ftrl

#endif  // FTRL_IO_JSON_KEY_TREE_H_
