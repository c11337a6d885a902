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
  double replicates;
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

  // The same as height(run) - x, without the rounding of either.
  template <class V>
  [[nodiscard]] FITLINE_INLINE V excess(V run) const {
    return mul_add(run, V(slope_ - 1), V((y_.high - x_.high) + (y_.low - x_.low)));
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

// Either band, or the bias with its band. A second column holds the new points' weights.
template <class V, int Columns, bool Bias = false>
class BandMap : AnchoredLine {
 public:
  static constexpr int kIn = Columns;
  static constexpr int kOut = Bias ? 3 : 2;

  explicit BandMap(const Asked& asked)
      : AnchoredLine(asked),
        band_(Inference<double>(asked.fit).band(asked.quantile)),
        noise_(asked.query == Query::prediction_band
                   ? asked.quantile * Estimates<double>(asked.fit).residual_std()
                   : 0),
        level_(hypotenuse(band_.height, noise_)) {}

  FITLINE_INLINE Vec<V, kOut> operator()(const Vec<V, kIn>& high, const Vec<V, kIn>& low) const {
    const V run = run_to(high[0], low[0]);
    const V level =
        kIn == 1 ? V(level_) : hypotenuse(V(band_.height), V(noise_) / sqrt(high.back()));
    const Margins<V> margins = band_.at(mul_add(run, V(per_tick()), V(-band_.waist)), level);
    const V y = Bias ? excess(run) : height(run);
    if constexpr (Bias) {
      return {y, y - margins.below, y + margins.above};
    } else {
      return {y - margins.below, y + margins.above};
    }
  }

 private:
  Band<double> band_;
  double noise_;  // the margin of a new point of weight 1
  double level_;  // that and the height's together
};

// The x whose prediction band holds a new y (Fieller). A second column holds the readings' weights.
template <class V, int Columns>
class CalibrationMap : AnchoredLine {
 public:
  static constexpr int kIn = Columns;
  static constexpr int kOut = 3;

  explicit CalibrationMap(const Asked& asked) : AnchoredLine(asked) {
    const Estimates<double> fit(asked.fit);
    band_ = Inference<double>(asked.fit).band(asked.quantile);
    noise_ = asked.quantile * fit.residual_std() / sqrt(asked.replicates);
    slope_ = fit.slope();
    anchor_ = fit.anchor();
  }

  FITLINE_INLINE Vec<V, 3> operator()(const Vec<V, kIn>& high, const Vec<V, kIn>& low) const {
    const V lever = residual(V(0), high[0], low[0]) / V(slope_) - V(band_.waist);
    const V level =
        hypotenuse(V(band_.height), kIn == 1 ? V(noise_) : V(noise_) / sqrt(high.back())) /
        V(abs(slope_));
    const double doubt = band_.slope.above / abs(slope_);
    const double certainty = (1 - doubt) * (1 + doubt);
    const V reach = hypotenuse(lever * V(doubt), level * V(sqrt(certainty)));
    const auto x = [&](V from_waist) {
      return (from_waist + V(band_.waist + anchor_.low[0])) + V(anchor_.high[0]);
    };
    if (doubt >= 1 || slope_ == 0) {  // the slope may be 0
      const V spoiler = (high[0] + V(noise_)) * V(0);
      return {slope_ == 0 ? V(kNaN) : x(lever), spoiler - V(kInfinity), spoiler + V(kInfinity)};
    }
    return {x(lever), x((lever - reach) / V(certainty)), x((lever + reach) / V(certainty))};
  }

 private:
  Band<double> band_;
  double noise_;  // the margin of a reading of weight 1
  double slope_;
  SplitPoint<double, 2> anchor_;
};

}  // namespace fitline::FITLINE_ISA
