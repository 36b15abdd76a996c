// Wrappers that make Abseil's flat hash tables safe against std::bad_alloc. If
// an allocation fails while an Abseil table grows or constructs an element, the
// table is left corrupt and its destructor crashes. These wrappers allocate
// first, and then only move elements.

#ifndef FTRL_IO_BASE_HASH_TABLES_H_
#define FTRL_IO_BASE_HASH_TABLES_H_

#include <cstddef>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"

namespace ftrl {
namespace internal {

template <typename Table>
class SafeTable : protected Table {
 public:
  using Table::begin, Table::end, Table::size, Table::empty;
  using Table::find, Table::contains, Table::clear;

  SafeTable() = default;
  SafeTable(SafeTable&&) noexcept = default;
  SafeTable& operator=(SafeTable&&) noexcept = default;

  void reserve(size_t count) {
    // Abseil grows a table that is 7/8 full, so we grow it earlier, at 3/4.
    if (count <= Table::capacity() / 4 * 3) return;
    Table grown(count + count / 3 + 4);
    grown.merge(static_cast<Table&>(*this));
    Table::swap(grown);
  }
};

}  // namespace internal

template <typename Key, typename Value>
class HashMap : public internal::SafeTable<absl::flat_hash_map<Key, Value>> {
  using Table = absl::flat_hash_map<Key, Value>;

 public:
  using Table::at, Table::erase, Table::prefetch;

  HashMap() = default;
  HashMap(const HashMap& other) : HashMap() {
    for (const auto& [key, value] : other) try_emplace(key, value);
  }
  HashMap(HashMap&&) noexcept = default;
  HashMap& operator=(HashMap&&) noexcept = default;

  // NOLINTNEXTLINE(performance-unnecessary-value-param): both are moved.
  auto try_emplace(Key key, Value value = {}) {
    this->reserve(this->size() + 1);
    return Table::try_emplace(std::move(key), std::move(value));
  }
  template <typename Like = Key>
  Value& operator[](const Like& key) {
    return try_emplace(Key(key)).first->second;
  }
};

template <typename Key>
class HashSet : public internal::SafeTable<absl::flat_hash_set<Key>> {
 public:
  HashSet() = default;
  template <typename Iterator>
  HashSet(Iterator first, Iterator last) {
    for (; first != last; ++first) insert(*first);
  }

  auto insert(Key key) {
    this->reserve(this->size() + 1);
    return absl::flat_hash_set<Key>::insert(std::move(key));
  }
};

}  // namespace ftrl

#endif  // FTRL_IO_BASE_HASH_TABLES_H_
