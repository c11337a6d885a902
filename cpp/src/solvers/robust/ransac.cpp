// RANSAC (Fischler and Bolles): of lines through random pairs, the one with most points within
// the threshold, optimised locally (Chum, Matas and Kittler) and refitted until those points
// settle.
#include "solvers/robust/outcome.hpp"
#include "solvers/robust/robust.hpp"
#include "solvers/robust/sandwich.hpp"

namespace fitline::FITLINE_ISA {
namespace {

// Each refit lowers Σ min(distance², threshold²), so the inliers settle, mostly within ten.
constexpr int kMostRefits = 500;
constexpr int kMostRestarts = 16;

// The trials after which a sample of inliers alone has been drawn, with the given confidence.
double trials_needed(double confidence, double inliers, double count, int sample) {
  const double clean = inliers / count * (sample == 2 ? (inliers - 1) / (count - 1) : 1);
  return clean >= 1 ? 0 : std::log1p(-confidence) / std::log1p(-clean);
}

template <int D>
class Consensus {
 public:
  Consensus(const RansacOptions& options, const Set<D>& given, TrialSet<D>& set)
      : options_(options),
        given_(given),
        set_(set),
        threshold_(options.threshold / set.cloud.placement.unit),
        cone_(options.cone),
        random_(options.seed) {}

  // Leaves the cloud's weights positive for the inliers alone.
  RobustFit<D> find() {
    const bool sure = sample();
    if (drawn_) {
      const TrialLine<D> drawn = *drawn_;
      polish(drawn, 2);
      if (best_.inliers < most_ || set_.cloud.count <= kBlockRows) polish(drawn, 1);
      match_plain_fit();
    }
    if (best_.line) best_.scatter.count = keep_within(*best_.line, 1).scatter.count;
    RobustFit<D> fit{line_record(given_, set_.cloud, best_.scatter, sure && best_.settled)};
    if (best_.scatter.count <= set_.needed()) {
      withdraw(fit.line, Status::too_few);  // any sample agrees with itself
    } else if (best_.line) {
      fit.errors = errors_of(*best_.line, best_.scatter.count);
    }
    return fit;
  }

 private:
  struct Candidate {
    std::optional<TrialLine<D>> line;
    Scatter<double, D> scatter = Scatter<double, D>::empty();
    double inliers = 0;
    bool settled = false;
    bool plain = false;  // fitted to all the points, and not to its inliers
  };

  // It may stop short once the count can no longer pass `to_beat`.
  [[nodiscard]] double count_inliers(const TrialLine<D>& line, double to_beat = 0) const {
    const double limit2 = threshold_ * threshold_;
    const auto add = [=](auto& sums, const Offsets<D>& at, Pack prior) {
      sums[0] += Pack(at.distance2 <= limit2 && prior > 0.0);
    };
    const Index count = set_.cloud.count;
    const Index part = ceil_div(count - static_cast<Index>(0.9 * to_beat), kBlockRows) * kBlockRows;
    double inliers = 0;
    for (Index done = 0; done < count && inliers + static_cast<double>(count - done) > to_beat;
         done += part)
      inliers += set_.template sum<1>(set_.cloud, line, add, done, part)[0];
    return inliers;
  }

  auto keep_within(const TrialLine<D>& line, double thresholds) {
    const double limit2 = thresholds * threshold_ * thresholds * threshold_;
    return set_.reweigh(line, [=](Pack distance2, Pack) {
      return select(distance2 <= limit2, Pack(1.0), Pack(0.0));
    });
  }

  // Returns whether it reached the confidence.
  bool sample() {
    double needed = kInfinity;
    Index trials = 0;
    for (; trials < options_.max_trials && static_cast<double>(trials) < needed; ++trials) {
      if (trials % 64 == 63) given_.team.checkpoint();
      const TrialLine<D> trial = set_.draw(random_, set_.cloud);
      double inliers = cone_.admits(trial.direction) ? count_inliers(trial, most_) : 0;
      if (inliers > most_ && cone_.limits()) {  // its points may turn out to lie along another line
        polish(trial, 1);
        inliers = best_.inliers;
      }
      if (inliers <= most_) continue;
      most_ = inliers;
      drawn_ = trial;
      needed = trials_needed(options_.confidence, most_, static_cast<double>(set_.cloud.count),
                             set_.needed());
    }
    return static_cast<double>(trials) >= needed;
  }

