// Jackknife errors of a regression, in one more pass.
//
// Leaving a point out is a rank-one change to the factor R, taken here as a change, so that its
// digits are kept. It cancels only for a point that makes up nearly all of the weight or of a
// spread. A set has few of those, and they are fitted again from the other rows.
#include "fitline/chunks.hpp"
#include "fitline/simd/block.hpp"
#include "fitline/simd/measure.hpp"
#include "fitline/simd/regression.hpp"

namespace fitline::FITLINE_ISA {
namespace {

using Columns = RegressionColumns;

// Sums of the changes in slope s and in height h at the anchor: s, h, s², s h, h².
template <class V>
FITLINE_INLINE void add_change(Vec<V, 5>& sums, V slope, V height) {
  const Vec<V, 5> terms = {slope, height, slope * slope, slope * height, height * height};
  for (int i = 0; i < 5; ++i) sums[i] += terms[i];
}

// Works with x in units of its spread, and y in a power of two near its own.
class Jackknife {
 public:
  Jackknife(const Job& job, const RegressionOptions& options, Index fit, const Rows& rows,
            const Moments<double, 2>& moments)
      : job_(job), options_(options), fit_(fit), rows_(rows), moments_(moments),
        spread_x_(stored(Columns::kSpreadX)),
        y_({stored(Columns::kExplained), stored(Columns::kUnexplained)}), unit_y_(normalise(y_)),
        scaled_(options) {
    scaled_.error_ratio *= spread_x_ / unit_y_;
    excess_ = lean(scaled_, 1.0, y_[0], y_[1]).excess;
  }

  void store_errors() const {
    const auto sums = sum_chunks(rows_.count, job_.team, 20, [&](Index first, Index count) {
      Vec<double, 5> part = {};
      for (Index done = 0; done < count; done += kBlockRows) {
        if (done > 0) job_.team.checkpoint();
        add_block(part, first + done, std::min(kBlockRows, count - done));
      }
      return part;
    });
    const double n = moments_.count;
    const auto covariance = [&](int product, int a, int b) {
      return (sums[product] - sums[a] * sums[b] / n) * (n - 1) / n;
    };
    const double slope_variance = std::max(covariance(2, 0, 0), 0.0);
    const double waist = slope_variance == 0 ? 0 : -covariance(3, 0, 1) / slope_variance;
    const double height_variance = std::max(covariance(4, 1, 1) + waist * covariance(3, 0, 1), 0.0);
    stored(Columns::kSlopeError) = sqrt(slope_variance) * unit_y_ / spread_x_;
    stored(Columns::kHeightError) = sqrt(height_variance) * unit_y_;
    stored(Columns::kWaist) = waist * spread_x_;
  }

 private:
  [[nodiscard]] double& stored(int column) const { return job_.table.at(fit_, column); }

  void add_block(Vec<double, 5>& total, Index first, Index count) const {
    constexpr double kDominant = 0.99;
    Block<2> block;
    block.load(job_.source, rows_.part(first, count));
    const bool free = job_.through == nullptr;
    const Vec<double, 2> high = {stored(Columns::kAnchorX), stored(Columns::kAnchorY)};
    const Vec<double, 2> low = {stored(Columns::kAnchorXLow), stored(Columns::kAnchorYLow)};
    const Vec<double, 2> per_unit = {1 / (spread_x_ * options_.ticks), 1 / unit_y_};
    const double per_weight_unit = 1 / moments_.weight_unit;
    const double per_weight = 1 / moments_.weight;
    const Pack p = y_[0];
    const Pack r2 = y_[1] * y_[1];

    Vec<Pack, 5> sums = filled<5>(Pack(0.0));
    for (Index row = 0; row < block.size; row += kLanes) {
      const Pack share = load_pack(&block.weight[row]) * per_weight_unit * per_weight;
      const PackMask used = share > 0.0;
      Vec<Pack, 2> d = block.reader().load(row);
      const Vec<Pack, 2> d_low = block.low_parts(row);
      for (int j = 0; j < 2; ++j) {
        d[j] = select(used, ((d[j] - high[j]) + (d_low[j] - low[j])) * per_unit[j], 0.0);
      }
      const Pack u = d[0];
      const Pack v = mul_sub(p, u, d[1]);
      const Pack g = free ? share / (1.0 - share) : share;
      const Pack x2 = mul_sub(g * u, u, 1.0);
      const Pack pull = g * v / x2;
      const Pack sx = sqrt(x2);
      const Pack ols_change = -pull * u;
      const Lean<Pack> tilt =
          lean(scaled_, sx, (p + ols_change) * sx, sqrt(max(mul_sub(pull, v, r2), Pack(0.0))));
      const Pack over_ols = ols_change + select(tilt.vertical, kNaN, tilt.excess / sx);
      const Pack height = free ? -g * mul_sub(over_ols, u, v) : 0.0;
      const PackMask dominant = used && (share > kDominant || x2 < 1 - kDominant ||
                                         (PackMask(options_.method != Method::y_on_x) && pull * v > kDominant * r2));
      const PackMask kept = used && !dominant;
      add_change(sums, select(kept, over_ols - excess_, 0.0), select(kept, height, 0.0));
      for (auto lanes = dominant.mask(); lanes != 0; lanes &= lanes - 1) {
        add_refit(total, first + row + std::countr_zero(lanes));
      }
    }
    const Vec<double, 5> part = across_lanes(sums);
    for (int i = 0; i < 5; ++i) total[i] += part[i];
  }

  void add_refit(Vec<double, 5>& total, Index skipped) const {
    Moments<double, 2> rest = measure<2>(job_.source, rows_.part(0, skipped), job_.team);
    merge(rest, measure<2>(job_.source, rows_.part(skipped + 1, rows_.count), job_.team));
    Vec<double, Columns::kUsual> record;
    const Job job{job_.source, job_.selection, job_.through, {record.data(), 0, 1, Columns::kUsual}, job_.team};
    rest.count = moments_.count;  // a window's min_count does not apply to a replicate
    RegressionSolver(job, {{}, options_}).solve(rest, fit_);
    const auto change = [&](int column) { return record[column] - stored(column); };
    const double run = (change(Columns::kAnchorX) + change(Columns::kAnchorXLow)) / options_.ticks;
    const double rise = change(Columns::kAnchorY) + change(Columns::kAnchorYLow);
    add_change(total, change(Columns::kSlope) * spread_x_ / unit_y_,
               (rise - record[Columns::kSlope] * run) / unit_y_);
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
  for (int column = Columns::kSlopeError; column < Columns::kFull; ++column) job.table.at(fit, column) = kNaN;
  const bool has_spare_point = moments.count > (job.through == nullptr ? 2 : 1);
  if (has_spare_point && status_of(job.table.at(fit, kTally)) == Status::ok) {
    Jackknife(job, options, fit, rows, moments).store_errors();
  }
}

}  // namespace fitline::FITLINE_ISA
