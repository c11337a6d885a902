// Points in order, and runs of them.
#pragma once

#include "moments/sheared_sums.hpp"
#include "solvers/finding/finding.hpp"

namespace fitline::FITLINE_ISA {

// What a piece costs, in squared thresholds. A stray costs 1, so two points alone are no piece.
inline constexpr double kPiecePrice = 2.5;

// Some of the points from `first` up to `end`.
template <int D>
struct Run {
  Index first;
  Index end;
  Scatter<double, D> scatter;
};

// A closed chain holds its points twice over, so that any run of them is in one piece.
template <int D>
class Chain {
 public:
  Chain(const SplitOptions& options, Cloud<D> given, Team& call_team)
      : count(given.count),
        limit2(cloud_threshold(given, options.threshold) *
               cloud_threshold(given, options.threshold)),
        max_gap(options.max_gap / given.placement.unit),
        cloud(options.closed ? doubled(given) : std::move(given)),
        team(call_team) {}

  Index count;
  double limit2;  // the threshold's square
  double max_gap;
  Cloud<D> cloud;
  Team& team;

  [[nodiscard]] double gap2(Index a, Index b) const {
    const Vec<double, D> gap = step(cloud.point(a), -1.0, cloud.point(b));
    return dot(gap, gap);
  }

  [[nodiscard]] bool has_hole(Index a, Index b) const {
    return max_gap < kInfinity && gap2(a, b) > max_gap * max_gap;
  }

  // A point's squared distance over the threshold's, and at most 1.
  [[nodiscard]] double cost(const TrialLine<D>& line, Index i) const {
    return min(line.distance2(cloud.point(i)), limit2) / limit2;
  }

  [[nodiscard]] double cost(const Scatter<double, D>& scatter) const {
    return residual_of(scatter) / limit2;
  }

  Run<D> whole(Index first, Index end) {
    Run<D> run{first, end, Scatter<double, D>::empty(cloud.point(first))};
    if (end - first > 1) return weighed(run, [](const Vec<Pack, D>&) { return PackMask(true); });
    run.scatter.count = 1;
    run.scatter.weight = cloud.prior[first];
    return run;
  }

  // The points of the run that lie near the line. They keep positive weights in the cloud.
  Run<D> near(const Run<D>& run, const TrialLine<D>& line) {
    return weighed(
        run, [&](const Vec<Pack, D>& point) { return line.offsets(point).distance2 <= limit2; });
  }

  // The same, of those that have positive weights already.
  Run<D> still_near(const Run<D>& run, const TrialLine<D>& line) {
    for (Index i = run.first; i < run.end; ++i) {
      if (cloud.weight[i] == 0) cloud.prior[i] = 0;
    }
    return near(run, line);
  }

  // Whether the points with positive weights lie near the line and, unless `shedding`, no others.
  [[nodiscard]] bool is_settled(const Run<D>& run, const TrialLine<D>& line, bool shedding) const {
    const Planes<double, D> points = cloud.reader();
    PackMask wrong(false);
    for (Index i = run.first; i < run.end; i += kLanes) {
      const PackMask near = line.offsets(points.load(i)).distance2 <= limit2;
      const PackMask used = load_pack(cloud.weight + i) > 0.0;
      wrong = wrong || (first_lanes(run.end - i) && (shedding ? used && !near : used != near));
    }
    return !any(wrong);
  }

 private:
  static Cloud<D> doubled(const Cloud<D>& once) {
    Cloud<D> twice(2 * once.count, true);
    const auto repeat = [&](const auto* from, auto* to) {
      std::copy_n(from, once.count, std::copy_n(from, once.count, to));
    };
    for (int j = 0; j < D; ++j) repeat(once.plane[j], twice.plane[j]);
    repeat(once.prior, twice.prior);
    repeat(once.place, twice.place);
    twice.count = 2 * once.count;
    twice.placement = once.placement;
    twice.pad();
    return twice;
  }

  // The run's scatter serves as the first frame.
  template <class Keep>
  FITLINE_INLINE Run<D> weighed(Run<D> run, const Keep& keep) {
    const Index length = run.end - run.first;
    if (length > 65'536) team.checkpoint();
    const Planes<double, D> points = cloud.reader(run.first);
    double* weights = cloud.weight + run.first;
    Index kept = 0;
    for (Index i = 0; i < length; i += kLanes) {
      const Pack prior = load_pack(cloud.prior + run.first + i);
      const PackMask used = keep(points.load(i)) && first_lanes(length - i) && prior > 0.0;
      select(used, prior, 0.0).store_unaligned(weights + i);
      kept += count_true(used);
    }
    run.scatter =
        kept == 0
            ? Scatter<double, D>::empty()
            : settle(WeightedPoints<D>{points, {}, weights, ceil_div(length, kLanes) * kLanes},
                     run.scatter);
    run.scatter.count = static_cast<double>(kept);
    return run;
  }
};

}  // namespace fitline::FITLINE_ISA
