// York's line: the least chi² = Σ (y - a - b x)² / var(y - b x), with errors in x and y.
//
// chi² can have several minima in the slope, so York's iteration is not enough. This is a branch
// and bound over all directions, in two charts with slopes t from -1 to 1. On an interval, each
// point's least weight gives a lower bound. An interval that survives is halved until the weights
// are nearly constant on it. There chi² is nearly quadratic, and its derivative brackets a minimum.
#include "solvers/errors/york.hpp"

#include <queue>

namespace fitline::FITLINE_ISA {
namespace {

struct Trial {
  bool steep = false;
  double t = 0;
  double chi2 = kInfinity;
  double gradient = 0;
};

struct Interval {
  bool steep;
  double low;
  double high;
  double bound;
  bool smooth;

  bool operator<(const Interval& other) const { return bound > other.bound; }
};

class YorkSearch {
 public:
  // A `free` line may move; any other passes through the points' origin.
  YorkSearch(const ErrorPoints<2>& points, bool free) : points_(points), free_(free) {}

  Trial minimise() {
    std::priority_queue<Interval> open;
    for (const bool steep : {false, true}) {
      open.push(survey(steep, -1, 0));
      open.push(survey(steep, 0, 1));
    }
    while (!open.empty() && open.top().bound <= best_.chi2) {
      const Interval interval = open.top();
      open.pop();
      if (interval.smooth) {
        descend(trial(interval.steep, interval.low), trial(interval.steep, interval.high));
      } else {
        const double middle = (interval.low + interval.high) / 2;
        open.push(survey(interval.steep, interval.low, middle));
        open.push(survey(interval.steep, middle, interval.high));
      }
    }
    flat_ = open.empty() && worst_ <= best_.chi2 * (1 + kAmbiguousGap);
    return best_;
  }

  // Whether every direction fits equally well.
  [[nodiscard]] bool flat() const { return flat_; }

  // Where `describe` last found the weighted centroid.
  [[nodiscard]] const Vec<double, 2>& centre() const { return centre_; }

  YorkErrors<double> describe(bool steep, double slope) {
    for (int round = 0; free_ && round < 6; ++round) {
      const auto [w, wu, wv] = points_.sum<3>(steep, centre_, [&](auto& sums, const YorkPack& p) {
        const Pack weight = p.used / p.variance(slope);
        add_to(sums, {weight, weight * p.u, weight * p.v});
      });
      const Vec<double, 2> before = std::exchange(
          centre_, {centre_[0] + (steep ? wv : wu) / w, centre_[1] + (steep ? wu : wv) / w});
      // Beside an exact point, even the rounding of this step would show in chi².
      const double rounding =
          kEpsilon * (abs(centre_[0] - before[0]) + abs(centre_[1] - before[1]));
      if (w * rounding * rounding <= kEpsilon * best_.chi2) break;
    }
    return york_errors(slope, free_, [&]<std::size_t K>(std::array<double, K>, const auto& add) {
      return points_.sum<K>(steep, centre_, add);
    });
  }

 private:
  [[nodiscard]] Interval survey(bool steep, double low, double high) const {
    const double middle = (low + high) / 2;
    const double half = (high - low) / 2;
    const auto [w, wu, wr, wuu, wur, wrr,
                rough] = points_.sum<7>(steep, centre_, [&](auto& sums, const YorkPack& p) {
      // A variance is convex in t, and its root changes no faster than error_u.
      const Pack at_low = p.variance(low);
      const Pack at_high = p.variance(high);
      const Pack weight = p.used / max(at_low, at_high);
      const Pack r = mul_sub(Pack(middle), p.u, p.v);
      const Pack change = p.error_u * (10 * half);
      add_to(sums, {weight, weight * p.u, weight * r, weight * p.u * p.u, weight * p.u * r,
                    weight * r * r, select(change * change > min(at_low, at_high), p.used, 0.0)});
    });
    const double shift = free_ ? 1 / w : 0;
    const double uu = wuu - wu * wu * shift;
    const double ur = wur - wu * wr * shift;
    const double rr = wrr - wr * wr * shift;
    const double step = uu > 0 ? std::clamp(ur / uu, -half, half) : 0;
    const double rounding = 1e-13 * (wrr + half * half * wuu);
    return {steep, low, high, rr - step * (2 * ur - step * uu) - rounding,
            rough == 0 || half < 0x1p-30};
  }

