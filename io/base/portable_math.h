// Arithmetic that gives the same bits on every machine, which the C library
// does not promise, and in any order.

#ifndef FTRL_IO_BASE_PORTABLE_MATH_H_
#define FTRL_IO_BASE_PORTABLE_MATH_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <type_traits>

namespace ftrl {

// For x from 1 up. At compile time it is Newton's method, good to the last
// place or so.
constexpr double SquareRoot(double x) {
  if (!std::is_constant_evaluated()) return std::sqrt(x);
  double root = x;
  for (double next = (x + 1) / 2; next < root; next = (root + x / root) / 2)
    root = next;
  return root;
}

// These two halve their argument, which is not negative, until a short series
// is exact to double precision.

// ln(1 + x).
constexpr double LogOnePlus(double x) {
  double scale = 1;
  for (; x > 0x1p-10; scale *= 2) x /= 1 + SquareRoot(1 + x);
  return scale * x * (1 - x * (0.5 - x * (1.0 / 3 - x * (0.25 - x * 0.2))));
}

// 1 - e^-x.
inline double OneMinusExp(double x) {
  if (!(x < 40)) return 1;
  int halvings = 0;
  for (; x > 0x1p-8; ++halvings) x /= 2;
  double result =
      x * (1 - x * (0.5 - x * (1.0 / 6 - x * (1.0 / 24 - x * (1.0 / 120)))));
  for (; halvings > 0; --halvings) result *= 2 - result;
  return result;
}

// The sum of term(i) from `begin` up to `end`: at most 2^22 terms, none
// negative. They are added as integers, on a scale set by the largest.
template <typename Term>
double OrderFreeSum(size_t begin, size_t end, const Term& term) {
  double largest = 0;
  for (size_t i = begin; i < end; ++i) largest = std::max(largest, term(i));
  if (largest == 0 || std::isinf(largest)) return largest;
  const double scale = std::ldexp(1, 39 - std::ilogb(largest));
  int64_t sum = 0;
  for (size_t i = begin; i < end; ++i) sum += std::llrint(scale * term(i));
  return static_cast<double>(sum) / scale;
}

}  // namespace ftrl

#endif  // FTRL_IO_BASE_PORTABLE_MATH_H_
