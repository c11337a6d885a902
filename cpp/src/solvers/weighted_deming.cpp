// Linnet's weighted Deming regression, for errors in proportion to the values, and its jackknife.
//
// Each point weighs as the inverse square of its estimated true value. That depends on the line, so
// the two are iterated, for all the points and again for each replicate. A replicate that hardly
// moves the line takes the others' sums from their Taylor series, which keeps the time linear.
#include "moments/of_cloud.hpp"
#include "platform/fold.hpp"
#include "solvers/cholesky.hpp"
#include "solvers/regression.hpp"

namespace fitline::FITLINE_ISA {
namespace {

using Columns = RegressionColumns;

// The height at the frame's centre, and the slope, both less the frame's.
using Change = Vec<double, 2>;
using Products = Vec<double, 6>;  // the weighted sums of the squares of (1, run, residual)

class WeightedDeming {
 public:
  WeightedDeming(const Assumptions& assumed, const Set<2>& set, const Cloud<2>& cloud)
      : assumed_(assumed),
        set_(set),
        cloud_(cloud),
        ratio_(1 / (assumed.error_ratio * assumed.error_ratio)) {
    for (int j = 0; j < 2; ++j)
      zero_[j] = (cloud.placement.anchor[j] + set.source.origins[j]) / cloud.placement.unit;
  }

  // From the unweighted fit, in the cloud's units.
  RegressionRecord solve(const Vec<double, 2>& centre, double slope) {
    centre_ = centre;
    slope_ = slope;
    // The second time, the sums are taken about the weighted centroid, where they do not cancel.
    const auto of_all = [&](const Change& at) { return sum(at, -1); };
    Change line = {};
    settle(line, of_all);
    centre_ = scatter_of(of_all(line)).centre;
    slope_ += std::exchange(line, {})[1];
    const bool converged = settle(line, of_all);
    const Products all = sum(line, -1);
    Scatter<double, 2> scatter = scatter_of(all);
    scatter.count = static_cast<double>(cloud_.count);
    RegressionRecord record =
        solve_regression(assumed_, restored(cloud_, scatter), set_.conditions);
    if (status_of(record[kTally]) != Status::ok) return record;
    record[Columns::kRootWeight] = sqrt(all[0]) / cloud_.placement.unit;
    if (!converged) set_status(record, Status::not_converged);
    if (cloud_.count > 2) add_errors(line, all, record);
    return record;
  }

 private:
  template <class V>
  FITLINE_INLINE void add(Vec<V, 6>& sums, const Change& line, V x, V y, V used) const {
    const V run = x - V(centre_[0]);
    const V residual = mul_sub(V(slope_), run, y - V(centre_[1]));
    const double slope = slope_ + line[1];
    const V miss = mul_sub(V(line[1]), run, residual - V(line[0]));
    // (x̂ + ratio ŷ) / (1 + ratio), where x̂ and ŷ are the point's nearest place on the line.
    const V level = (mul_add(V(ratio_), y + V(zero_[1]), x + V(zero_[0])) +
                     V(ratio_ * (slope - 1) / (1 + ratio_ * slope * slope)) * miss) *
                    V(1 / (1 + ratio_));
    add_square(sums, used / (level * level), Vec<V, 3>{V(1), run, residual});
  }

  [[nodiscard]] Products sum(const Change& line, Index skipped) const {
    if (cloud_.count > 1024) set_.team.checkpoint();
    return sum_chunks(cloud_.padded(), set_.team, 4, [&](Index first, Index count) {
      auto sums = filled<6>(Pack(0.0));
      Pack index = lane_numbers() + static_cast<double>(first);
      for (Index i = first; i < first + count; i += kLanes, index += Pack(kLanes)) {
        add(sums, line, load_pack(cloud_.plane[0] + i), load_pack(cloud_.plane[1] + i),
            select(index == static_cast<double>(skipped), 0.0, load_pack(cloud_.prior + i)));
      }
      return across_lanes(sums);
    });
  }

  [[nodiscard]] Scatter<double, 2> scatter_of(const Products& sums) const {
    auto scatter = Scatter<double, 2>::empty(centre_);
    scatter.shear[0] = slope_;
    refine(scatter, Sums<double, 2>{sums[0], {sums[1], sums[3]}, {sums[2], sums[4], sums[5]}});
    return scatter;
  }

  // Deming's line for these sums.
  [[nodiscard]] Change line_of(const Products& sums) const {
    const Vec<double, 2> mean = {sums[1] / sums[0], sums[3] / sums[0]};
    const double xx = sums[2] - mean[0] * sums[1];
    const double tilt = (sums[4] - mean[0] * sums[3]) / xx;
    const double spread = sqrt(xx);
    const double rest = sqrt(max(sums[5] - mean[1] * sums[3] - tilt * tilt * xx, 0.0));
    const Lean<double> leaning = lean(assumed_, spread, (slope_ + tilt) * spread, rest);
    const double slope = leaning.vertical ? kNaN : tilt + leaning.excess / spread;
    return {mean[1] - slope * mean[0], slope};
  }

  // Relative to the points' own size.
  [[nodiscard]] double size_of(const Change& change) const {
    const double level = abs(centre_[1] + zero_[1]);
    return abs(change[0]) / level +
           abs(change[1]) / (abs(slope_) + level / abs(centre_[0] + zero_[0]));
  }

