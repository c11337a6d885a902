// The least chi² over all directions in space, by branch and bound.
//
// Three charts, each with two slopes from -1 to 1, cover the directions. Within h of a cell's
// middle, a residual's covariance is at most (1 + e) C + (1 + 1/e) 2h² var(t) I, for any e > 0.
// With those weights chi² is a quadratic, whose least value on the cell is a lower bound. A cell
// that survives is quartered until the weights are nearly constant on it. Errors shaped like
// needles keep cells rough, so their number is bounded, and descents from the likeliest stand in.
#pragma once

#include <queue>

#include "solvers/errors/descent.hpp"

namespace fitline::FITLINE_ISA {

template <class Hits>
class SphereSearch {
  using Local = Descent<double, 3, Hits>;
  using Line = typename Local::Line;
  using Minimum = typename Local::Minimum;

 public:
  SphereSearch(const Hits& hits, bool free, Team& team)
      : hits_(hits), local_(hits, free), team_(team) {}

  Solution<double, 3> solve() {
    const auto [start, gap] = local_.start();
    best_.line = start;
    descend(start);
    const auto first = local_.describe(best_, gap);
    if (first.global) return first.solution;
    search();
    return local_.describe(best_, gap).solution;
  }

 private:
  static constexpr int kMostCells = 8192;
  static constexpr int kMostSteps = 100;

  struct Cell {
    Line middle;
    double half;
    Line lowest = {};  // where the bound is reached
    double bound = 0;
    bool smooth = false;

    bool operator<(const Cell& other) const {
      return std::pair(bound, other.half) > std::pair(other.bound, half);
    }
  };

  void search() {
    for (const double axis : {0.0, 1.0, 2.0}) {
      Line face{axis, best_.line.point, {}};
      face.direction = face.basis(0);
      quarter({face, 1});
    }
    for (int count = 1; count <= kMostCells && !open_.empty() && may_win(open_.top()); ++count) {
      if (count % 64 == 0) team_.checkpoint();
      const Cell cell = open_.top();
      open_.pop();
      // Among rough cells, an early descent finds a chi² that rules most of them out.
      if (cell.smooth ? !holds_best(cell) : count % 32 == 0) descend(cell.lowest);
      if (!cell.smooth) quarter(cell);
    }
  }

  [[nodiscard]] bool may_win(const Cell& cell) const {
    return cell.bound < best_.chi2 * (1 - 1e-9);
  }

  [[nodiscard]] bool holds_best(const Cell& cell) const {
    const Vec<double, 3>& best = best_.line.direction;
    const Vec<double, 3> gap =
        step(cell.middle.direction, -1 / in_chart(cell.middle.axis, 0, best), best);
    return best_.converged && !best_.flat && largest_magnitude(gap) <= 2 * cell.half;
  }

  void descend(const Line& from) {
    Minimum found = local_.descend(from, kMostSteps);
    if (largest_magnitude(found.line.direction) > 2)
      found = local_.descend(Line::along(found.line.point, found.line.direction), kMostSteps);
    const bool wins = found.converged && !best_.converged ? found.chi2 <= best_.chi2 * (1 + 1e-9)
                                                          : found.chi2 < best_.chi2 * (1 - 1e-12);
    if (wins) best_ = found;
  }

  void quarter(const Cell& cell) {
    const double half = cell.half / 2;
    for (const double first : {-half, half}) {
      for (const double second : {-half, half}) {
        Cell part{cell.middle.moved({0, 0, first, second}, 1), half};
        part.middle.point = best_.line.point;
        survey(part);
        if (may_win(part)) open_.push(part);
      }
    }
  }

  void survey(Cell& cell) const {
    constexpr int kRough = Local::kEquations;
    const double reach2 = 2 * cell.half * cell.half;
    const Gauge<3> gauge(cell.middle);
    auto sums =
        hits_.template sum<kRough + 1>([&](auto& into, const Hit<3>& hit) FITLINE_INLINE_LAMBDA {
          const Residual<3> at = gauge(hit);
          const Pack swing2 = at.t_variance() * reach2;
          const Pack roughness = swing2 * at.metric().trace();
          const Pack slack =
              min(sqrt(2.0 * swing2 /
                       (dot(at.r_errors[0], at.r_errors[0]) + dot(at.r_errors[1], at.r_errors[1]))),
                  Pack(1.0));
          at.metric(1.0 + slack, swing2 * (1.0 + inverse_or_zero(slack)))
              .add_equations(into, diagonal<2>(at.t), at.r);
          into[kRough] += select(roughness <= Local::kSmooth / 4, 0.0, at.used);
        });
    cell.smooth = sums[kRough] == 0 || cell.half < 0x1p-30;
    const double rounding =
        1e-13 * (sums[lower(4, 4)] + reach2 * (sums[lower(2, 2)] + sums[lower(3, 3)]));

    // The offsets are eliminated, which leaves a quadratic in the slopes.
    local_.hold_point(sums);
    const Cholesky<double, 2> offsets(sums);
    const auto coupling = [&](int j) {
      return Vec<double, 2>{sums[lower(j, 0)], sums[lower(j, 1)]};
    };
    Vec<double, 6> rest;
    for (int j = 0; j < 3; ++j) {
      for (int k = 0; k <= j; ++k) {
        rest[lower(j, k)] = sums[lower(j + 2, k + 2)] -
                            dot(offsets.whiten(coupling(j + 2)), offsets.whiten(coupling(k + 2)));
      }
    }
    const auto [slopes, least] = least_on_square(rest, cell.half);
    const Vec<double, 2> shifts =
        offsets.solve(step(step(coupling(4), -slopes[0], coupling(2)), -slopes[1], coupling(3)));
    cell.lowest = cell.middle.moved({shifts[0], shifts[1], slopes[0], slopes[1]}, 1);
    cell.bound = max(least - rounding, 0.0);
  }

  // Of xᵀAx - 2 bᵀx + c, packed in that order. It lies inside the square or on one of its sides.
  static std::pair<Vec<double, 2>, double> least_on_square(const Vec<double, 6>& q, double half) {
    std::pair<Vec<double, 2>, double> lowest = {{}, q[5]};
    const auto consider = [&](Vec<double, 2> x) {
      for (double& slope : x) slope = max(min(slope, half), -half);
      const double value =
          x[0] * (q[0] * x[0] + 2 * (q[1] * x[1] - q[3])) + x[1] * (q[2] * x[1] - 2 * q[4]) + q[5];
      if (value < lowest.second) lowest = {x, value};
    };
    consider(Cholesky<double, 2>(q).solve(right_side<2>(q)));
    for (const double side : {-half, half}) {
      consider({side, (q[4] - q[1] * side) / q[2]});
      consider({(q[3] - q[1] * side) / q[0], side});
    }
    return lowest;
  }

  const Hits& hits_;
  Local local_;
  Team& team_;
  Minimum best_;
  std::priority_queue<Cell> open_;
};

}  // namespace fitline::FITLINE_ISA
