// RANSAC (Fischler and Bolles): of lines through random pairs, the one with most points within
// the threshold, refitted to those points until they no longer change.
#include "solvers/robust/outcome.hpp"
#include "solvers/robust/robust.hpp"
#include "solvers/robust/trial_set.hpp"

namespace fitline::FITLINE_ISA {
namespace {

// Each refit lowers Σ min(distance², threshold²), so the inliers settle, mostly within ten.
constexpr int kMostRefits = 500;

// The trials after which a sample of inliers alone has been drawn, with the given confidence.
double trials_needed(double confidence, double inliers, double count, int sample) {
  const double clean = inliers / count * (sample == 2 ? (inliers - 1) / (count - 1) : 1);
  return clean >= 1 ? 0 : std::log1p(-confidence) / std::log1p(-clean);
}

template <int D>
LineRecord<D> find_consensus(const RansacOptions& options, const Set<D>& given, TrialSet<D>& set) {
  const double threshold = options.threshold / set.cloud.placement.unit;
  const double limit2 = threshold * threshold;
  Random random(options.seed);
  std::optional<TrialLine<D>> line;
  double most = 0;
  double needed = kInfinity;
  Index trials = 0;
  for (; trials < options.max_trials && static_cast<double>(trials) < needed; ++trials) {
    if (trials % 64 == 63) given.team.checkpoint();
    const TrialLine<D> trial = set.draw(random, set.cloud);
    const auto [inliers] =
        set.template sum<1>(set.cloud, trial, [&](auto& sums, Offsets at, Pack prior) {
          sums[0] = select(at.distance2 <= limit2 && prior > 0.0, sums[0] + 1.0, sums[0]);
        });
    if (inliers <= most) continue;
    most = inliers;
    line = trial;
    needed =
        trials_needed(options.confidence, most, static_cast<double>(set.cloud.count), set.needed());
  }

  const auto within = [&](Pack distance2, Pack) {
    return select(distance2 <= limit2, Pack(1.0), Pack(0.0));
  };
  auto scatter = Scatter<double, D>::empty();
  bool settled = false;
  for (int round = 0; line && !settled && round < kMostRefits; ++round) {
    const auto refit = set.reweigh(*line, within);
    scatter = refit.scatter;
    settled = refit.changed == 0;
    line = set.line_of(scatter);
  }
  if (line) scatter.count = set.reweigh(*line, within).scatter.count;
  LineRecord<D> record =
      line_record(given, set.cloud, scatter, settled && static_cast<double>(trials) >= needed);
  if (scatter.count <= set.needed())
    withdraw(record, Status::too_few);  // any sample agrees with itself
  return record;
}

}  // namespace

template <int D>
LineRecord<D> solve_ransac(const RansacOptions& options, const Set<D>& set, bool* inliers) {
  TrialSet<D> trials(set);
  const LineRecord<D> record = trials.has_choice()
                                   ? find_consensus(options, set, trials)
                                   : line_record(set, trials.cloud, trials.weigh_plainly(), true);
  if (has_line(record) && inliers != nullptr)
    export_weights(set, trials.cloud, inliers, [](double weight) { return weight > 0; });
  return record;
}

template LineRecord<2> solve_ransac(const RansacOptions&, const Set<2>&, bool*);
template LineRecord<3> solve_ransac(const RansacOptions&, const Set<3>&, bool*);

}  // namespace fitline::FITLINE_ISA