  // Refits until the inliers settle. Before that it takes the points within `reach` thresholds, for
  // as long as they grow, which frees a line that runs slantwise through a band.
  void polish(const TrialLine<D>& start, double reach) {
    Candidate next{start};
    for (int round = 0; next.line && !next.settled && round < kMostRefits; ++round) {
      const auto refit = keep_within(*next.line, reach);
      const bool settled = reach == 1 && round > 0 && refit.changed == 0;
      if (refit.scatter.count <= 1.02 * max(next.inliers, most_)) reach = 1;
      next = {set_.line_of(refit.scatter), refit.scatter, refit.scatter.count, settled};
    }
    if (next.inliers > best_.inliers && (!next.line || cone_.admits(next.line->direction)))
      best_ = next;
  }

  // The result holds as many points as the least-squares line of them all. Refits lower a sum of
  // squares and may shed a few, so if none holds as many, the result is that line itself.
  void match_plain_fit() {
    const auto count = static_cast<double>(set_.cloud.count);
    if (best_.inliers == count) return;
    const Scatter<double, D> all = set_.weigh_plainly();
    const auto plain = set_.line_of(all);
    // Seen from far sentinels, all other points would round onto it.
    if (!plain || !cone_.admits(plain->direction) ||
        1024 * kEpsilon * plain->spread * sqrt(count) > threshold_)
      return;
    const double held = count_inliers(*plain);
    if (held > best_.inliers) polish(*plain, 1);
    // Of many points, other starts gain too small a share to pay for themselves.
    const double enough = set_.cloud.count <= kBlockRows ? held : 0.99 * held;
    for (int start = 0; start < kMostRestarts && best_.inliers < enough; ++start)
      polish(set_.draw(random_, set_.cloud), 1);
    if (best_.inliers < held) best_ = {plain, all, held, true, true};
  }

  // The weight falls from 1 to 0 at the threshold, so the sandwich needs the density of the points
  // there. A triangular kernel gives it.
  [[nodiscard]] RobustErrors<D> errors_of(const TrialLine<D>& line, double count) const {
    if (best_.plain) {
      return sandwich_errors(set_, line, static_cast<double>(set_.cloud.count),
                             [](Pack, Pack) { return Influence{1.0, 0.0, 1.0}; });
    }
    const double threshold = threshold_;
    const double per_width = 1 / (threshold * min(0.9, 1.5 * std::pow(count, -0.2)));
    return sandwich_errors(set_, line, count, [=](Pack distance2, Pack) {
      const Pack distance = sqrt(distance2);
      const Pack weight = select(distance <= threshold, Pack(1.0), Pack(0.0));
      const Pack kernel = max(1.0 - abs(distance - threshold) * per_width, Pack(0.0)) * per_width;
      return Influence{weight, -distance * kernel, weight};
    });
  }

  const RansacOptions& options_;
  const Set<D>& given_;
  TrialSet<D>& set_;
  double threshold_;
  ConeTest<D> cone_;
  Random random_;
  std::optional<TrialLine<D>> drawn_;  // the best line through a sample
  double most_ = 0;                    // its inliers
  Candidate best_;
};

}  // namespace

template <int D>
RobustFit<D> solve_ransac(const RansacOptions& options, const Set<D>& set, bool* inliers) {
  TrialSet<D> trials(set);
  RobustFit<D> fit =
      trials.has_choice()
          ? Consensus<D>(options, set, trials).find()
          : RobustFit<D>{line_record(set, trials.cloud, trials.weigh_plainly(), true)};
  Vec<double, D> direction;
  std::copy_n(&fit.line[LineColumns(D).direction], D, direction.begin());
  if (has_line(fit.line) && !trials.has_choice() && !ConeTest<D>(options.cone).admits(direction))
    withdraw(fit.line, Status::too_few);
  if (has_line(fit.line) && inliers != nullptr)
    export_weights(set, trials.cloud, inliers, [](double weight) { return weight > 0; });
  return fit;
}

template RobustFit<2> solve_ransac(const RansacOptions&, const Set<2>&, bool*);
template RobustFit<3> solve_ransac(const RansacOptions&, const Set<3>&, bool*);

}  // namespace fitline::FITLINE_ISA
