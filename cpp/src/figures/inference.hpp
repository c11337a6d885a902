// Standard errors, limits and tests of a regression.
//
// All follow from two independent errors: in the slope, and in the line's height at its waist.
#pragma once

#include <numbers>

#include "figures/slope_theory.hpp"

namespace fitline::FITLINE_ISA {

// The margins of a line at one level.
template <class V>
struct Band {
  Margins<V> slope;
  V height;
  V waist;  // as x less the anchor's

  // At `lever` from the waist, given the margin `level` there. It joins that with the slope's
  // margins, each side on its own (Zou and Donner). For equal margins this is the usual hyperbola.
  template <class W>
  [[nodiscard]] FITLINE_INLINE Margins<W> at(W lever, W level) const {
    const auto reach = [&](W margin) FITLINE_INLINE_LAMBDA {
      return hypotenuse(select(lever == W(0), W(0), lever * margin), level);
    };
    const W one = reach(W(slope.below));
    if (all(slope.below == slope.above)) return {one, one};
    const W other = reach(W(slope.above));
    return {select(lever > W(0), one, other), select(lever > W(0), other, one)};
  }
};

// The chance of a normal deviate beyond ±z.
inline double normal_tails(double z) { return std::erfc(abs(z) / std::numbers::sqrt2); }

inline Pack normal_tails(Pack z) {
  return from_lanes([lanes = to_lanes(z)](int lane) { return normal_tails(lanes[lane]); });
}

template <class V>
FITLINE_INLINE V interval_dof(const Record<V>& fit) {
  if (fit.form().model.errors == Errors::ar1) return fit[RegressionColumns::kEffectiveDof];
  return fit.form().model.errors == Errors::absolute ? V(kInfinity) : fit.spare();
}

// The jackknife estimates a whole covariance, which costs one more (Hotelling).
template <class V>
FITLINE_INLINE V joint_dof(const Record<V>& fit) {
  const V dof = interval_dof(fit);
  return fit.form().model.errors == Errors::jackknife ? select(dof > V(1), dof - V(1), V(kNaN))
                                                      : dof;
}

template <class V>
class Inference {
 public:
  FITLINE_NOINLINE explicit Inference(const Record<V>& record)
      : fit_(record),
        slope_(fit_),
        height_error_(stored() ? fit_[Columns::kHeightError] * fit_.error_scale()
                               : (record.form().through ? V(0) : fit_.vertical_spread()) /
                                     sqrt(fit_.spare())),
        waist_(stored() ? record[Columns::kWaist] : V(0)) {}

  [[nodiscard]] V slope_stderr() const { return slope_.error(); }
  [[nodiscard]] V intercept_stderr() const {
    return hypotenuse(height_error_, lever_to_zero() * slope_.error());
  }

  [[nodiscard]] Vec<V, 4> covariance() const {
    const V error = slope_.error();
    const V swing = lever_to_zero() * error;
    return {error * error, swing * error, swing * error,
            swing * swing + height_error_ * height_error_};
  }

  [[nodiscard]] Band<V> band(V quantile) const {
    return {slope_.margins(quantile), quantile * height_error_, waist_};
  }

  // Low and high, of the slope and then of the intercept.
  [[nodiscard]] Vec<V, 4> limits(V quantile) const {
    const Band<V> margins = band(quantile);
    const Margins<V> at_zero = margins.at(lever_to_zero(), margins.height);
    const V intercept = fit_.intercept();
    return {fit_.slope() - margins.slope.below, fit_.slope() + margins.slope.above,
            intercept - at_zero.below, intercept + at_zero.above};
  }

  [[nodiscard]] V slope_t(V hypothesis) const { return slope_.statistic(hypothesis); }

  // The quantile at which the intercept's interval just reaches the hypothesis.
  [[nodiscard]] V intercept_t(V hypothesis) const {
    const V t = (fit_.intercept() - hypothesis) / intercept_stderr();
    if (slope_.symmetric()) return t;
    V low(0x1p-32);
    V high(0x1p32);
    for (int step = 0; step < 58; ++step) {  // bisects the logarithm of the ratio to that t
      const V middle = sqrt(low * high);
      const Vec<V, 4> ends = limits(abs(t) * middle);
      const auto falls_short = hypothesis < ends[2] || hypothesis > ends[3];
      low = select(falls_short, middle, low);
      high = select(falls_short, high, middle);
    }
    return t * low;
  }

  [[nodiscard]] V joint_f(V slope, V intercept) const {
    const V gap = fit_.intercept_for(slope) - intercept + (fit_.slope() - slope) * waist_;
    const Vec<V, 2> t = {slope_t(slope), gap / height_error_};
    const V f = dot(t, t) * V(0.5);
    return fit_.model().errors == Errors::jackknife ? f * (fit_.spare() - V(1)) / fit_.spare() : f;
  }

  [[nodiscard]] V height_error() const { return height_error_; }
  [[nodiscard]] V waist() const { return waist_; }

 private:
  using Columns = RegressionColumns;

  [[nodiscard]] bool stored() const { return stores_errors(fit_.form()); }

  [[nodiscard]] V lever_to_zero() const { return -(fit_.anchor_x() + waist_); }

  Estimates<V> fit_;
  SlopeTheory<V> slope_;
  V height_error_;
  V waist_;
};

// For the hypothesis of no linear relation.
template <class V>
FITLINE_INLINE V relation_t(const Record<V>& fit) {
  return stores_errors(fit.form()) ? Inference<V>(fit).slope_t(V(0))
                                   : Estimates<V>(fit).correlation_t();
}

}  // namespace fitline::FITLINE_ISA
