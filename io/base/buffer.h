// A growable flat array for hot loops. Unlike std::vector, it leaves new
// elements uninitialized, and kBufferSlack bytes past its end may always be
// read, so SIMD code needs no scalar loop for the tail.

#ifndef FTRL_IO_BASE_BUFFER_H_
#define FTRL_IO_BASE_BUFFER_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "absl/strings/string_view.h"

namespace ftrl {

inline constexpr size_t kBufferSlack = 1024;

template <typename T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() { Reallocate(0); }

  T* data() { return data_.get(); }
  const T* data() const { return data_.get(); }
  T* begin() { return data(); }
  const T* begin() const { return data(); }
  T* end() { return data() + size_; }
  const T* end() const { return data() + size_; }
  T& operator[](size_t i) { return data_[i]; }
  const T& operator[](size_t i) const { return data_[i]; }
  const T& back() const { return data_[size_ - 1]; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  // Reserves space for `count` more elements and returns end(). Elements
  // written there become part of the buffer with a later Keep or Resize, but
  // another Room may discard them. Growing invalidates pointers into the
  // buffer.
  T* Room(size_t count) {
    if (size_ + count > capacity_) [[unlikely]] {
      Reallocate(std::max(size_ + count, 2 * capacity_));
    }
    return end();
  }

  // Adds to the size `count` elements that were written after a call to Room.
  void Keep(size_t count) { size_ += count; }

  void Resize(size_t size) {
    if (size > size_) Room(size - size_);
    size_ = size;
  }

  // Grows to `size`, setting the new elements to `value`. It never shrinks.
  void Fill(size_t size, T value) {
    if (size <= size_) return;
    std::fill_n(Room(size - size_), size - size_, value);
    size_ = size;
  }

  void Clear() { size_ = 0; }

  void Add(T value) {
    *Room(1) = value;
    ++size_;
  }

  void Append(std::span<const T> values) {
    std::copy(values.begin(), values.end(), Room(values.size()));
    size_ += values.size();
  }

  // Removes all but the elements whose indices are in `kept`, which must
  // increase.
  void KeepOnly(std::span<const size_t> kept) {
    for (size_ = 0; const size_t i : kept) data_[size_++] = data_[i];
  }

  void DropFront(size_t count) {
    if (count == 0) return;
    std::memmove(data(), data() + count, (size_ - count) * sizeof(T));
    size_ -= count;
  }

 private:
  static constexpr size_t kSlackElements = kBufferSlack / sizeof(T) + 1;

  [[gnu::noinline]] void Reallocate(size_t capacity) {
    auto grown = std::make_unique_for_overwrite<T[]>(capacity + kSlackElements);
    std::copy_n(data(), size_, grown.get());
    data_ = std::move(grown);
    capacity_ = capacity;
  }

  std::unique_ptr<T[]> data_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

// Returns the first item at or after `item` that starts a cache line. In a
// Buffer, the slack makes up for the items that this skips.
template <typename T>
T* CacheAligned(T* item) {
  return item + -reinterpret_cast<uintptr_t>(item) % 64 / sizeof(T);
}

inline absl::string_view View(const Buffer<char>& bytes) {
  return {bytes.data(), bytes.size()};
}

}  // namespace ftrl

#endif  // FTRL_IO_BASE_BUFFER_H_
