// The errors of York's line (York and others, 2004), from the points' adjusted x, and its record.
#pragma once

#include "solvers/regression.hpp"

namespace fitline::FITLINE_ISA {

// kLanes points, in a chart where lines are v = t u + constant. The flat chart has (u, v) =
// (x, y), and the steep chart (y, x).
struct YorkPack {
  // Added to each variance, where the smallest error that is not zero is about 1 or more. It keeps
  // the weight of an exact point finite, and rounds away everywhere else.
  static constexpr double kLeastVariance = 0x1p-56;

  Pack u, v, error_u, error_v, rho;
  Pack used;  // 1 or 0

  // Of the residual v - t u. As a sum of squares, it keeps its digits as |rho| nears 1.
  template <class V>
  [[nodiscard]] FITLINE_INLINE Pack variance(V t) const {
    const Pack tilted = error_u * t;
    const Pack shared = mul_sub(rho, tilted, error_v);
    const Pack own =
        mul_add(tilted * tilted, (1.0 - rho) * (1.0 + rho), Pack(kLeastVariance * (1.0 + t * t)));
    return mul_add(shared, shared, own);
  }

  // Half its derivative in t.
  template <class V>
  [[nodiscard]] FITLINE_INLINE Pack variance_slope(V t) const {
    return mul_add(error_u, mul_sub(rho, error_v, error_u * t), Pack(kLeastVariance * t));
  }
};

template <std::size_t K>
FITLINE_INLINE void add_to(std::array<Pack, K>& sums, const std::array<Pack, K>& terms) {
  UNROLLED_FOR (std::size_t i = 0; i < K; ++i) sums[i] += terms[i];
}

template <class V>
struct YorkErrors {
  V chi2;
  V slope_error;
  V height_error;
  V waist;
  V lean;
  V blur;
  V noise;
};

// sum(zeros, add) gives the sums that add(sums, YorkPack) builds, with the points taken from their
// weighted centroid or, for a line that is not `free`, from the point that it passes through.
template <class V, class Sum>
FITLINE_INLINE YorkErrors<V> york_errors(V slope, bool free, const Sum& sum) {
  const auto adjusted_x = [&](const YorkPack& p, Pack weight) {
    return mul_add(weight * mul_sub(Pack(slope), p.u, p.v), p.variance_slope(slope), p.u);
  };
  const auto [w, wx, chi2] = sum(filled<3>(V(0)), [&](auto& sums, const YorkPack& p) {
    const Pack weight = p.used / p.variance(slope);
    const Pack r = mul_sub(Pack(slope), p.u, p.v);
    add_to(sums, {weight, weight * adjusted_x(p, weight), weight * r * r});
  });
  const V waist = free ? wx / w : V(0);
  const V per_weight = free ? V(1) / w : V(0);
  const auto [squares, leans, blurs, noises] =
      sum(filled<4>(V(0)), [&](auto& sums, const YorkPack& p) {
        const Pack weight = p.used / p.variance(slope);
        const Pack x = adjusted_x(p, weight) - waist;
        const Pack lever = weight * x * x;
        const Pack area = weight * p.error_u * p.error_v;
        const Pack blur = area * area * (1.0 - p.rho) * (1.0 + p.rho);  // weight × x's variance
        add_to(sums, {lever, lever * weight * p.variance_slope(slope), lever * blur,
                      blur * (1.0 - weight * per_weight)});
      });
  const V error = V(1) / sqrt(squares);
  return {chi2,
          error,
          sqrt(per_weight),
          waist,
          leans / squares * error,
          sqrt(blurs / squares) * error,
          sqrt(max(noises, V(0))) * error};
}

// Coordinate j is in unit[j], and its errors in unit[j] * error_unit.
template <class V>
struct YorkLine {
  V slope;
  YorkErrors<V> errors;
  Vec<V, 2> unit;
  V error_unit;

  // Over the record of the unweighted regression, which has the spreads behind r. `centre` is null
  // for a line that is held to a point.
  FITLINE_INLINE void write(const SplitPoint<V, 2>* centre, double ticks,
                            Vec<V, RegressionColumns::kFull>& record) const {
    using Columns = RegressionColumns;
    const V slope_unit = unit[1] / unit[0] * V(ticks);
    if (centre != nullptr) {
      record[Columns::kCentroidX] = record[Columns::kAnchorX] = centre->high[0];
      record[Columns::kCentroidY] = record[Columns::kAnchorY] = centre->high[1];
      record[Columns::kAnchorXLow] = centre->low[0];
      record[Columns::kAnchorYLow] = centre->low[1];
    }
    record[Columns::kSlope] = slope * slope_unit;
    record[Columns::kSlopeError] = errors.slope_error * error_unit * slope_unit;
    record[Columns::kHeightError] = errors.height_error * error_unit * unit[1];
    record[Columns::kWaist] = errors.waist * unit[0] / V(ticks);
    record[Columns::kRootChi2] = sqrt(errors.chi2) / error_unit;
    record[Columns::kLean] = errors.lean * error_unit;
    record[Columns::kBlur] = errors.blur * error_unit;
    record[Columns::kNoise] = errors.noise * error_unit;
  }
};

}  // namespace fitline::FITLINE_ISA
