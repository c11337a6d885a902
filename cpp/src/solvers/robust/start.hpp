// Where a robust fit starts: a line and a scale that outliers do not move.
// A point's residual is its distance times the root of its prior weight.
#pragma once

#include "solvers/robust/jury.hpp"
#include "solvers/robust/rounding.hpp"
#include "solvers/robust/trial_set.hpp"

namespace fitline::FITLINE_ISA {

// Calls judge(line) for the lines through all pairs if there are at most `budget`, and else for
// that many drawn with a fixed seed. Returns whether it tried all.
template <int D, class Judge>
bool try_pairs(const TrialSet<D>& set, const Cloud<D>& jury, Index budget, const Judge& judge) {
  const Index count = set.cloud.count;
  if ((set.needed() == 1 ? count : count * (count - 1) / 2) > budget) {
    Random random(0);
    for (Index trial = 0; trial < budget; ++trial) judge(set.draw(random, jury));
    return false;
  }
  for (Index b = 0; b < count; ++b) {
    for (Index a = 0; a < (set.needed() == 1 ? 1 : b); ++a) {
      if (const auto line = set.join(set.cloud.point(a), set.cloud.point(b))) judge(*line);
    }
  }
  return true;
}

template <int D>
struct Start {
  TrialLine<D> line;
  double scale;  // the standard deviation of an inlier's residual, along each axis across the line
};

// The line with the least median residual (Rousseeuw, 1984).
template <int D>
Start<D> least_median(const TrialSet<D>& set, const Jury<D>& voters) {
  // With half of the points outliers, 48 pairs all miss the line one time in a million.
  constexpr Index kPairs = 48;
  const Cloud<D>& jury = voters.points();
  const double votes = max(std::round(voters.votes()), set.needed() + 1.0);
  const auto half = static_cast<Index>(
      std::ceil(floor((votes + set.needed() + 1) / 2) * static_cast<double>(jury.count) / votes));
  const Planes<double, D> reader = jury.reader();
  double* residuals = jury.weight;
  std::optional<TrialLine<D>> best;
  double median2 = kInfinity;
  Index exact = 0;  // among lines with a median of 0, more points on the line is better
  try_pairs(set, jury, kPairs, [&](const TrialLine<D> line) {
    Index nearer = 0;
    Index on_line = 0;
    for (Index i = 0; i < jury.count; i += kLanes) {
      const Pack prior = load_pack(jury.prior + i);
      const Pack residual2 =
          select(prior > 0.0, line.offsets(reader.load(i)).distance2 * prior, kInfinity);
      nearer += count_true(residual2 < median2);
      on_line += count_true(residual2 == 0.0);
      residual2.store_aligned(residuals + i);
    }
    if (best && (median2 > 0 ? nearer < half : on_line <= exact)) return;
    best = line;
    exact = on_line;
    median2 = select_rank(residuals, jury.count, half - 1);
  });
  // The median of a half-normal and of a Rayleigh distance, and a factor for small samples:
  // Rousseeuw's, with a term for the smallest, where the best of few pairs fits by luck.
  const double gaussian_median = D == 2 ? 0.6745 : 1.1774;
  const double spare = votes - set.needed();
  return {best.value(),
          sqrt(median2) / gaussian_median * (1 + 5 / spare + 60 / (spare * spare * spare))};
}

// The median takes outliers for a wider scatter. This refits to the points within three scales,
// and takes the scale from those alone, until they are the same points.
template <int D>
Start<D> trim(TrialSet<D>& set, const Jury<D>& jury, Start<D> start) {
  constexpr int kMostTrims = 8;
  // The part of a Gaussian's variance that lies within three standard deviations.
  const double kept_variance = D == 2 ? 0.9733 : 0.9494;
  const bool exact = start.scale <= 16 * kEpsilon * largest_magnitude(start.line.point.high);
  const double step = exact ? 1.01 * Rounding<D>(jury.points(), start.line).reach() : 0;
  double cut = 3;
  for (int round = 0; round < kMostTrims; ++round) {
    const double limit2 = cut * start.scale * cut * start.scale;
    const auto kept = [&](Pack distance2, Pack prior) {
      return select(distance2 * prior <= limit2 || distance2 <= step * step, Pack(1.0), 0.0);
    };
    const auto line = set.line_of(set.reweigh(start.line, kept).scatter);
    if (!line) break;
    const auto [votes, squares] =
        set.template sum<2>(jury.thinned() ? jury.points() : set.cloud, *line,
                            [&](auto& sums, const Offsets<D>& at, Pack prior) {
                              const Pack vote = jury.vote(prior) * kept(at.distance2, prior);
                              sums[0] += vote;
                              sums[1] += vote * prior * at.distance2;
                            });
    const double spare = votes - set.needed();
    if (spare < 1) break;
    const double last_scale = start.scale;
    start = {*line, sqrt(squares / (spare * (D - 1) * kept_variance))};
    cut = 3 + 12 / spare;  // a scale from few points may well be too small
    if (abs(start.scale - last_scale) <= 1e-3 * last_scale) break;
  }
  start.scale = max(start.scale, step / sqrt(12.0));  // the noise of rounding itself
  return start;
}

}  // namespace fitline::FITLINE_ISA
