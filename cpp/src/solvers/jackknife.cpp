// Jackknife errors of a regression, in one more pass.
//
// Leaving a point out is a rank-one change to the factor R, taken here as a change, so that its
// digits are kept. It cancels only for a point that makes up nearly all of the weight or of a
// spread. A set has few of those, and they are fitted again from the other rows.
#include "platform/fold.hpp"
#include "moments/measure.hpp"
#include "solvers/regression.hpp"
#include "moments/screened.hpp"

namespace fitline::FITLINE_ISA {
namespace {

using Columns = RegressionColumns;

// Each replicate's changes in slope and in height at the anchor make a point, and the errors follow
// from the moments of those points. Works with x in units of its spread, and y in a power of two
// near its own.
class Jackknife {
 public:
  Jackknife(const Job& job, const RegressionOptions& options, Index fit, const Rows& rows,
            const Moments<double, 2>& moments)
      : job_(job),
        options_(options),
        fit_(fit),
        rows_(rows),
        moments_(moments),
        spread_x_(stored(Columns::kSpreadX)),
        y_({stored(Columns::kExplained), stored(Columns::kUnexplained)}),
        unit_y_(normalise(y_)),
        scaled_(options) {
    scaled_.error_ratio *= spread_x_ / unit_y_;
    excess_ = lean(scaled_, 1.0, y_[0], y_[1]).excess;
  }

  void store_errors() const {
    const auto of_chunk = [&](Index first, Index count) {
      auto part = Moments<double, 2>::empty();
      for (Index done = 0; done < count; done += kBlockRows) {
        if (done > 0) job_.team.checkpoint();
        merge(part, changes_in_block(first + done, std::min(kBlockRows, count - done)));
      }
      return part;
    };
    const Moments<double, 2> changes =
        fold_chunks(rows_.count, job_.team, 20, of_chunk,
                    [](auto& into, const auto& other) { merge(into, other); });
    const auto r = changes.factor();
    const double inflation = sqrt(moments_.count - 1) * unit_y_;
    const double spoiler = changes.flaws > 0 ? kNaN : 0;  // a replicate had no slope
    stored(Columns::kSlopeError) = r[0] * inflation / spread_x_ + spoiler;
    stored(Columns::kHeightError) = r[2] * inflation + spoiler;
    stored(Columns::kWaist) = r[0] > 0 ? -r[1] / r[0] * spread_x_ : 0;
  }

 private:
  [[nodiscard]] double& stored(int column) const { return job_.table.at(fit_, column); }

  [[nodiscard]] Moments<double, 2> changes_in_block(Index first, Index count) const {
    constexpr double kDominant = 0.99;
    Block<2> block;
    block.load(job_.source, rows_.part(first, count));
    const bool free = job_.through == nullptr;
    Vec<double, 2> high = {stored(Columns::kAnchorX), stored(Columns::kAnchorY)};
    Vec<double, 2> low = {stored(Columns::kAnchorXLow), stored(Columns::kAnchorYLow)};
    for (int j = 0; j < 2; ++j) shift(high[j], low[j], -job_.source.values[j].origin);
    const Vec<double, 2> per_unit = {1 / (spread_x_ * options_.ticks), 1 / unit_y_};
    const double per_weight_unit = 1 / moments_.weight_unit;
    const double per_weight = 1 / moments_.weight;
    const Pack p = y_[0];
    const Pack r2 = y_[1] * y_[1];
    const Pack most_of_r2 = kDominant * r2 + 256 * kEpsilon * kEpsilon * p * p;  // and not rounding

    for (Index row = 0; row < block.size; row += kLanes) {
      const Pack share = load_pack(&block.weight[row]) * per_weight_unit * per_weight;
      const PackMask used = share > 0.0;
      Vec<Pack, 2> d = block.reader().load(row);
      const Vec<Pack, 2> d_low = block.low_parts(row);
      for (int j = 0; j < 2; ++j) {
        d[j] = select(used, ((d[j] - high[j]) + (d_low[j] - low[j])) * per_unit[j], 0.0);
      }
      const Pack u = d[0];
      const Pack v = y_[1] > 0 ? mul_sub(p, u, d[1]) : 0.0;
      const Pack g = free ? share / (1.0 - share) : share;
      const Pack x2 = mul_sub(g * u, u, 1.0);
      const Pack pull = g * v / x2;
      Pack over_ols = -pull * u;  // the replicate's slope, less the y-on-x slope of all points
      if (options_.method != Method::y_on_x) {
        const Pack sx = sqrt(x2);
        const Lean<Pack> tilt =
            lean(scaled_, sx, (p + over_ols) * sx, sqrt(max(mul_sub(pull, v, r2), Pack(0.0))));
        over_ols += select(tilt.vertical, kNaN, tilt.excess / sx);
      }
      const Pack height = free ? -g * mul_sub(over_ols, u, v) : 0.0;
      const PackMask dominant =
          used && (share > kDominant || x2 < 1 - kDominant ||
                   (PackMask(options_.method != Method::y_on_x) && pull * v > most_of_r2));
      (over_ols - excess_).store_aligned(&block.high[0][row]);
      height.store_aligned(&block.high[1][row]);
      select(used, Pack(1.0), 0.0).store_aligned(&block.weight[row]);
      for (auto lanes = dominant.mask(); lanes != 0; lanes &= lanes - 1) {
        const Index i = row + std::countr_zero(lanes);
        std::tie(block.high[0][i], block.high[1][i]) = refit_without(first + i);
      }
    }
    block.wide = {};
    return measure_screened<2>(block, block.screen_again());
  }

  [[nodiscard]] std::pair<double, double> refit_without(Index skipped) const {
    Moments<double, 2> rest = measure<2>(job_.source, rows_.part(0, skipped), job_.team);
    merge(rest, measure<2>(job_.source, rows_.part(skipped + 1, rows_.count), job_.team));
    Vec<double, Columns::kUsual> record;
    const Job job{job_.source,
                  job_.selection,
                  job_.through,
                  {record.data(), 0, 1, Columns::kUsual},
                  job_.team};
    rest.count = moments_.count;  // a window's min_count does not apply to a replicate
    RegressionSolver(job, {{}, options_}).solve(rest, fit_);
    const auto change = [&](int column) { return record[column] - stored(column); };
    const double run = (change(Columns::kAnchorX) + change(Columns::kAnchorXLow)) / options_.ticks;
    const double rise = change(Columns::kAnchorY) + change(Columns::kAnchorYLow);
    return {change(Columns::kSlope) * spread_x_ / unit_y_,
            (rise - record[Columns::kSlope] * run) / unit_y_};
  }

  const Job& job_;
  const RegressionOptions& options_;
  Index fit_;
  const Rows& rows_;
  const Moments<double, 2>& moments_;
  double spread_x_;
  Vec<double, 2> y_;  // the explained and the unexplained spread
  double unit_y_;
  RegressionOptions scaled_;
  double excess_;
};

}  // namespace

void jackknife(const Job& job, const RegressionOptions& options, Index fit, const Rows& rows) {
  const Moments<double, 2> moments = measure<2>(job.source, rows, job.team);
  RegressionSolver(job, {{}, options}).solve(moments, fit);
  for (int column = Columns::kSlopeError; column < Columns::kFull; ++column)
    job.table.at(fit, column) = kNaN;
  const bool has_spare_point = moments.count > (job.through == nullptr ? 2 : 1);
  if (has_spare_point && status_of(job.table.at(fit, kTally)) == Status::ok) {
    Jackknife(job, options, fit, rows, moments).store_errors();
  }
}

}  // namespace fitline::FITLINE_ISA
