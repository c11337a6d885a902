// The line with the least sum of distances: the loss "l1".
#pragma once

#include "solvers/robust/start.hpp"

namespace fitline::FITLINE_ISA {

template <int D>
class LeastDistance {
 public:
  LeastDistance(TrialSet<D>& set, const TrialLine<D>& start) : set_(set), best_(start) {}

  struct Outcome {
    Scatter<double, D> scatter;
    bool converged;
  };

  Outcome solve(const Cloud<D>& jury, Index all_pairs_points) {
    // The sum is not convex, so the start is the best of many lines. In the plane, some line
    // through two of the points is optimal, and trying all pairs settles the matter.
    const Index budget =
        D == 2 && set_.cloud.count <= all_pairs_points ? all_pairs_points * all_pairs_points : 64;
    const Cloud<D>& judges = set_.cloud.count <= jury.count ? set_.cloud : jury;
    least_ = cost(judges, best_);
    const bool tried_all =
        try_pairs(set_, jury, budget, [&](const TrialLine<D>& line) { offer(judges, line); });
    least_ = cost(set_.cloud, best_);
    bool converged = D == 2 && tried_all;
    if (!converged) converged = iterate();
    return {step(best_, 1e-9), converged};
  }

 private:
  [[nodiscard]] double cost(const Cloud<D>& points, const TrialLine<D>& line) const {
    return set_.template sum<1>(points, line, [](auto& sums, const Offsets<D>& at, Pack prior) {
      sums[0] += sqrt(at.distance2 * prior);
    })[0];
  }

  bool offer(const Cloud<D>& points, const TrialLine<D>& line) {
    const double sum = cost(points, line);
    if (!(sum < least_)) return false;
    least_ = sum;
    best_ = line;
    return true;
  }

  // Weiszfeld's weights, 1 / residual, level below `rounding` times the mean residual.
  Scatter<double, D> step(const TrialLine<D>& line, double rounding) {
    const double level = rounding * least_ / static_cast<double>(set_.cloud.count);
    return set_
        .reweigh(line,
                 [&](Pack distance2, Pack prior) {
                   const Pack residual = sqrt(distance2 * prior);
                   return select(residual > level, level / residual, Pack(1.0));
                 })
        .scatter;
  }

  // A point on the line holds Weiszfeld's iteration there, so the loss starts rounded and sharpens.
  bool iterate() {
    constexpr int kMostSteps = 1000;
    TrialLine<D> line = best_;
    double previous = kInfinity;
    double rounding = 0.1;
    for (int round = 0; round < kMostSteps && least_ > 0; ++round) {
      const auto next = set_.line_of(step(line, rounding));
      if (!next) return true;
      line = *next;
      const double sum = cost(set_.cloud, line);
      if (sum < least_) {
        least_ = sum;
        best_ = line;
      }
      if (sum < previous * (1 - 1e-7)) {
        previous = sum;
      } else if (rounding > 1e-6) {
        rounding /= 100;
      } else {
        if constexpr (D == 2) pivot();
        return true;
      }
    }
    return least_ == 0;
  }

  // Moves to the best line through two of the nearest points, for as long as that is better.
  void pivot() {
    constexpr Index kNear = 8;
    const Cloud<D>& cloud = set_.cloud;
    for (bool improved = true; improved;) {
      std::array<std::pair<double, Index>, kNear> near;
      near.fill({kInfinity, 0});
      for (Index i = 0; i < cloud.count; i += kLanes) {
        const Pack distance2 = best_.offsets(cloud.reader().load(i)).distance2;
        auto lanes = (distance2 < near.back().first && first_lanes(cloud.count - i)).mask();
        for (; lanes != 0; lanes &= lanes - 1) {
          const int lane = std::countr_zero(lanes);
          near.back() = std::min(near.back(), {to_lanes(distance2)[lane], i + lane});
          std::ranges::sort(near);
        }
      }
      improved = false;
      for (Index b = 0; b < kNear; ++b) {
        for (Index a = 0; a < (set_.needed() == 1 ? 1 : b); ++a) {
          const auto line = set_.join(cloud.point(near[a].second), cloud.point(near[b].second));
          if (line && offer(cloud, *line)) improved = true;
        }
      }
    }
  }

  TrialSet<D>& set_;
  TrialLine<D> best_;
  double least_ = kInfinity;
};

}  // namespace fitline::FITLINE_ISA
