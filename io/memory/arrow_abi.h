// The three structures of Apache Arrow's C data and C stream interfaces. Their
// layout and the two guards are fixed by that specification, so a program may
// include Arrow's own header too.

#ifndef FTRL_IO_MEMORY_ARROW_ABI_H_
#define FTRL_IO_MEMORY_ARROW_ABI_H_

#include <cstdint>

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

struct ArrowSchema {
  const char *format, *name, *metadata;
  int64_t flags, n_children;
  ArrowSchema **children, *dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  int64_t length, null_count, offset, n_buffers, n_children;
  const void** buffers;
  ArrowArray **children, *dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

#endif

namespace ftrl {

// Holds one of the three structures, and calls its `release` callback, if it
// has one, on destruction.
template <typename Structure>
struct Owned : Structure {
  Owned() : Structure() {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (this->release != nullptr) this->release(this);
  }
};

}  // namespace ftrl

#endif  // FTRL_IO_MEMORY_ARROW_ABI_H_
