// A tally of binary exponents: quantiles of values of any size, to a factor of 2, in one pass.
#pragma once

#include <numeric>
#include <vector>

#include "platform/numbers.hpp"

namespace fitline {

class Magnitudes {
 public:
  void add(double magnitude) { ++counts_[bin(magnitude)]; }

  [[nodiscard]] Index count_between(double low, double high) const {
    return std::reduce(counts_.begin() + bin(low), counts_.begin() + bin(high) + 1);
  }

  // The power of two at or below the median. 0 for a median of 0, or for no values.
  [[nodiscard]] double median() const {
    Index left = (std::reduce(counts_.begin(), counts_.end()) + 1) / 2;
    std::uint64_t exponent = 0;
    while ((left -= counts_[exponent]) > 0) ++exponent;
    return std::bit_cast<double>(exponent << 52U);
  }

 private:
  static Index bin(double magnitude) {
    return static_cast<Index>(std::bit_cast<std::uint64_t>(magnitude) >> 52U & 2047U);
  }

  std::vector<Index> counts_ = std::vector<Index>(2048);
};

}  // namespace fitline
