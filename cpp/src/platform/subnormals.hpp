// Another library may have set the processor to flush subnormal numbers to zero, as any does that
// was built with -ffast-math. While one of these lives, its thread, and those that it starts, do
// not.
#pragma once

#include <cfenv>
#include <limits>

namespace fitline {

class KeepSubnormals {
 public:
  KeepSubnormals() {
    const volatile double least = std::numeric_limits<double>::denorm_min();
    flushing_ = least + least == 0;
    if (!flushing_) [[likely]]
      return;
    std::fegetenv(&before_);
    std::fesetenv(FE_DFL_ENV);
  }
  KeepSubnormals(const KeepSubnormals&) = delete;
  KeepSubnormals& operator=(const KeepSubnormals&) = delete;
  ~KeepSubnormals() {
    if (flushing_) std::fesetenv(&before_);
  }

 private:
  bool flushing_;
  std::fenv_t before_;
};

}  // namespace fitline
