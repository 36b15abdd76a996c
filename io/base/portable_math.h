// Math functions that give bit-identical results on every machine, which the C
// library does not guarantee, and a sum that does not depend on the order of
// its terms.

#ifndef FTRL_IO_BASE_PORTABLE_MATH_H_
#define FTRL_IO_BASE_PORTABLE_MATH_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <type_traits>

namespace ftrl {

// Returns the square root of x >= 1. At compile time it uses Newton's method,
// which is accurate to about one unit in the last place.
constexpr double SquareRoot(double x) {
  if (!std::is_constant_evaluated()) return std::sqrt(x);
  double root = x;
  for (double next = (x + 1) / 2; next < root; next = (root + x / root) / 2)
    root = next;
  return root;
}

// The next two functions require x >= 0. They halve x until a short Taylor
// series is accurate to double precision.

// Returns ln(1 + x).
constexpr double LogOnePlus(double x) {
  double scale = 1;
  for (; x > 0x1p-10; scale *= 2) x /= 1 + SquareRoot(1 + x);
  return scale * x * (1 - x * (0.5 - x * (1.0 / 3 - x * (0.25 - x * 0.2))));
}

// Returns 1 - e^-x.
inline double OneMinusExp(double x) {
  if (!(x < 40)) return 1;
  int halvings = 0;
  for (; x > 0x1p-8; ++halvings) x /= 2;
  double result =
      x * (1 - x * (0.5 - x * (1.0 / 6 - x * (1.0 / 24 - x * (1.0 / 120)))));
  for (; halvings > 0; --halvings) result *= 2 - result;
  return result;
}

// Returns the sum of term(i) for i in [begin, end). There may be at most 2^22
// terms, and none may be negative. They are scaled by the largest and added as
// integers, so their order does not affect the result.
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
