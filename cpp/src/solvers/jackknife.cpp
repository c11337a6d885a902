// Jackknife errors of a regression, in one more pass.
//
// Leaving a point out is a rank-one change to the factor R, taken here as a change, so that its
// digits are kept. It cancels only for a point that makes up nearly all of the weight or of a
// spread. A set has few of those, and they are fitted again from the other rows.
#include "moments/measure.hpp"
#include "moments/screened.hpp"
#include "moments/unscreened.hpp"
#include "platform/fold.hpp"
#include "solvers/regression.hpp"

namespace fitline::FITLINE_ISA {
namespace {

using Columns = RegressionColumns;

// Each replicate's changes in slope and in height at the anchor make a point, and the errors follow
// from the moments of those points. Works with x in units of its spread, and y in a power of two
// near its own.
class Jackknife {
 public:
  Jackknife(const Assumptions& assumed, const Set<2>& set, const Moments<double, 2>& moments,
            const RegressionRecord& whole)
      : assumed_(assumed),
        set_(set),
        moments_(moments),
        whole_(whole),
        spread_x_(whole_[Columns::kSpreadX]),
        y_({whole_[Columns::kExplained], whole_[Columns::kUnexplained]}),
        unit_y_(normalise(y_)),
        scaled_(assumed) {
    scaled_.error_ratio *= spread_x_ / unit_y_;
    excess_ = lean(scaled_, 1.0, y_[0], y_[1]).excess;
  }

  [[nodiscard]] RegressionRecord with_errors() const {
    const auto of_chunk = [&](Index first, Index count) {
      auto part = Moments<double, 2>::empty();
      for (Index done = 0; done < count; done += kBlockRows) {
        if (done > 0) set_.team.checkpoint();
        merge(part, changes_in_block(first + done, std::min(kBlockRows, count - done)));
      }
      return part;
    };
    const Moments<double, 2> changes =
        fold_chunks(set_.rows.count, set_.team, 20, of_chunk,
                    [](auto& into, const auto& other) { merge(into, other); });
    RegressionRecord record = whole_;
    store_jackknife_errors(changes, moments_.count, spread_x_, unit_y_, record);
    return record;
  }

 private:
  [[nodiscard]] Moments<double, 2> changes_in_block(Index first, Index count) const {
    constexpr double kDominant = 0.99;
    const auto scratch = make_scratch<Block<2>>();
    Block<2>& block = *scratch;
    const double kept =
        xsimd::reduce_add(block.load(set_.source, set_.rows.part(first, count)).count);
    const bool free = set_.conditions.through == nullptr;
    Vec<double, 2> high = {whole_[Columns::kAnchorX], whole_[Columns::kAnchorY]};
    Vec<double, 2> low = {whole_[Columns::kAnchorXLow], whole_[Columns::kAnchorYLow]};
    for (int j = 0; j < 2; ++j) shift(high[j], low[j], -set_.source.origins[j]);
    const Vec<double, 2> per_unit = {1 / (spread_x_ * assumed_.ticks), 1 / unit_y_};
    const double per_weight_unit = 1 / moments_.weight_unit;
    const double per_weight = 1 / moments_.weight;
    const Pack p = y_[0];
    const Pack r2 = y_[1] * y_[1];
    const Pack most_of_r2 = kDominant * r2 + 256 * kEpsilon * kEpsilon * p * p;  // and not rounding

    const bool y_on_x = assumed_.method == Method::y_on_x;
    const bool has_residuals = y_[1] > 0;
    const double excess = excess_;
    for (Index row = 0, size = block.size; row < size; row += kLanes) {
      const Pack share = load_pack(&block.weight[row]) * per_weight_unit * per_weight;
      const PackMask used = share > 0.0;
      Vec<Pack, 2> d = block.reader().load(row);
      const Vec<Pack, 2> d_low = block.low_parts(row);
      UNROLLED_FOR (int j = 0; j < 2; ++j)
        d[j] = zero_unless(used, ((d[j] - high[j]) + (d_low[j] - low[j])) * per_unit[j]);
      const Pack u = d[0];
      const Pack v = has_residuals ? mul_sub(p, u, d[1]) : 0.0;
      const Pack g = free ? share / (1.0 - share) : share;
      const Pack x2 = mul_sub(g * u, u, 1.0);
      const Pack pull = g * v / x2;
      Pack over_ols = -pull * u;  // the replicate's slope, less the y-on-x slope of all points
      if (!y_on_x) {
        const Pack sx = sqrt(x2);
        const Lean<Pack> tilt =
            lean(scaled_, sx, (p + over_ols) * sx, sqrt(max(mul_sub(pull, v, r2), Pack(0.0))));
        over_ols += select(tilt.vertical, kNaN, tilt.excess / sx);
      }
      const Pack height = free ? -g * mul_sub(over_ols, u, v) : 0.0;
      const PackMask dominant = used && (share > kDominant || x2 < 1 - kDominant ||
                                         (PackMask(!y_on_x) && pull * v > most_of_r2));
      (over_ols - excess).store_aligned(&block.high[0][row]);
      height.store_aligned(&block.high[1][row]);
      Pack(used).store_aligned(&block.weight[row]);
      for (auto lanes = dominant.mask(); lanes != 0; lanes &= lanes - 1) {
        const Index i = row + std::countr_zero(lanes);
        std::tie(block.high[0][i], block.high[1][i]) = refit_without(first + i);
      }
    }
    Moments<double, 2> changes;
    const EvenPoints<Planes<double, 2>> all{block.reader(), count};
    if (kept == static_cast<double>(count) && try_points(all, 0, count - 1, changes))
      return changes;
    block.wide = {};
    return measure_screened<2>(block, block.screen_again());
  }

  [[nodiscard]] std::pair<double, double> refit_without(Index skipped) const {
    Moments<double, 2> rest = measure<2>(set_.source, set_.rows.part(0, skipped), set_.team);
    merge(rest, measure<2>(set_.source, set_.rows.part(skipped + 1, set_.rows.count), set_.team));
    rest.count = moments_.count;  // a window's min_count does not apply to a replicate
    const RegressionRecord record = solve_regression(assumed_, rest, set_.conditions);
    const auto change = [&](int column) { return record[column] - whole_[column]; };
    const double run = (change(Columns::kAnchorX) + change(Columns::kAnchorXLow)) / assumed_.ticks;
    const double rise = change(Columns::kAnchorY) + change(Columns::kAnchorYLow);
    return {change(Columns::kSlope) * spread_x_ / unit_y_,
            (rise - record[Columns::kSlope] * run) / unit_y_};
  }

  const Assumptions& assumed_;
  const Set<2>& set_;
  const Moments<double, 2>& moments_;
  const RegressionRecord& whole_;
  double spread_x_;
  Vec<double, 2> y_;  // the explained and the unexplained spread
  double unit_y_;
  Assumptions scaled_;
  double excess_;
};

}  // namespace

RegressionRecord solve_with_jackknife(const Assumptions& assumed, const Set<2>& set) {
  const Moments<double, 2> moments = measure<2>(set.source, set.rows, set.team);
  const RegressionRecord record = solve_regression(assumed, moments, set.conditions);
  const bool has_spare_point = moments.count > (set.conditions.through == nullptr ? 2 : 1);
  if (!has_spare_point || status_of(record[kTally]) != Status::ok) return record;
  return Jackknife(assumed, set, moments, record).with_errors();
}

}  // namespace fitline::FITLINE_ISA
