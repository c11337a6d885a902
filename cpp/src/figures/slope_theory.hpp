// How a fitted slope is distributed, by the theory that suits its method.
//
// Where x has errors, the residuals' variance depends on the slope. At z standard errors from the
// estimate it is (1 + lean·z)² + (blur·z)² times as large, and z over the root of that has
// Student's distribution (Fieller; Creasy). That gives the reciprocals of the t limits for x on y,
// and Jolicoeur's limits for the angle for orthogonal and Deming fits, as in lmodel2.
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
  explicit SlopeTheory(const Estimates<V>& fit) : slope_(fit.slope()) {
    if (stores_errors(fit.form())) {
      take_stored(fit);
      return;
    }
    method_ = fit.model().method;
    const V root_dof = sqrt(fit.spare());
    switch (method_) {
      case Method::x_on_y:
        error_ = abs(slope_ / fit.correlation_t());
        lean_ = V(1) / fit.correlation_t();
        break;
      case Method::orthogonal:
      case Method::weighted_deming:
      case Method::deming: {
        const V error_ratio(sqrt(fit.model().variance_ratio));
        const V scaled_x = fit.spread_x() * error_ratio;
        const V size = max(scaled_x, fit.spread_y());
        const V x = scaled_x / size;
        const V y = fit.spread_y() / size;
        const V eigenvalue_gap = hypotenuse((x - y) * (x + y), V(2) * x * fit.explained() / size);
        const V secant = hypotenuse(V(1), slope_ / error_ratio);
        blur_ = x * (fit.unexplained() / size) / eigenvalue_gap / root_dof;  // the angle's error
        lean_ = blur_ * slope_ / error_ratio;
        error_ = blur_ * secant * secant * error_ratio;
        break;
      }
      case Method::reduced_major_axis:
        sign_t_ = abs(fit.correlation_t());
        [[fallthrough]];
      case Method::y_on_x:
        error_ = fit.unexplained() / fit.spread_x() / root_dof;
    }
  }

  [[nodiscard]] V error() const { return error_; }
  [[nodiscard]] bool symmetric() const { return method_ == Method::y_on_x && !york_; }

  // Limits that take in the vertical bound the slope on neither side.
  [[nodiscard]] Margins<V> margins(V quantile) const {
    if (symmetric()) return {quantile * error_, quantile * error_};
    if (method_ == Method::reduced_major_axis) return pitman_margins(quantile);
    const V reach = quantile * widening_;
    const V sine = reach * blur_;
    const V cosine = sqrt(V(1) - sine * sine);  // NaN where no direction is excluded
    const V turn = reach * lean_;
    const auto vertical =
        abs(turn) >= cosine || (Mask<V>(york_) && (sine >= V(1) || reach == V(kInfinity)));
    return {select(vertical, V(kInfinity), reach * error_ / (cosine + turn)),
            select(vertical, V(kInfinity), reach * error_ / (cosine - turn))};
  }

  // The quantile at which the limits first take in the hypothesis, with the sign of a t statistic.
  [[nodiscard]] V statistic(V hypothesis) const {
    const V t = (slope_ - hypothesis) / error_;
    if (symmetric()) return t;
    const V size = method_ == Method::reduced_major_axis ? pitman_statistic(hypothesis)
                                                         : fieller_statistic(-t);
    return select(abs(t) < V(kInfinity), copysign(size, t), t);
  }

 private:
  // York's variance is 1 / S, where S is the adjusted points' weighted sum of squares. If their
  // errors make up Q of that, the true one is S / (S - Q)² (Fuller, 1987).
  void take_stored(const Estimates<V>& fit) {
    using Columns = RegressionColumns;
    const V scale = fit.error_scale();
    error_ = fit[Columns::kSlopeError] * scale;
    york_ = fit.form().kind == Kind::york;
    if (!york_) return;
    lean_ = fit[Columns::kLean] * scale;
    blur_ = fit[Columns::kBlur] * scale;
    const V noise = fit[Columns::kNoise] * scale;
    widening_ = select(noise >= V(1), V(kInfinity), V(1) / (V(1) - noise * noise));
  }

  [[nodiscard]] V fieller_statistic(V z) const {
    const V level = mul_add(lean_, z, V(1));
    const V vertical = V(1) / hypotenuse(lean_, blur_);
    const V direct = abs(z) / hypotenuse(level, blur_ * z);
    return select(level < V(0), vertical, min(vertical, direct)) / widening_;
  }

  // Pitman's exact limits for a ratio of correlated spreads. The slope takes its sign from the
  // correlation, so where that is in doubt they span both signs.
  [[nodiscard]] Margins<V> pitman_margins(V quantile) const {
    const V margin = quantile * error_;
    const V relative = select(margin == V(0), V(0), margin / abs(slope_));
    const V skew = relative / (V(1) + hypotenuse(V(1), relative));
    const V outward = margin * (V(1) + skew);
    const V inward =
        select(sign_t_ < quantile, V(2) * abs(slope_) + outward, margin * (V(1) - skew));
    return {select(slope_ > V(0), inward, outward), select(slope_ > V(0), outward, inward)};
  }

  [[nodiscard]] V pitman_statistic(V hypothesis) const {
    const V own = abs(slope_);
    const V other = abs(hypothesis);
    const V outward = (other - own) / error_ * ((own + other) / (V(2) * other));
    const auto same_sign = copysign(V(1), slope_) * hypothesis > V(0);
    return max(outward, select(same_sign, min(-outward, sign_t_), sign_t_));
  }

  Method method_ = Method::y_on_x;
  bool york_ = false;
  V slope_;
  V error_ = kNaN;
  V lean_ = 0;
  V blur_ = 0;
  V widening_ = 1;
  V sign_t_ = kNaN;
};

}  // namespace fitline::FITLINE_ISA
