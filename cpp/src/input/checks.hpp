// Refusals of arguments that are wrong in themselves.
#pragma once

#include <stdexcept>

#include "platform/numbers.hpp"

namespace fitline {

inline void require(bool condition, const char* message) {
  if (!condition) [[unlikely]]
    throw std::invalid_argument(message);
}

constexpr bool is_positive(double value) { return value > 0 && value < kInfinity; }

}  // namespace fitline
