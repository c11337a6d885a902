// The figures of a regression that need no theory of its errors.
//
// The anchor is the centroid, or `through`, and spreads are RMS values about it. In their terms the
// y-on-x slope is explained / spread_x, and r is explained / spread_y.
#pragma once

#include "figures/record.hpp"
#include "moments/moments.hpp"

namespace fitline::FITLINE_ISA {

template <class V>
class Estimates : public Record<V>, RegressionColumns {
 public:
  FITLINE_INLINE explicit Estimates(const Record<V>& record) : Record<V>(record) {}

  [[nodiscard]] FITLINE_INLINE const Model& model() const { return this->form().model; }

  [[nodiscard]] FITLINE_INLINE V slope() const { return at(kSlope); }
  [[nodiscard]] FITLINE_INLINE V spread_x() const { return at(kSpreadX); }
  [[nodiscard]] FITLINE_INLINE V unexplained() const { return at(kUnexplained); }

  // The part of y's spread that follows x, with the sign of the correlation.
  [[nodiscard]] FITLINE_INLINE V explained() const {
    return this->form().brief ? slope() * spread_x() : at(kExplained);
  }

  [[nodiscard]] FITLINE_INLINE V root_weight() const {
    return this->form().brief ? sqrt(this->count()) : at(kRootWeight);
  }

  // In the unit that the slope is per.
  [[nodiscard]] FITLINE_INLINE V anchor_x() const { return at(kAnchorX) / ticks(); }
  [[nodiscard]] FITLINE_INLINE V anchor_y_low() const {
    return this->form().brief ? V(0) : at(kAnchorYLow);
  }

  [[nodiscard]] FITLINE_INLINE SplitPoint<V, 2> anchor() const {
    return {{anchor_x(), at(kAnchorY)}, {at(kAnchorXLow) / ticks(), anchor_y_low()}};
  }

  [[nodiscard]] FITLINE_INLINE Vec<V, 2> centroid() const {
    if (!this->form().through) return {anchor_x(), at(kAnchorY)};
    return {at(kCentroidX) / ticks(), at(kCentroidY)};
  }

  // Of the line with that slope through the anchor.
  [[nodiscard]] FITLINE_INLINE V intercept_for(V any_slope) const {
    const V per_tick = any_slope / ticks();
    return (at(kAnchorY) - per_tick * at(kAnchorX)) + (anchor_y_low() - per_tick * at(kAnchorXLow));
  }

  [[nodiscard]] FITLINE_INLINE V intercept() const { return intercept_for(slope()); }

  [[nodiscard]] FITLINE_INLINE Vec<V, 2> saddle() const {
    const V across = select(slope() == V(0), V(kNaN), V(-1) / slope());
    return {across, intercept_for(across)};
  }

  [[nodiscard]] FITLINE_INLINE V spread_y() const { return hypotenuse(explained(), unexplained()); }
  [[nodiscard]] FITLINE_INLINE V r() const { return explained() / spread_y(); }

  // Student's t for the hypothesis of no correlation.
  [[nodiscard]] FITLINE_INLINE V correlation_t() const {
    return explained() / unexplained() * sqrt(this->spare());
  }

  // Of the vertical residuals from the fitted line.
  [[nodiscard]] FITLINE_INLINE V vertical_spread() const {
    if (model().method == Method::y_on_x) return unexplained();
    return hypotenuse(unexplained(), slope() * spread_x() - explained());
  }

  // Of x about the x-on-y line.
  [[nodiscard]] FITLINE_INLINE V unexplained_x() const {
    return unexplained() / spread_y() * spread_x();
  }

  // The root of the sum of squares that the method minimises.
  [[nodiscard]] V root_rss() const {
    if (this->form().kind == Kind::york) return at(kRootChi2);
    switch (model().method) {
      case Method::y_on_x:
        return unexplained() * root_weight();
      case Method::x_on_y:
        return unexplained_x() * root_weight();
      case Method::reduced_major_axis:
        return vertical_spread() / V(sqrt(2.0)) * root_weight();
      default:
        return vertical_spread() / hypotenuse(V(1), slope() / V(sqrt(model().variance_ratio))) *
               root_weight();
    }
  }

  [[nodiscard]] FITLINE_INLINE V residual_std() const { return root_rss() / sqrt(this->spare()); }

  // Of the errors that the record holds.
  [[nodiscard]] FITLINE_INLINE V error_scale() const {
    return model().errors == Errors::scaled ? residual_std() : V(1);
  }

  // The record of the same line with the axes swapped.
  [[nodiscard]] Vec<V, kFull> inverse() const {
    Vec<V, kFull> swapped = filled<kFull>(V(kNaN));
    const Vec<V, 2> mean = centroid();
    swapped[kSlope] = V(1) / slope();
    swapped[kAnchorX] = at(kAnchorY);
    swapped[kAnchorXLow] = anchor_y_low();
    swapped[kAnchorY] = anchor_x();
    swapped[kAnchorYLow] = at(kAnchorXLow) / ticks();
    swapped[kSpreadX] = spread_y();
    swapped[kUnexplained] = unexplained_x();
    swapped[kExplained] = r() * spread_x();
    swapped[kRootWeight] = root_weight();
    swapped[kCentroidX] = mean[1];
    swapped[kCentroidY] = mean[0];
    if (stores_errors(this->form())) {
      swapped[kSlopeError] = at(kSlopeError) / slope() / slope();
      swapped[kHeightError] = at(kHeightError) / abs(slope());
      swapped[kWaist] = at(kWaist) * slope();
      swapped[kRootChi2] = at(kRootChi2);
      swapped[kLean] = at(kSlopeError) / slope() - at(kLean);
      swapped[kBlur] = at(kBlur);
      swapped[kNoise] = at(kNoise);
    }
    const auto level = slope() == V(0);
    swapped = select(level, filled<kFull>(V(kNaN)), swapped);
    const V vertical =
        mul_add(this->count(), V(kStatusCodes), V(static_cast<double>(Status::vertical)));
    swapped[kTally] = select(level, vertical, at(kTally));
    return swapped;
  }

 private:
  [[nodiscard]] FITLINE_INLINE V at(int column) const { return (*this)[column]; }
  [[nodiscard]] FITLINE_INLINE V ticks() const { return V(model().scale.ticks()); }
};

}  // namespace fitline::FITLINE_ISA
