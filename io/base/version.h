// The version of the program, the libraries and the packages.

#ifndef FTRL_IO_BASE_VERSION_H_
#define FTRL_IO_BASE_VERSION_H_

namespace ftrl {

inline constexpr const char* kVersion = "0.2.0";

}  // namespace ftrl

#endif  // FTRL_IO_BASE_VERSION_H_
