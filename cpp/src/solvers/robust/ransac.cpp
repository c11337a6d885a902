// RANSAC (Fischler and Bolles): of lines through random pairs, the one with most points within
// the threshold, refitted to those points until they no longer change.
#include "kernels/entry_points.hpp"
#include "solvers/robust/trial_lines.hpp"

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
bool find_consensus(TrialSet<D>& set, const Job& job, const RansacOptions& options, Index fit) {
  const double threshold = options.threshold / set.cloud.placement.unit;
  const double limit2 = threshold * threshold;
  Random random(options.seed);
  std::optional<TrialLine<D>> line;
  double most = 0;
  double needed = kInfinity;
  Index trials = 0;
  for (; trials < options.max_trials && static_cast<double>(trials) < needed; ++trials) {
    if (trials % 64 == 63) job.team.checkpoint();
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
  if (line) {
    line->point.low = {};  // the inliers are those of the line as it is reported, rounded
    scatter.count = set.reweigh(*line, within).scatter.count;
  }
  const bool found = set.store(scatter, settled && static_cast<double>(trials) >= needed);
  if (scatter.count > set.needed()) return found;
  restate(job.table, fit, Status::too_few, true);  // any sample agrees with itself
  return false;
}

template <int D>
void fit_set(const Job& job, const RansacOptions& options, bool* inliers, Index fit,
             const Rows& rows) {
  TrialSet<D> set(job, fit, rows);
  if (set.has_choice() ? find_consensus(set, job, options, fit) : set.store_plain()) {
    set.export_weights(inliers, [](double weight) { return weight > 0; });
  }
}

}  // namespace

void ransac(const Job& job, const RansacOptions& options, bool* inliers) {
  for_each_set(job.selection, job.team, 100, [&](Index fit, const Rows& rows) {
    (job.source.width == 2 ? fit_set<2> : fit_set<3>)(job, options, inliers, fit, rows);
  });
}

}  // namespace fitline::FITLINE_ISA
