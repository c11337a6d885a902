// Where a robust fit starts: a line and a scale that nearly half of the points cannot move.
// A point's residual is its distance times the root of its prior weight.
#pragma once

#include "fitline/simd/select.hpp"
#include "fitline/simd/trial_lines.hpp"

namespace fitline::FITLINE_ISA {

// Trial lines are judged on at most this many points.
inline constexpr Index kJuryPoints = 1024;

// One point from each of kJuryPoints equal stretches, or none if the cloud is no larger.
template <int D>
std::optional<Cloud<D>> jury_of(const Cloud<D>& cloud) {
  if (cloud.count <= kJuryPoints) return std::nullopt;
  Cloud<D> jury(kJuryPoints, true);
  Random random(1);
  for (Index i = 0; i < kJuryPoints; ++i) {
    const Index first = i * cloud.count / kJuryPoints;
    const Index chosen = first + random.below((i + 1) * cloud.count / kJuryPoints - first);
    UNROLLED_FOR (int j = 0; j < D; ++j) jury.plane[j][i] = cloud.plane[j][chosen];
    jury.prior[i] = cloud.prior[chosen];
  }
  jury.count = kJuryPoints;
  jury.pad();
  return jury;
}

// Calls judge(line) for the lines through all pairs if there are at most `budget`, and else for
// that many drawn with a fixed seed. Returns whether it tried all.
template <int D, class Judge>
bool try_pairs(const TrialSet<D>& set, Index budget, const Judge& judge) {
  const Index count = set.cloud.count;
  if ((set.needed() == 1 ? count : count * (count - 1) / 2) > budget) {
    Random random(0);
    for (Index trial = 0; trial < budget; ++trial) judge(set.draw(random));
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
Start<D> least_median(const TrialSet<D>& set, const Cloud<D>& jury) {
  // With half of the points outliers, 48 pairs all miss the line one time in a million.
  constexpr Index kPairs = 48;
  const Index half = std::max<Index>(jury.count / 2, set.needed()) + 1;
  const Planes<double, D> reader = jury.reader();
  double* residuals = jury.weight;
  std::optional<TrialLine<D>> best;
  double median2 = kInfinity;
  Index exact = 0;  // among lines with a median of 0, more points on the line is better
  try_pairs(set, kPairs, [&](const TrialLine<D> line) {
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
  // The median of a half-normal and of a Rayleigh distance, and Rousseeuw's small-sample factor.
  const double gaussian_median = D == 2 ? 0.6745 : 1.1774;
  const double spare = static_cast<double>(jury.count - set.needed());
  return {best.value(), sqrt(median2) / gaussian_median * (1 + 5 / spare)};
}

// The median takes outliers for a wider scatter. This refits to the points within three scales,
// and takes the scale from those alone, until they are the same points.
template <int D>
Start<D> trim(TrialSet<D>& set, Start<D> start) {
  constexpr int kMostTrims = 8;
  // The part of a Gaussian's variance that lies within three standard deviations.
  const double kept_variance = D == 2 ? 0.9733 : 0.9494;
  double cut = 3;
  for (int round = 0; round < kMostTrims; ++round) {
    const double limit2 = cut * start.scale * cut * start.scale;
    const auto [scatter, changed] = set.reweigh(start.line, [&](Pack distance2, Pack prior) {
      return select(distance2 * prior <= limit2, Pack(1.0), Pack(0.0));
    });
    const double spare = scatter.count - set.needed();
    const auto line = set.line_of(scatter);
    if (!line || spare < 1 || start.scale == 0) break;
    const double last_scale = start.scale;
    start = {*line, line->rms * sqrt(scatter.weight / (spare * (D - 1) * kept_variance))};
    cut = 3 + 6 / spare;  // a scale from few points may well be too small
    if (round > 0 && (changed == 0 || abs(start.scale - last_scale) < 1e-3 * last_scale)) break;
  }
  return start;
}

}  // namespace fitline::FITLINE_ISA
