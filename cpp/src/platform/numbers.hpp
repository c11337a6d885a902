// Constants, and numbers with twice a double's digits.
#pragma once

#include <algorithm>
#include <limits>

#include "fitline/column.hpp"
#include "platform/compiler.hpp"

namespace fitline {

inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

// Where entry (j, k) of a lower triangle is stored, with and without the diagonal.
constexpr int lower(int j, int k) { return j * (j + 1) / 2 + k; }
constexpr int below(int j, int k) { return j * (j - 1) / 2 + k; }

// The number high + low. Two doubles hold any 64-bit integer exactly.
struct Split {
  double high = 0;
  double low = 0;
};

// high + low += by, with no rounding for integers.
template <class V>
FITLINE_INLINE void shift(V& high, V& low, V by) {
  const V sum = high + by;
  const V taken = sum - high;
  const V rest = ((high - (sum - taken)) + (by - taken)) + low;
  high = sum + rest;
  low = rest - (high - sum);
}

}  // namespace fitline
