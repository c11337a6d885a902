// The weight, centre and scatter of 2D or 3D points: all that a least-squares line needs.
#pragma once

#include "fitline/line.hpp"
#include "fitline/regression.hpp"

namespace fitline {

// A value of a few kilobytes at most. Sums of them are as accurate as one call on all the points.
class Moments {
 public:
  Moments() = default;
  explicit Moments(const Points& points, const Execution& execution = {});

  Moments& operator+=(const Moments& other);
  friend Moments operator+(Moments a, const Moments& b) {
    a += b;
    return a;
  }

  // 0 until the first points arrive. Until then, only `count` and `save` can be asked.
  [[nodiscard]] int dims() const { return dims_; }
  [[nodiscard]] Index count() const;
  [[nodiscard]] bool weighted() const { return weighted_; }
  // With a time scale, x is in the unit `per`.
  [[nodiscard]] Vector centroid(const TimeScale& scale = {}) const;
  // tr(C) I - C, where C is the covariance.
  [[nodiscard]] Matrix q() const;

  // Moments keep no rows, so these refuse `toward_last` and the jackknife.
  [[nodiscard]] Line fit(const LineOptions& options = {}) const;
  [[nodiscard]] Regression regress(const RegressionOptions& options = {}) const;

  // Numbers to store, which every later release can restore. Damaged ones are refused.
  using Parts = std::vector<std::vector<double>>;
  [[nodiscard]] const Parts& save() const { return parts_; }
  static Moments restore(int dims, Parts parts, bool weighted);

 private:
  [[nodiscard]] std::vector<double> total() const;

  int dims_ = 0;
  bool weighted_ = false;
  // Each has more than twice the points of the next. Merging only parts of like size keeps the
  // rounding at log n, however small the chunks.
  Parts parts_;
};

}  // namespace fitline
