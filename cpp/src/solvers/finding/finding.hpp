// The searches for all the lines of one set.
#pragma once

#include "input/cloud.hpp"
#include "solvers/robust/trial_line.hpp"

namespace fitline::FITLINE_ISA {

template <int D>
class LineTaker {
 public:
  // `members` are positions in the cloud, from the line's first row to its last.
  virtual void take(const Cloud<D>& cloud, const TrialLine<D>& line,
                    std::span<const std::uint32_t> members) = 0;

 protected:
  ~LineTaker() = default;
};

template <int D>
void find_in_cloud(const FindOptions& options, Cloud<D> cloud, Team& team, LineTaker<D>& taker);

template <int D>
void split_cloud(const SplitOptions& options, Cloud<D> cloud, Team& team, LineTaker<D>& taker);

// A threshold in the cloud's unit. It is a hair shorter, so that no rounding of the
// result puts a row beyond it.
template <int D>
double cloud_threshold(const Cloud<D>& cloud, double threshold) {
  return std::clamp(threshold / cloud.placement.unit * (1 - 0x1p-40), 0x1p-450, 0x1p450);
}

// The sum of the points' squared distances from their own line.
template <int D>
FITLINE_INLINE double residual_of(const Scatter<double, D>& scatter) {
  if constexpr (D == 2) {  // the determinant over the larger eigenvalue
    const double xx = scatter.pivot[0];
    const double yy = scatter.squares(1);
    const double larger = (xx + yy) / 2 + hypotenuse((xx - yy) / 2, xx * scatter.shear[0]);
    return xx * inverse_or_zero(larger) * scatter.pivot[1];
  } else {
    const Vec<double, 3> spread = shape_of(Moments<double, 3>::plain(scatter)).spread;
    return (spread[1] * spread[1] + spread[2] * spread[2]) * scatter.weight;
  }
}

}  // namespace fitline::FITLINE_ISA