  Trial trial(bool steep, double t) {
    for (int round = 0;; ++round) {
      const auto [w, wu, wr, wur, wrr, q, qr, qrr] =
          points_.sum<8>(steep, centre_, [&](auto& sums, const YorkPack& p) {
            const Pack weight = p.used / p.variance(t);
            const Pack r = mul_sub(Pack(t), p.u, p.v);
            const Pack bend = weight * weight * p.variance_slope(t);
            add_to(sums, {weight, weight * p.u, weight * r, weight * r * p.u, weight * r * r, bend,
                          bend * r, bend * r * r});
          });
      const double mean = free_ ? wr / w : 0;
      const double chi2 = wrr - mean * wr;
      if (chi2 >= wrr / 16 || round == 6) {
        const double gradient = -2 * ((wur - mean * wu) + (qrr - mean * (2 * qr - mean * q)));
        worst_ = max(worst_, chi2);
        return {steep, t, max(chi2, 0.0), gradient};
      }
      // The sums cancelled: take them again from the weighted centroid.
      centre_[steep ? 1 : 0] += wu / w;
      centre_[steep ? 0 : 1] += mean + t * (wu / w);
    }
  }

  // Near a minimum chi² is flat to rounding, so a mere end point must be clearly better to win.
  void descend(Trial a, Trial b) {
    for (const Trial& end : {a, b}) {
      if (end.chi2 < best_.chi2 * (1 - kAmbiguousGap)) best_ = end;
    }
    if (!(a.gradient <= 0 && b.gradient > 0)) return;

    // The secant method, with bisection where it would leave the bracket or crawls.
    Trial previous = -a.gradient < b.gradient ? b : a;
    Trial latest = -a.gradient < b.gradient ? a : b;
    for (int step = 0; latest.gradient != 0 && b.t - a.t > kEpsilon; ++step) {
      double t = latest.t -
                 latest.gradient * (latest.t - previous.t) / (latest.gradient - previous.gradient);
      if (abs(t - latest.t) <= kEpsilon * abs(t) / 2) break;
      if (!(t > a.t && t < b.t) || step > 16) t = (a.t + b.t) / 2;
      previous = std::exchange(latest, trial(a.steep, t));
      (latest.gradient <= 0 ? a : b) = latest;
      if (abs(t - previous.t) <= 2 * kEpsilon) break;
    }
    if (latest.chi2 <= best_.chi2 * (1 + 2 * kAmbiguousGap)) best_ = latest;
  }

  const ErrorPoints<2>& points_;
  bool free_;
  Vec<double, 2> centre_ = {};
  Trial best_;
  double worst_ = 0;
  bool flat_ = false;
};

}  // namespace

Solution<double, 2> york_solution(const ErrorPoints<2>& points, bool free) {
  YorkSearch search(points, free);
  const Trial best = search.minimise();
  const YorkErrors<double> line = search.describe(best.steep, best.t);
  return {.point = {search.centre(), {}},
          .direction = {best.steep ? best.t : 1, best.steep ? 1 : best.t},
          .axis = best.steep ? 1.0 : 0.0,
          .modes = {line.height_error, -line.waist * line.slope_error, line.slope_error},
          .root_chi2 = sqrt(line.chi2),
          .noise = line.noise * line.noise,
          .status = code<double>(search.flat() ? Status::disc : Status::ok)};
}

RegressionRecord solve_york(const TimeScale& scale, const Set<2>& set) {
  ErrorPoints<2> points(set.source, set.rows, set.team);

  // The unweighted regression gives the statuses, and the spreads behind r.
  RegressionRecord record =
      solve_regression(Assumptions({.scale = scale}), points.moments(), set.conditions);
  if (status_of(record[kTally]) != Status::ok) return record;
  if (!points.has_errors()) {
    withdraw(record, Status::no_errors);
    return record;
  }

  const bool free = set.conditions.through == nullptr;
  points.place(set.conditions.through);
  YorkSearch search(points, free);
  const Trial best = search.minimise();
  if (!search.flat() && best.steep && abs(best.t) <= 4 * kEpsilon) {
    withdraw(record, Status::vertical);
    return record;
  }
  if (search.flat()) set_status(record, Status::disc);

  const double slope = search.flat() ? 0 : (best.steep ? 1 / best.t : best.t);
  const YorkLine<double> line{slope, search.describe(false, slope), points.unit(),
                              points.error_unit()};
  SplitPoint<double, 2> centre = points.restore(search.centre());
  for (int j = 0; j < 2; ++j) shift(centre.high[j], centre.low[j], set.source.origins[j]);
  line.write(free ? &centre : nullptr, scale.ticks(), record);
  withdraw_if_lost(record, RegressionColumns::kSlope);
  return record;
}

}  // namespace fitline::FITLINE_ISA
