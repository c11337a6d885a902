// Rounded coordinates, such as pixels or whole degrees, can put most points exactly on one line and
// the others one step off it. Those are noise, but outliers can look the same, so it takes
// evidence: three evenly spaced levels on that axis, or two that follow each other along the line.
#pragma once

#include <vector>

#include "input/cloud.hpp"
#include "solvers/robust/trial_line.hpp"

namespace fitline::FITLINE_ISA {

template <int D>
class Rounding {
 public:
  Rounding(const Cloud<D>& points, const TrialLine<D>& line) {
    for (int j = 0; j < D; ++j)
      grids_[j] = grid_of({points.plane[j], points.plane[j] + points.count},
                          abs(line.direction[j]) <= 16 * kEpsilon);
    for (Index i = 0; i < points.count; ++i) {
      Vec<double, D> offset = points.point(i);
      for (int j = 0; j < D; ++j) offset[j] = (offset[j] - line.point.high[j]) - line.point.low[j];
      places_.push_back({dot(offset, line.direction), across(line, offset)});
    }
    for (int code = 0; code < (D == 2 ? 9 : 27); ++code) {  // a step of -1, 0 or 1 on each axis
      Vec<double, D> move;
      bool even = true;
      for (int j = 0, rest = code; j < D; ++j, rest /= 3) {
        move[j] = (rest % 3 - 1) * grids_[j].step;
        even = even && (move[j] == 0 || grids_[j].even);
      }
      consider(across(line, move), length_of(move), even);
    }
  }

  // How far from the line the points lie that rounding has moved. 0 if there are none.
  [[nodiscard]] double reach() const { return reach_; }

 private:
  static constexpr double kSlack = 1e-3;  // of a step: a float holds a decimal grid only roughly

  using Side = Vec<double, D - 1>;

  struct Grid {
    double step = 0;
    bool even = false;
  };

  struct Place {
    double along;
    Side side;
  };

  static Side across(const TrialLine<D>& line, const Vec<double, D>& offset) {
    Side side;
    for (int k = 0; k < D - 1; ++k) side[k] = dot(offset, line.across[k]);
    return side;
  }

  static double least_gap(const std::vector<double>& sorted) {
    double gap = kInfinity;
    for (std::size_t i = 1; i < sorted.size(); ++i) {
      if (sorted[i] > sorted[i - 1]) gap = min(gap, sorted[i] - sorted[i - 1]);
    }
    return gap;
  }

  // On an axis that the line is level in, true levels repeat, and stray values do not.
  static Grid grid_of(std::vector<double> values, bool level) {
    std::ranges::sort(values);
    std::vector<double> repeated;
    for (std::size_t i = 1; level && i < values.size(); ++i) {
      if (values[i] == values[i - 1]) repeated.push_back(values[i]);
    }
    const double step = least_gap(least_gap(repeated) < kInfinity ? repeated : values);
    if (step == kInfinity) return {};
    const auto occurs = [&](double value) {
      const auto next = std::ranges::lower_bound(values, value - kSlack * step);
      return next != values.end() && *next <= value + kSlack * step;
    };
    return {step, std::ranges::any_of(values, [&](double value) {
              return occurs(value - step) && occurs(value + step);
            })};
  }

  void consider(const Side& side, double step, bool even) {
    const double distance = length_of(side);
    if (distance <= max(reach_, kSlack * step)) return;
    std::vector<std::pair<double, bool>> order;  // of the points on the line, and of those so moved
    Index moved = 0;
    for (Place place : places_) {
      const bool on_line = length_of(place.side) <= kSlack * distance;
      for (int k = 0; k < D - 1; ++k) place.side[k] -= side[k];
      if (!on_line && length_of(place.side) > kSlack * distance) continue;
      order.emplace_back(place.along, !on_line);
      moved += on_line ? 0 : 1;
    }
    if (moved > 0 && (even || follow_each_other(order, static_cast<double>(moved))))
      reach_ = distance;
  }

  // Whether the moved points keep to one end: wholly, or beyond chance by Mann and Whitney's test.
  static bool follow_each_other(std::vector<std::pair<double, bool>>& order, double moved) {
    std::ranges::sort(order);
    double others = 0;
    double pairs = 0;  // in which the moved point comes later
    for (const auto& [along, is_moved] : order) is_moved ? pairs += others : ++others;
    const double excess = abs(pairs - moved * others / 2);
    if (moved >= 3 && excess == moved * others / 2) return true;
    return excess > 3.3 * sqrt(moved * others * (moved + others + 1) / 12);
  }

  std::array<Grid, D> grids_;
  std::vector<Place> places_;
  double reach_ = 0;
};

}  // namespace fitline::FITLINE_ISA