  // Returns whether it converged. It shortens its steps if they swing.
  template <class Sum>
  bool settle(Change& line, const Sum& sums_at) const {
    double last = kInfinity;
    double share = 1;
    for (int round = 0; round < 300; ++round) {
      const Change move = step(line_of(sums_at(line)), -1.0, line);
      const double size = size_of(move);
      if (size > 0.7 * std::exchange(last, size)) share = max(share / 2, 0.125);
      line = step(line, share, move);
      if (!(size > 1e-14)) return size >= 0;
    }
    return last < 1e-10;
  }

  // The sums' first and second derivatives by a change of the line, from central differences.
  struct Expansion {
    Products value;
    std::array<Products, 5> terms;  // of h, s, h², h s and s², for the height h and the slope s

    [[nodiscard]] Products at(const Change& c) const {
      const Vec<double, 5> powers = {c[0], c[1], c[0] * c[0], c[0] * c[1], c[1] * c[1]};
      Products sums = {};
      for (int k = 0; k < 5; ++k) sums = step(sums, powers[k], terms[k]);
      return step(value, 1.0, sums);
    }
  };

  [[nodiscard]] Expansion expand(const Change& line, const Products& all, double size) const {
    const double h = size / size_of({1, 0});
    const double s = size / size_of({0, 1});
    const auto rise = [&](double height, double slope) {
      return step(sum({line[0] + height, line[1] + slope}, -1), -1.0, all);
    };
    const std::array ups = {rise(h, 0), rise(0, s), rise(h, s)};
    const std::array downs = {rise(-h, 0), rise(0, -s), rise(-h, -s)};
    Expansion expansion{all, {}};
    for (int i = 0; i < 6; ++i) {
      const auto bend = [&](int k) { return (ups[k][i] + downs[k][i]) / 2; };
      expansion.terms[0][i] = (ups[0][i] - downs[0][i]) / (2 * h);
      expansion.terms[1][i] = (ups[1][i] - downs[1][i]) / (2 * s);
      expansion.terms[2][i] = bend(0) / (h * h);
      expansion.terms[3][i] = (bend(2) - bend(0) - bend(1)) / (h * s);
      expansion.terms[4][i] = bend(1) / (s * s);
    }
    return expansion;
  }

  void add_errors(const Change& line, const Products& all, RegressionRecord& record) const {
    // Of a change whose cube may be neglected. The changes' squares add up to the fit's variance,
    // so only a bounded number are larger.
    constexpr double kSlight = 1e-3;
    const Expansion expansion = expand(line, all, kSlight / 10);

    const auto replicate = [&](Index i) {
      Change moved = line;
      settle(moved, [&](const Change& at) {
        const Change change = step(at, -1.0, line);
        if (size_of(change) > kSlight) return sum(at, i);
        Products rest = expansion.at(change);
        add(rest, at, cloud_.plane[0][i], cloud_.plane[1][i], -1.0);
        return rest[0] > all[0] / 1024 && rest[2] > all[2] / 1024 ? rest : sum(at, i);
      });
      return step(moved, -1.0, line);
    };
    const auto of_chunk = [&](Index first, Index count) {
      auto part = Scatter<double, 2>::empty();
      for (Index i = first; i < first + count; ++i) {
        const Change change = replicate(i);
        add_mass(part, 1.0, Vec<double, 2>{change[1], change[0]}, Vec<double, 2>{});
      }
      return part;
    };
    const Scatter<double, 2> changes =
        fold_chunks(cloud_.count, set_.team, 300, of_chunk,
                    [](auto& into, const auto& other) { merge(into, other); });
    const double unit = cloud_.placement.unit;
    store_jackknife_errors(Moments<double, 2>::plain(changes), static_cast<double>(cloud_.count),
                           unit, unit, record);
    record[Columns::kWaist] -= all[1] / all[0] * unit;  // the anchor is the weighted centroid
  }

  Assumptions assumed_;
  const Set<2>& set_;
  const Cloud<2>& cloud_;
  double ratio_;         // the error variance of x over that of y
  Vec<double, 2> zero_;  // what to add to the cloud's values for the true ones
  Vec<double, 2> centre_ = {};
  double slope_ = 0;
};

}  // namespace

RegressionRecord solve_weighted_deming(const Assumptions& assumed, const Set<2>& set) {
  const Cloud<2> cloud = Cloud<2>::load(set.source, set.rows, set.team, true);
  for (Index i = 0; i < cloud.count; ++i) {
    for (int j = 0; j < 2; ++j) {
      if (cloud.plane[j][i] >
          -(cloud.placement.anchor[j] + set.source.origins[j]) / cloud.placement.unit)
        continue;
      throw std::invalid_argument(
          std::string("for method='weighted_deming', ") + set.source.names[j] +
          " must be positive, but is not in " +
          describe_row(set.source, set.rows.set, row_number(set.source, set.rows, cloud.place[i])));
    }
  }
  const Scatter<double, 2> plain = scatter_of(cloud);
  const RegressionRecord start = solve_regression(assumed, restored(cloud, plain), set.conditions);
  if (status_of(start[kTally]) != Status::ok) return start;
  return WeightedDeming(assumed, set, cloud).solve(plain.centre, start[Columns::kSlope]);
}

}  // namespace fitline::FITLINE_ISA
