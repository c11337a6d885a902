// One fit's answer to a query, as a function of a row high + low, or of a row in each lane.
#pragma once

#include "figures/geometry.hpp"
#include "figures/inference.hpp"
#include "fitline/queries.hpp"

namespace fitline::FITLINE_ISA {

// What a map is made from.
struct Asked {
  Record<double> fit;
  Query query;
  double tick;      // of the rows' x
  double quantile;  // for a band
};

// For `endpoints`, it gives the coordinate.
template <class V, Query Q, int D>
class LineMap {
 public:
  static constexpr int kIn = Q == Query::at ? 1 : D;
  static constexpr int kOut = Q == Query::endpoints ? 1 : answer_size(Q, D);

  FITLINE_INLINE explicit LineMap(const Asked& asked) : axis(asked.fit) {}

  FITLINE_INLINE Vec<V, kOut> operator()(const Vec<V, kIn>& high, const Vec<V, kIn>& low) const {
    if constexpr (Q == Query::at) {
      return axis.at(high[0]);
    } else if constexpr (Q == Query::distance) {
      return {length_of_cross(axis.offset(high, low), axis.direction)};
    } else if constexpr (Q == Query::signed_distance) {
      return cross(axis.direction, axis.offset(high, low));
    } else if constexpr (Q == Query::project) {
      return axis.at(dot(axis.offset(high, low), axis.direction));
    } else {
      return {dot(axis.offset(high, low), axis.direction)};
    }
  }

  Axis<V, D> axis;
};

// A regression's line, about its anchor, so that no digits are lost far from the origin.
class AnchoredLine {
 public:
  FITLINE_INLINE explicit AnchoredLine(const Asked& asked) {
    using Columns = RegressionColumns;
    const Estimates<double> fit(asked.fit);
    const TimeScale& scale = fit.model().scale;
    per_tick_ = asked.tick / scale.per;
    x_ = {fit[Columns::kAnchorX], fit[Columns::kAnchorXLow]};
    if (asked.tick != scale.tick) x_ = convert(x_, scale.tick, asked.tick);
    y_ = {fit[Columns::kAnchorY], fit.anchor_y_low()};
    slope_ = fit.slope() * per_tick_;
  }

 protected:
  // In the rows' ticks, from the anchor.
  template <class V>
  [[nodiscard]] FITLINE_INLINE V run_to(V high, V low) const {
    return (high - V(x_.high)) + (low - V(x_.low));
  }

  template <class V>
  [[nodiscard]] FITLINE_INLINE V height(V run) const {
    return mul_add(run, V(slope_), V(y_.low)) + V(y_.high);
  }

  template <class V>
  [[nodiscard]] FITLINE_INLINE V residual(V run, V high, V low) const {
    return mul_sub(run, V(slope_), (high - V(y_.high)) + (low - V(y_.low)));
  }

  [[nodiscard]] double per_tick() const { return per_tick_; }

 private:
  // value * multiplier / divisor, keeping the low part.
  static Split convert(Split value, double multiplier, double divisor) {
    const double product = value.high * multiplier;
    const double rest = std::fma(value.high, multiplier, -product) + value.low * multiplier;
    const double high = product / divisor;
    return {high, (std::fma(-high, divisor, product) + rest) / divisor};
  }

  double per_tick_;
  Split x_;
  Split y_;
  double slope_;
};

// With one column it predicts, and with two it gives residuals.
template <class V, int Columns>
struct HeightMap : AnchoredLine {
  static constexpr int kIn = Columns;
  static constexpr int kOut = 1;

  using AnchoredLine::AnchoredLine;

  FITLINE_INLINE Vec<V, 1> operator()(const Vec<V, kIn>& high, const Vec<V, kIn>& low) const {
    const V run = run_to(high[0], low[0]);
    return {kIn == 1 ? height(run) : residual(run, high.back(), low.back())};
  }
};

// Either band. A second column holds the new points' weights.
template <class V, int Columns>
class BandMap : AnchoredLine {
 public:
  static constexpr int kIn = Columns;
  static constexpr int kOut = 2;

  explicit BandMap(const Asked& asked)
      : AnchoredLine(asked),
        band_(Inference<double>(asked.fit).band(asked.quantile)),
        noise_(asked.query == Query::prediction_band
                   ? asked.quantile * Estimates<double>(asked.fit).residual_std()
                   : 0),
        level_(hypotenuse(band_.height, noise_)) {}

  FITLINE_INLINE Vec<V, 2> operator()(const Vec<V, kIn>& high, const Vec<V, kIn>& low) const {
    const V run = run_to(high[0], low[0]);
    const V level =
        kIn == 1 ? V(level_) : hypotenuse(V(band_.height), V(noise_) / sqrt(high.back()));
    const Margins<V> margins = band_.at(mul_add(run, V(per_tick()), V(-band_.waist)), level);
    const V y = height(run);
    return {y - margins.below, y + margins.above};
  }

 private:
  Band<double> band_;
  double noise_;  // the margin of a new point of weight 1
  double level_;  // that and the height's together
};

}  // namespace fitline::FITLINE_ISA
