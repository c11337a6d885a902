// How a fitted slope is distributed, by the theory that suits its method.
#pragma once

#include "figures/estimates.hpp"

namespace fitline::FITLINE_ISA {

// How far confidence limits lie from an estimate.
template <class V>
struct Margins {
  V below;
  V above;
};

template <class V>
class SlopeTheory {
 public:
  // A slope that is distributed about its estimate, with a known standard error.
  SlopeTheory(V slope, V error) : method_(Method::y_on_x), slope_(slope), error_(error) {}

  explicit SlopeTheory(const Estimates<V>& fit) : method_(fit.model().method), slope_(fit.slope()) {
    const V root_dof = sqrt(fit.spare());
    switch (method_) {
      case Method::x_on_y:
        error_ = abs(slope_ / fit.correlation_t());
        break;
      case Method::orthogonal:
      case Method::deming: {
        error_ratio_ = sqrt(fit.model().variance_ratio);
        const V scaled_x = fit.spread_x() * V(error_ratio_);
        const V size = max(scaled_x, fit.spread_y());
        const V x = scaled_x / size;
        const V y = fit.spread_y() / size;
        const V gap =
            hypotenuse((x - y) * (x + y), V(2) * x * fit.explained() / size);  // of the eigenvalues
        angle_error_ = x * (fit.unexplained() / size) / gap / root_dof;
        error_ = angle_error_ * secant(slope_) * secant(slope_) * V(error_ratio_);
        break;
      }
      case Method::reduced_major_axis:
        correlation_t_ = fit.correlation_t();
        [[fallthrough]];
      case Method::y_on_x:
        error_ = fit.unexplained() / fit.spread_x() / root_dof;
    }
  }

  [[nodiscard]] V error() const { return error_; }
  [[nodiscard]] bool symmetric() const { return method_ == Method::y_on_x; }

  [[nodiscard]] Margins<V> margins(V quantile) const {
    const V margin = quantile * error_;
    switch (method_) {
      case Method::y_on_x:
        break;
      case Method::x_on_y:  // it is 1 / slope that has Student's distribution
        return turned(margin, margin / slope_);
      case Method::orthogonal:
      case Method::deming: {  // the angle has symmetric limits (Jolicoeur, as in lmodel2)
        const V sine = quantile * angle_error_;  // above 1, no direction is excluded: NaN
        const V cosine = sqrt(V(1) - sine * sine);
        return turned(margin / cosine, sine / cosine * slope_ / V(error_ratio_));
      }
      case Method::reduced_major_axis: {  // Pitman's exact limits for a ratio of correlated spreads
        const V relative = select(margin == V(0), V(0), margin / slope_);
        const V skew = relative / (V(1) + hypotenuse(V(1), relative));
        return {margin * (V(1) - skew), margin * (V(1) + skew)};
      }
    }
    return {margin, margin};
  }

  // The t statistic whose test agrees with `margins`.
  [[nodiscard]] V statistic(V hypothesis) const {
    const V t = (slope_ - hypothesis) / error_;
    switch (method_) {
      case Method::y_on_x:
        break;
      case Method::x_on_y:
        return t * abs(slope_ / hypothesis);
      case Method::orthogonal:
      case Method::deming:
        return t * secant(slope_) / secant(hypothesis);
      case Method::reduced_major_axis: {
        // The slope takes its sign from the correlation, so that is what a test of the sign tests.
        const auto other_sign =
            (hypothesis <= V(0) && slope_ >= V(0)) || (hypothesis >= V(0) && slope_ <= V(0));
        return select(other_sign, correlation_t_, t * (slope_ + hypothesis) / (V(2) * hypothesis));
      }
    }
    return t;
  }

 private:
  // Of the line's angle, in units that make the errors of x and y equal.
  [[nodiscard]] V secant(V slope) const { return hypotenuse(V(1), slope / V(error_ratio_)); }

  // Limits that take in the vertical (|turn| >= 1) bound the slope on neither side.
  static Margins<V> turned(V margin, V turn) {
    const auto vertical = abs(turn) >= V(1);
    return {select(vertical, V(kInfinity), margin / (V(1) + turn)),
            select(vertical, V(kInfinity), margin / (V(1) - turn))};
  }

  Method method_;
  V slope_;
  V error_ = kNaN;
  V angle_error_ = kNaN;
  V correlation_t_ = kNaN;
  double error_ratio_ = 1;
};

}  // namespace fitline::FITLINE_ISA
