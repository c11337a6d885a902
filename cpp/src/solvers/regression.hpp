// The five regressions of y against x that follow from the moments.
//
// With the covariance factored as RᵀR, R = [sx p; 0 r], the y-on-x slope is p / sx. Every other
// method is Deming's for some ratio of errors, and its slope is (p + excess) / sx, where the
// excess has the sign of p. Written so, no step cancels.
#pragma once

#include "solvers/solver.hpp"

namespace fitline::FITLINE_ISA {

template <class V>
struct Lean {
  V excess;
  Mask<V> vertical;
  Mask<V> ambiguous;
};

template <class V>
FITLINE_INLINE Lean<V> lean(const RegressionOptions& options, V sx, V explained, V unexplained) {
  const Mask<V> never(false);
  if (options.method == Method::y_on_x) return {V(0), never, never};

  // k is sx, in the units of y that make the errors of x and y equal.
  const bool has_ratio = options.method == Method::orthogonal || options.method == Method::deming;
  Vec<V, 3> scaled = {explained, unexplained,
                      has_ratio ? min(sx * V(options.error_ratio), V(0x1p1023)) : V(0)};
  const V unit = normalise(scaled);
  const auto [p, r, k] = scaled;
  const auto noisy = r > V(0);
  const auto uncorrelated = noisy && abs(p) <= V(4 * kEpsilon) * r;
  const V y2 = mul_add(p, p, r * r);
  if (options.method == Method::reduced_major_axis) {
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
  RegressionOptions options;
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
    record[kSpreadX] = r[0] * V(1 / options.ticks);
    record[kExplained] = r[1];
    record[kUnexplained] = select(problem.points > V(2), r[2], V(0));
    record[kRootWeight] = brief ? V(0) : sqrt(m.weight) * sqrt(m.weight_unit);
    record[kCentroidX] = problem.centroid[0];
    record[kCentroidY] = problem.centroid[1];

    const Lean<V> tilt = lean(options, record[kSpreadX], r[1], record[kUnexplained]);
    const auto same_units = m.unit[0] == m.unit[1];
    const V ols = all(same_units) ? m.shear[0] : select(same_units, m.shear[0], r[1] / r[0]);
    record[kSlope] = ols * V(options.ticks);
    if (options.method != Method::y_on_x) record[kSlope] += tilt.excess / record[kSpreadX];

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

using RegressionSolver = FormulaSolver<2, RegressionFormula>;
extern template class FormulaSolver<2, RegressionFormula>;

// Fits one set, and stores its jackknife errors too.
void jackknife(const Job& job, const RegressionOptions& options, Index fit, const Rows& rows);

}  // namespace fitline::FITLINE_ISA
