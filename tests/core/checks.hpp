// The C++ library without Python: for ThreadSanitizer, other processors and other systems.
#pragma once

#include <cmath>
#include <cstring>
#include <fitline/fitline.hpp>

namespace checks {

inline constexpr double kEpsilon = 0x1p-52;

void lines();
void regressions();
void ranks();
void geometry();
void refusals();
void c_interface();
void quotas();

void expect(bool holds, const char* what);

inline void expect_near(double value, double exact, double tolerance, const char* what) {
  expect(std::abs(value - exact) <= tolerance, what);
}

// Returns run(Execution), which must have the same bits with one worker as with several.
template <class Run>
auto on_any_workers(const char* what, const Run& run) {
  const auto alone = run(fitline::Execution{1});
  auto shared = run(fitline::Execution{4});
  const std::size_t bytes = alone.size() * alone.form().columns() * sizeof(double);
  expect(std::memcmp(alone.data(), shared.data(), bytes) == 0, what);
  return shared;
}

}  // namespace checks
