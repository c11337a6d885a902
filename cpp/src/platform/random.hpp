#pragma once

#include "platform/numbers.hpp"

namespace fitline {

// SplitMix64 (Steele, Lea and Flood), which gives the same numbers on every platform.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  // For a count below 2³².
  Index below(Index count) {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27U)) * 0x94D049BB133111EBU;
    return static_cast<Index>(((z ^ (z >> 31U)) >> 32U) * static_cast<std::uint64_t>(count) >> 32U);
  }

 private:
  std::uint64_t state_;
};

}  // namespace fitline
