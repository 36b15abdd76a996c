#include "io/json/key_tree.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "io/base/buffer.h"
#include "io/base/text.h"

namespace ftrl {

JsonKey& KeyTree::Find(const JsonKey& parent, absl::string_view key,
                       bool& is_new) {
  const auto address = reinterpret_cast<uintptr_t>(&parent);
  place_.assign(reinterpret_cast<const char*>(&address), sizeof(address));
  place_.append(key.data(), key.size());
  JsonKey*& found = by_place_[place_];
  is_new = found == nullptr;
  if (!is_new) return *found;
  found = &keys_.emplace_back();
  found->name =
      &parent == &root_ ? ColumnName(key) : NestedName(parent.name, key);
  if (key.size() < kBufferSlack &&
      key.find_first_of("\"\\") == absl::string_view::npos)
    found->spelling = absl::StrCat(key, "\"");
  const size_t size = std::min(found->spelling.size(), sizeof(found->head));
  std::memcpy(found->head.data(), found->spelling.data(), size);
  std::memset(found->head_mask.data(), 0xFF, size);
  return *found;
}

}  // namespace ftrl
