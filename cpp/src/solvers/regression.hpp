// The five regressions of y against x that follow from the moments.
//
// With the covariance factored as RᵀR, R = [sx p; 0 r], the y-on-x slope is p / sx. Every other
// method is Deming's for some ratio of errors, and its slope is (p + excess) / sx, where the
// excess has the sign of p. Written so, no step cancels.
#pragma once

#include "solvers/problem.hpp"

namespace fitline::FITLINE_ISA {

// A Model, in the terms that the formula uses.
struct Assumptions {
  Method method;
  double error_ratio;  // the standard deviation of y's errors over that of x's
  double ticks;        // stored units of x in one reported unit

  explicit Assumptions(const Model& model)
      : method(model.method), error_ratio(sqrt(model.variance_ratio)), ticks(model.scale.ticks()) {}
};

template <class V>
struct Lean {
  V excess;
  Mask<V> vertical;
  Mask<V> ambiguous;
};

template <class V>
FITLINE_INLINE Lean<V> lean(const Assumptions& assumed, V sx, V explained, V unexplained) {
  const Mask<V> never(false);
  if (assumed.method == Method::y_on_x) return {V(0), never, never};

  // k is sx, in the units of y that make the errors of x and y equal.
  const bool has_ratio =
      assumed.method != Method::x_on_y && assumed.method != Method::reduced_major_axis;
  Vec<V, 3> scaled = {explained, unexplained,
                      has_ratio ? min(sx * V(assumed.error_ratio), V(0x1p1023)) : V(0)};
  const V unit = normalise(scaled);
  const auto [p, r, k] = scaled;
  const auto noisy = r > V(0);
  const auto uncorrelated = noisy && abs(p) <= V(4 * kEpsilon) * r;
  const V y2 = mul_add(p, p, r * r);
  if (assumed.method == Method::reduced_major_axis) {
    const V excess = copysign(r * r / (abs(p) + sqrt(y2)), p + V(0));
    return {select(noisy, excess * unit, V(0)), never, uncorrelated};
  }

  // The excess e solves p e² + b e - p r² = 0. `gap` is also that between the eigenvalues.
  const V b = mul_add(p, p, (k - r) * (k + r));
  const V gap = sqrt(mul_add(b, b, V(4) * (p * r) * (p * r)));
  const V excess = select(b > V(0), V(2) * p * r * r / (b + gap), (gap - b) / (V(2) * p));
  const auto ambiguous = noisy && gap <= V(kAmbiguousGap / 2) * mul_add(k, k, y2);
  return {select(noisy && !ambiguous, excess * unit, V(0)), uncorrelated && b < V(0) && !ambiguous,
          ambiguous};
}

struct RegressionFormula : RegressionColumns {
  Assumptions assumed;
  bool brief = false;  // the record will be cut at kBrief

  template <class V>
  FITLINE_INLINE Vec<V, kSlopeError> operator()(const Problem<V, 2>& problem) const {
    const Moments<V, 2>& m = problem.moments;
    const auto r = m.factor();
    Vec<V, kSlopeError> record;
    record[kAnchorX] = m.centroid(0);
    record[kAnchorXLow] = m.centre_low[0] * m.unit[0];
    record[kAnchorY] = m.centroid(1);
    record[kAnchorYLow] = m.centre_low[1] * m.unit[1];
    record[kSpreadX] = r[0] * V(1 / assumed.ticks);
    record[kExplained] = r[1];
    record[kUnexplained] = select(problem.points > V(2), r[2], V(0));
    record[kRootWeight] = brief ? V(0) : sqrt(m.weight) * sqrt(m.weight_unit);
    record[kCentroidX] = problem.centroid[0];
    record[kCentroidY] = problem.centroid[1];

    const Lean<V> tilt = lean(assumed, record[kSpreadX], r[1], record[kUnexplained]);
    const auto same_units = m.unit[0] == m.unit[1];
    V ols = m.shear[0];
    if (!all(same_units)) [[unlikely]] {
      if (brief) throw TooBrief("x and y are of very different scales");
      ols = select(same_units, ols, r[1] / r[0]);
    }
    record[kSlope] = ols * V(assumed.ticks);
    if (assumed.method != Method::y_on_x) record[kSlope] += tilt.excess / record[kSpreadX];

    const auto constant_x = !(r[0] > V(0));
    const auto failed = constant_x || tilt.vertical;
    UNROLLED_FOR (const int column : {kSlope, kSpreadX, kExplained, kUnexplained}) {
      record[column] = select(failed, V(kNaN), record[column]);
    }
    const V reason = select(r[2] > V(0), code<V>(Status::vertical), code<V>(Status::coincident));
    record[kTally] = select(failed, reason, select(tilt.ambiguous, code<V>(Status::disc), V(0)));
    return record;
  }
};

using RegressionRecord = Vec<double, RegressionColumns::kFull>;

// The columns from kSlopeError on are NaN.
RegressionRecord solve_regression(const Assumptions& assumed, const Moments<double, 2>& moments,
                                  const Conditions<double, 2>& conditions);

// The same, with errors from the fits that leave one point out.
RegressionRecord solve_with_jackknife(const Assumptions& assumed, const Set<2>& set);

// The same, with errors for residuals that follow each other.
RegressionRecord solve_with_ar1(const Assumptions& assumed, const Set<2>& set);

// With the jackknife's errors.
RegressionRecord solve_weighted_deming(const Assumptions& assumed, const Set<2>& set);

// From the moments of the replicates' changes in (slope, height), with x and y in these units.
inline void store_jackknife_errors(const Moments<double, 2>& changes, double count, double unit_x,
                                   double unit_y, RegressionRecord& record) {
  const auto r = changes.factor();
  const double inflation = sqrt(count - 1) * unit_y;
  const double spoiler = changes.flaws > 0 ? kNaN : 0;  // a replicate had no slope
  record[RegressionColumns::kSlopeError] = r[0] * inflation / unit_x + spoiler;
  record[RegressionColumns::kHeightError] = r[2] * inflation + spoiler;
  record[RegressionColumns::kWaist] = r[0] > 0 ? -r[1] / r[0] * unit_x : 0;
}

}  // namespace fitline::FITLINE_ISA
