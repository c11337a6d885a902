// The C interface's opaque values, as C++ sees them. This is for bindings.
#pragma once

#include <mutex>
#include <new>

#include "fitline/fitline.h"
#include "fitline/moments.hpp"

struct fitline_moments {  // NOLINT(readability-identifier-naming): a C name
  mutable std::mutex mutex;
  fitline::Moments sum;

  [[nodiscard]] fitline::Moments copy() const {
    const std::scoped_lock lock(mutex);
    return sum;
  }

  void add(const fitline::Moments& more) {
    const std::scoped_lock lock(mutex);
    sum += more;
  }
};

namespace fitline {

static_assert(sizeof(Result) <= sizeof(fitline_result) && std::is_trivially_copyable_v<Result>);

inline const Result& from_c(const fitline_result& result) {
  return *std::launder(reinterpret_cast<const Result*>(&result));
}

}  // namespace fitline
