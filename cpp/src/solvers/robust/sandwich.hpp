// The standard errors of a robust line, by Huber's sandwich.
//
// Toward each axis across it, the line solves Σ w t r = 0, where a point of weight w lies t along
// the line and r along that axis. Turning the line changes that sum at the rate
// Σ w (t² - r²) + Σ d w'(d) t² r² / d², where d is the point's distance.
#pragma once

#include "solvers/robust/robust.hpp"
#include "solvers/robust/trial_set.hpp"

namespace fitline::FITLINE_ISA {

// Of points at some distances d, before their prior weights.
struct Influence {
  Pack weight;
  Pack bend;  // d w'(d)
  Pack pull;  // the weight again, unless that had to be smoothed to have a derivative
};

// For influence(distance², prior), and a line that was fitted to `count` points.
template <int D, class Weigh>
RobustErrors<D> sandwich_errors(const TrialSet<D>& set, const TrialLine<D>& line, double count,
                                const Weigh& influence) {
  enum : std::uint8_t {
    kWeight,
    kPriors,
    kLevers,
    kSquares,
    kBend,
    kLeverBend,
    kPulls,
    kLeverPulls,
    kTerms
  };
  const double per_spread = 1 / line.spread;
  const auto sums = set.template sum<kTerms*(D - 1)>(
      set.cloud, line, [&](auto& all, const Offsets<D>& at, Pack prior) {
        const Influence of = influence(at.distance2, prior);
        const PackMask counts = prior > 0.0 && (of.weight > 0.0 || of.bend < 0.0);
        const Pack t = select(counts, at.along * per_spread, 0.0);
        const Pack weight = select(counts, of.weight, 0.0);
        const Pack lever = prior * t * t;
        const Pack bend = select(counts, of.bend * inverse_or_zero(at.distance2), 0.0);
        UNROLLED_FOR (int k = 0; k < D - 1; ++k) {
          const Pack r = select(counts && at.distance2 > 0.0, at.across[k], 0.0);
          const Pack squares = prior * (r * per_spread) * (r * per_spread);
          const Pack pulls = of.pull * of.pull * squares;
          const Vec<Pack, kTerms> terms = {weight,
                                           weight * prior,
                                           weight * lever,
                                           weight * squares,
                                           bend * r * r * prior,
                                           bend * r * r * lever,
                                           pulls,
                                           pulls * lever};
          UNROLLED_FOR (int i = 0; i < kTerms; ++i) all[k * kTerms + i] += terms[i];
        }
      });

  RobustErrors<D> errors;
  const double spare = count - set.needed();
  const double dropped = static_cast<double>(set.cloud.count) - count;
  // A few points may agree by luck, the more so if others were dropped. The terms are from the
  // simulations in tests/calibration.py.
  const double per_spare2 = 1 / (spare * spare);
  const double caution =
      1 + min(14 * per_spare2, 0.6) + (2 + 8 * per_spare2) * min(dropped, spare) * per_spare2;
  for (int k = 0; k < D - 1; ++k) {
    const double* sum = &sums[k * kTerms];
    // Each part also has a pooled form, for noise that is the same all along the line. That one is
    // steadier, so the less favourable of the two is taken.
    const double mean_lever = sum[kLevers] / sum[kWeight];
    const double meat = max(sum[kLeverPulls], sum[kPulls] * mean_lever);
    const double gap = sum[kLevers] - sum[kSquares];
    const double bread =
        max(gap + min(sum[kLeverBend], sum[kBend] / sum[kPriors] * sum[kLevers]), 0.15 * gap);
    errors.direction[k] =
        spare > 0 && gap > 0 ? sqrt(meat * count / spare) / bread * caution : kNaN;
    // The two stand in the same ratio as a plain fit's.
    errors.position[k] = errors.direction[k] * gap / sqrt(sum[kLevers] * sum[kPriors]) *
                         line.spread * set.cloud.placement.unit;
  }
  return errors;
}

}  // namespace fitline::FITLINE_ISA
