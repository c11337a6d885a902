// One fit's answer to a query, as a function of a point. Each works on the point's offset from the
// line's own point, so that none loses digits far from the origin.
#pragma once

#include "kernels/kernels.hpp"
#include "platform/lanes.hpp"

namespace fitline::FITLINE_ISA {

FITLINE_INLINE double column_at(const Evaluation& e, const std::byte* record, int column) {
  return Decoder<double>::raw(record + column * e.column_stride);
}

template <class V, std::size_t N>
FITLINE_INLINE V length_of(std::array<V, N> v) {
  const V unit = normalise(v);
  return sqrt(dot(v, v)) * unit;
}

template <Query Q, int D>
class LineMap {
 public:
  static constexpr int kIn = query_inputs(Q, D);
  static constexpr int kOut = Q == Query::endpoints ? 1 : query_outputs(Q, D);

  FITLINE_INLINE LineMap(const Evaluation& e, const std::byte* record) {
    constexpr LineColumns kColumns(D);
    const int point = e.columns > kColumns.point ? kColumns.point : kColumns.centroid;
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      point_[j] = column_at(e, record, point + j);
      direction_[j] = column_at(e, record, kColumns.direction + j);
    }
  }

  template <class V>
  [[nodiscard]] FITLINE_INLINE Vec<V, kOut> operator()(Vec<V, kIn> d,
                                                       const Vec<V, kIn>& low) const {
    if constexpr (Q == Query::at) {
      return at(d[0]);
    } else {
      Vec<V, D> direction;
      UNROLLED_FOR (int j = 0; j < D; ++j) {
        d[j] = (d[j] - V(point_[j])) + low[j];
        direction[j] = direction_[j];
      }
      if constexpr (Q == Query::project) {
        return at(dot(d, direction));
      } else if constexpr (Q != Query::distance) {
        return {dot(d, direction)};
      } else if constexpr (D == 2) {
        return {abs(mul_sub(d[1], direction[0], d[0] * direction[1]))};
      } else {
        return {length_of(cross(d, direction))};
      }
    }
  }

  template <class V>
  [[nodiscard]] FITLINE_INLINE Vec<V, D> at(V t) const {
    Vec<V, D> place;
    UNROLLED_FOR (int j = 0; j < D; ++j) place[j] = mul_add(t, V(direction_[j]), V(point_[j]));
    return place;
  }

 private:
  Vec<double, D> point_;
  Vec<double, D> direction_;
};

template <Query Q>
class RegressionMap {
 public:
  static constexpr int kIn = query_inputs(Q, 2);
  static constexpr int kOut = query_outputs(Q, 2);

  FITLINE_INLINE RegressionMap(const Evaluation& e, const std::byte* record)
      : per_tick_(e.point_tick / e.per) {
    using Columns = RegressionColumns;
    const auto column = [&](int i) { return column_at(e, record, i); };
    x_ = {column(Columns::kAnchorX), column(Columns::kAnchorXLow)};
    if (e.point_tick != e.fit_tick) x_ = convert(x_, e.fit_tick, e.point_tick);
    y_ = {column(Columns::kAnchorY),
          e.columns > Columns::kAnchorYLow ? column(Columns::kAnchorYLow) : 0};
    slope_ = column(Columns::kSlope) * per_tick_;
    if constexpr (kOut == 2) {
      margins_ = {column(BandColumns::kBelow), column(BandColumns::kAbove),
                  column(BandColumns::kHeight), column(BandColumns::kWaist),
                  column(BandColumns::kNoise)};
    }
  }

  template <class V>
  [[nodiscard]] FITLINE_INLINE Vec<V, kOut> operator()(const Vec<V, kIn>& row,
                                                       const Vec<V, kIn>& low) const {
    const V dx = (row[0] - V(x_.high)) + (low[0] - V(x_.low));
    if constexpr (Q == Query::residual) {
      return {mul_sub(dx, V(slope_), (row[1] - V(y_.high)) + (low[1] - V(y_.low)))};
    } else {
      const V y = mul_add(dx, V(slope_), V(y_.low)) + V(y_.high);
      if constexpr (Q == Query::predict) {
        return {y};
      } else {
        return band(y, mul_add(dx, V(per_tick_), V(-margins_.waist)),
                    Q == Query::band ? V(1) : row[kIn - 1]);
      }
    }
  }

 private:
  struct Margins {
    double below, above, height, waist, noise;
  };

  // value * multiplier / divisor, keeping the low part.
  static Split convert(Split value, double multiplier, double divisor) {
    const double product = value.high * multiplier;
    const double rest = std::fma(value.high, multiplier, -product) + value.low * multiplier;
    const double high = product / divisor;
    return {high, (std::fma(-high, divisor, product) + rest) / divisor};
  }

  // Joins the slope's margins with the height's, each side on its own (Zou and Donner). For equal
  // margins this is the usual hyperbola.
  template <class V>
  [[nodiscard]] FITLINE_INLINE Vec<V, 2> band(V y, V lever, V weight) const {
    const V noise = Q == Query::band ? V(margins_.noise) : V(margins_.noise) / sqrt(weight);
    const auto reach = [&](double ahead, double behind) {
      const V swing =
          select(lever == V(0), V(0), lever * select(lever > V(0), V(ahead), V(behind)));
      return length_of(Vec<V, 3>{swing, V(margins_.height), noise});
    };
    const V down = reach(margins_.below, margins_.above);
    return {y - down,
            y + (margins_.below == margins_.above ? down : reach(margins_.above, margins_.below))};
  }

  double per_tick_;
  Split x_;
  Split y_;
  double slope_;
  Margins margins_ = {};
};

template <Query Q, int D>
using PointMap = std::conditional_t<(Q < Query::predict), LineMap<Q, D>, RegressionMap<Q>>;

}  // namespace fitline::FITLINE_ISA
