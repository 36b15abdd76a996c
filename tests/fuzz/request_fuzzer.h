// The fuzz target `request`: the server's decoders.

#ifndef FTRL_TESTS_FUZZ_REQUEST_FUZZER_H_
#define FTRL_TESTS_FUZZ_REQUEST_FUZZER_H_

#include <cstdint>

#include "absl/strings/string_view.h"

namespace ftrl {

// `choices` picks a golden model and a route. Binary tensors follow `####`.
void FuzzRequest(absl::string_view bytes, uint8_t choices);

// `bytes` are those of one connection, and `choices` says how reads split them.
void FuzzHttp(absl::string_view bytes, uint8_t choices);

}  // namespace ftrl

#endif  // FTRL_TESTS_FUZZ_REQUEST_FUZZER_H_
