// M-estimates of a line, by iteratively reweighted least squares from a high-breakdown start.
// Every loss is concave in the squared distance, so each step lowers it: the last is the best.
#include "solvers/robust/least_distance.hpp"
#include "solvers/robust/losses.hpp"
#include "solvers/robust/outcome.hpp"
#include "solvers/robust/robust.hpp"
#include "solvers/robust/sandwich.hpp"

namespace fitline::FITLINE_ISA {
namespace {

constexpr int kMostSteps = 500;

// (distance / scale)² for a point with that prior weight. With a scale of 0, only 0 is near.
struct Standardiser {
  double inverse2;

  explicit Standardiser(double scale) : inverse2(1 / max(scale * scale, 0x1p-900)) {}
  FITLINE_INLINE Pack operator()(Pack distance2, Pack prior) const {
    return distance2 * prior * inverse2;
  }
};

// How far `next` lies from `line`, squared, over the extent of the points.
template <int D>
double movement2(const TrialLine<D>& line, const TrialLine<D>& next) {
  Vec<double, D> shift;
  for (int j = 0; j < D; ++j) {
    shift[j] = (next.point.high[j] - line.point.high[j]) + (next.point.low[j] - line.point.low[j]);
  }
  double sum = 0;
  for (const Vec<double, D>& axis : line.across) {
    const Vec<double, 2> moved = {dot(axis, shift), dot(axis, next.direction) * next.spread};
    sum += dot(moved, moved);
  }
  return sum;
}

template <int D>
typename LeastDistance<D>::Outcome iterate(TrialSet<D>& set, const RobustOptions& options,
                                           Start<D> start) {
  const Standardiser standardise(start.scale);
  const Loss loss = options.loss;
  const bool exact = start.scale == 0;
  TrialLine<D> line = start.line;
  for (int step = 1;; ++step) {
    const auto scatter = set.reweigh(line,
                                     [&](Pack distance2, Pack prior) {
                                       if (exact)
                                         return select(distance2 == 0.0, Pack(1.0), Pack(0.0));
                                       return loss_weight(loss, standardise(distance2, prior));
                                     })
                             .scatter;
    const auto next = set.line_of(scatter);
    if (!next || exact) return {scatter, true};
    const double tolerance =
        options.tolerance * min(start.scale, next->spread) + 16 * kEpsilon * next->spread;
    const bool converged = movement2(line, *next) <= tolerance * tolerance;
    if (converged || step == kMostSteps) return {scatter, converged};
    line = *next;
  }
}

// For a loss at that scale.
template <int D>
RobustErrors<D> smooth_errors(const TrialSet<D>& set, const TrialLine<D>& line, Loss loss,
                              double scale, double count) {
  constexpr double kStep = 0x1p-20;
  const Standardiser standardise(scale);
  return sandwich_errors(set, line, count, [&](Pack distance2, Pack prior) {
    const Pack u2 = standardise(distance2, prior);
    const Pack weight = loss_weight(loss, u2);
    const Pack bend = (loss_weight(loss, u2 * (1 + 2 * kStep)) - weight) * (1 / kStep);
    if (loss != Loss::l1) return Influence{weight, bend, weight};
    // The points that the line has drawn onto itself overstate the density about it.
    const Pack share = select(u2 > 1e-4, Pack(1.0), Pack(D == 2 ? 0.5 : 0.0));
    return Influence{share * weight, share * bend, kL1Bend * inverse_or_zero(sqrt(u2))};
  });
}

template <int D>
RobustErrors<D> errors_of(const TrialSet<D>& set, TrialLine<D> line, Loss loss, double scale,
                          double count) {
  const auto none = filled<D - 1>(count > set.needed() ? 0 : kNaN);
  if (scale == 0) return {none, none};
  if (loss != Loss::l1) return smooth_errors(set, line, loss, scale, count);
  double waist = 0;
  if (set.needed() == 2) {  // its point lies between the few that are on it, and not in the middle
    const Standardiser standardise(scale);
    const auto [total, moment] =
        set.template sum<2>(set.cloud, line, [&](auto& sums, const Offsets<D>& at, Pack prior) {
          const Pack weight = prior * loss_weight(loss, standardise(at.distance2, prior));
          sums[0] += weight;
          sums[1] += weight * at.along;
        });
    waist = moment / total;
    for (int j = 0; j < D; ++j)
      advance(line.point.high[j], line.point.low[j], waist * line.direction[j]);
  }
  auto errors = smooth_errors(set, line, loss, scale, count);
  errors.waist = waist * dot(oriented(line.direction), line.direction) * set.cloud.placement.unit;
  if constexpr (D == 3) {  // the quieter axis needs less smoothing
    const int quieter = errors.direction[0] < errors.direction[1] ? 0 : 1;
    const RobustErrors<D> finer = smooth_errors(set, line, loss, scale / 2, count);
    errors.direction[quieter] = finer.direction[quieter];
    errors.position[quieter] = finer.position[quieter];
  }
  return errors;
}

template <int D>
RobustFit<D> estimate(const RobustOptions& options, const Set<D>& given, TrialSet<D>& set) {
  const double unit = set.cloud.placement.unit;
  if (!set.has_choice()) {
    return {line_record(given, set.cloud, set.weigh_plainly(), true),
            {},
            options.scale > 0 ? options.scale : kNaN};
  }
  const Jury<D> jury(set.cloud);
  Start<D> start = least_median(set, jury);
  if (options.scale > 0) {
    start.scale = options.scale / unit;
  } else {
    start = trim(set, jury, start);
  }
  const auto [scatter, converged] =
      options.loss == Loss::l1
          ? LeastDistance<D>(set, start.line).solve(jury.points(), options.all_pairs_points)
          : iterate(set, options, start);
  const auto line = options.standard_error ? set.line_of(scatter) : std::nullopt;
  return {
      line_record(given, set.cloud, scatter, converged),
      line ? errors_of(set, *line, options.loss, start.scale, scatter.count) : RobustErrors<D>(),
      options.scale > 0 ? options.scale : start.scale * unit};
}

}  // namespace

template <int D>
RobustFit<D> solve_m_estimate(const RobustOptions& options, const Set<D>& set, double* weights) {
  TrialSet<D> trials(set);
  const RobustFit<D> result = estimate(options, set, trials);
  if (!has_line(result.line)) return {result.line};
  const double mean_weight = trials.cloud.mean_weight;
  if (weights != nullptr)
    export_weights(set, trials.cloud, weights, [&](double weight) { return weight * mean_weight; });
  return result;
}

template RobustFit<2> solve_m_estimate(const RobustOptions&, const Set<2>&, double*);
template RobustFit<3> solve_m_estimate(const RobustOptions&, const Set<3>&, double*);

}  // namespace fitline::FITLINE_ISA
