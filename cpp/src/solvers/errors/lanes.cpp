// Short sets with errors, side by side in the lanes.
#include "input/block.hpp"
#include "input/units.hpp"
#include "moments/sheared_sums.hpp"
#include "solvers/errors/descent.hpp"
#include "solvers/errors/deviations.hpp"
#include "solvers/errors/errors.hpp"
#include "solvers/errors/york_errors.hpp"

namespace fitline::FITLINE_ISA {
namespace {

// An error this far under the largest on its axis could cost the sums their digits.
constexpr double kLeastShare = 0x1p-12;
constexpr int kMostSteps = 8;

template <int D>
struct LaneHits {
  std::array<Hit<D>, kLongestInLane> hits;
  Index count;

  template <int N, class Add>
  [[nodiscard]] FITLINE_INLINE Vec<Pack, N> sum(const Add& add) const {
    Vec<Pack, N> sums = filled<N>(Pack(0.0));
    for (Index i = 0; i < count; ++i) add(sums, hits[i]);
    return sums;
  }
};

// For a source of N columns.
template <int D, int N>
class LaneSolver {
 public:
  LaneSolver(const Source& source, std::span<const Rows> sets,
             const Conditions<Pack, D>& conditions)
      : free_(conditions.through == nullptr),
        rows_(std::ranges::max(sets, {}, &Rows::count).count),
        usual_(first_lanes(std::ssize(sets)) && PackMask(conditions.origins == nullptr)) {
    load(source, sets);
    for (Index i = 0; i < rows_; ++i) {
      const PackMask used = is_used(i);
      UNROLLED_FOR (int j = 0; j < D; ++j)
        typical_[j] = max(typical_[j], zero_unless(used, own_error(i, j)));
      count_ += Pack(used);
    }
    origin_ =
        free_ ? SplitPoint<Pack, D>{surest_point(), filled<D>(Pack(0.0))} : *conditions.through;
    for (Index i = 0; i < rows_; ++i) {
      UNROLLED_FOR (int j = 0; j < D; ++j) {
        const Pack offset = load_pack(&block_->high[j][i * kLanes]) - origin_.high[j];
        extent_[j] = max(extent_[j], zero_unless(is_used(i), abs(offset)));
      }
    }
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      if constexpr (kHasMatrices) typical_[j] = sqrt(typical_[j]);
      usual_ = usual_ && is_plain(extent_[j]) && is_plain(typical_[j]);
    }
    usual_ = usual_ && PackMask(!block_->any_wide()) && count_ >= conditions.min_count &&
             largest_magnitude(typical_) > 0.0 && largest_magnitude(extent_) > 0.0;
  }

  LaneRecords<D> solve(const Form& form) {
    Solution<Pack, D> line = best_line();
    const Vec<Pack, D> point = line.point.high;
    line.point = origin_;
    UNROLLED_FOR (int j = 0; j < D; ++j) advance(line.point.high[j], line.point.low[j], point[j]);

    const auto for_each_offset = [&](const auto& visit) FITLINE_INLINE_LAMBDA {
      for (Index i = 0; i < rows_; ++i)
        visit(select(is_used(i), step(place(i), Pack(-1.0), point), filled<D>(Pack(0.0))));
    };
    Vec<Pack, D> centroid = filled<D>(Pack(0.0));
    if (!free_) {
      for_each_offset(
          [&](const Vec<Pack, D>& offset) { centroid = step(centroid, 1.0 / count_, offset); });
      centroid = step(origin_.high, Pack(1.0), centroid);
    }
    LaneRecords<D> lanes = {error_record(form, line, centroid, count_ + (free_ ? 0.0 : 1.0),
                                         sqrt(1.0 / count_), for_each_offset),
                            usual_};
    lanes.records[kTally] += count_ * kStatusCodes;
    return lanes;
  }

  YorkRecords solve_york(const TimeScale& scale, const Conditions<Pack, 2>& conditions)
    requires(D == 2)
  {
    const Solution<Pack, 2> best = best_line();
    YorkLine<Pack> line;
    Pack least = kInfinity;
    UNROLLED_FOR (int j = 0; j < 2; ++j) {
      line.unit[j] = binade(select(extent_[j] > 0.0, extent_[j], 1.0));
      least =
          select(typical_[j] > 0.0, min(least, typical_[j] * invert_binade(line.unit[j])), least);
    }
    line.error_unit = binade(least * kLeastShare);
    line.slope = best.direction[1] * line.unit[0] / (best.direction[0] * line.unit[1]);
    usual_ = usual_ && abs(line.slope) < 0x1p20;  // the chart of a steeper line needs more care

    const auto packs = make_scratch<std::array<YorkPack, kLongestInLane>>();
    const std::span points(packs->data(), rows_);
    const Vec<Pack, 2> factor = {invert_binade(line.unit[0]), invert_binade(line.unit[1])};
    const Pack per_error_unit = invert_binade(line.error_unit);
    for (Index i = 0; i < rows_; ++i) {
      const auto [offset, errors, used] = row(i);
      points[i] = {(offset[0] - best.point.high[0]) * factor[0],
                   (offset[1] - best.point.high[1]) * factor[1],
                   errors.sigma[0] * factor[0] * per_error_unit,
                   errors.sigma[1] * factor[1] * per_error_unit,
                   errors.rho[0],
                   Pack(used)};
    }
    line.errors = york_errors(line.slope, free_, [&](auto sums, const auto& add) {
      for (const YorkPack& point : points) add(sums, point);
      return sums;
    });

    const auto plain = apply_formula(RegressionFormula{{}, Assumptions({.scale = scale})},
                                     unweighted_moments(), conditions);
    YorkRecords lanes;
    std::ranges::copy(plain, lanes.records.begin());
    SplitPoint<Pack, 2> centre = origin_;
    UNROLLED_FOR (int j = 0; j < 2; ++j) advance(centre.high[j], centre.low[j], best.point.high[j]);
    line.write(free_ ? &centre : nullptr, scale.ticks(), lanes.records);
    const Pack probe = line.errors.chi2 + line.errors.lean + line.errors.blur + line.errors.noise;
    lanes.solved = usual_ && plain[kTally] == count_ * kStatusCodes && abs(probe) < kInfinity;
    return lanes;
  }

 private:
  static constexpr bool kHasMatrices = N == kCovarianceWidth<D>;

  // A deviation, or with matrices a variance.
  [[nodiscard]] FITLINE_INLINE Pack own_error(Index i, int j) const {
    return load_pack(&block_->high[kHasMatrices ? D + j * D + j : D + j][i * kLanes]);
  }

  // As the origin, a far point with large errors would round away the digits of the others.
  [[nodiscard]] FITLINE_INLINE Vec<Pack, D> surest_point() const {
    Vec<Pack, D> point = filled<D>(Pack(0.0));
    Pack least = kInfinity;
    for (Index i = 0; i < rows_; ++i) {
      Pack doubt = 0.0;
      UNROLLED_FOR (int j = 0; j < D; ++j)
        doubt = mul_add(own_error(i, j), invert_binade(binade(typical_[j])), doubt);
      const PackMask surer = is_used(i) && doubt < least;
      least = select(surer, doubt, least);
      UNROLLED_FOR (int j = 0; j < D; ++j)
        point[j] = select(surer, load_pack(&block_->high[j][i * kLanes]), point[j]);
    }
    return point;
  }

  FITLINE_INLINE Solution<Pack, D> best_line() {
    const int exact = kHasMatrices ? -1 : exact_axis();
    return exact >= 0 ? regress(exact) : descend();
  }

  // It clears the rows of the block that are not used.
  Moments<Pack, D> unweighted_moments() {
    WeightedPoints<D> points{{}, {}, block_->weight.data(), block_->size};
    Vec<Pack, D> first = filled<D>(Pack(0.0));
    for (Index i = rows_; i-- > 0;) {
      UNROLLED_FOR (int j = 0; j < D; ++j) {
        const Pack value = zero_unless(is_used(i), load_pack(&block_->high[j][i * kLanes]));
        value.store_aligned(&block_->high[j][i * kLanes]);
        first[j] = select(is_used(i), value, first[j]);
      }
    }
    UNROLLED_FOR (int j = 0; j < D; ++j) points.reader.plane[j] = block_->high[j].data();
    Scatter<Pack, D> scatter = settle_lanes(points, Scatter<Pack, D>::empty(first));
    scatter.count = count_;
    return Moments<Pack, D>::plain(scatter);
  }

  struct Row {
    Vec<Pack, D> place;
    Deviations<Pack, D> errors;
    PackMask used;
  };

  // Where no row may be left out, a NaN needs no screening: it leaves its set unsolved.
  FITLINE_INLINE void load(const Source& source, std::span<const Rows> sets) {
    Block<N>& block = *block_;
    block.wide = {};
    block.size = rows_ * kLanes;
    if (N != 2 * D || !fill_by_transposing<D>(source, sets, rows_, block.high.data())) {
      block.fill(source, Gather(source, sets));
    } else if (!fill_by_transposing<D>(source, sets, rows_, block.high.data(), D)) {
      for (int j = D; j < N; ++j) {
        if (source.is_constant(j)) {
          std::fill_n(block.high[j].begin(), block.size, source.read(j, 0, 0).high);
        } else if (!fill_by_transposing<1>(source, sets, rows_, block.high.data(), j)) {
          Gather(source, sets).column(source.values[j], 0, block.high[j].data(), block.low[j]);
        }
      }
    }
    if (source.weighted() || source.nan_policy == NanPolicy::omit) {
      usual_ = usual_ && block.screen(source, sets).flaws == 0.0;
      return;
    }
    const Pack lengths = each_lane(sets, &Rows::count);
    for (Index i = 0; i < rows_; ++i)
      select(lengths > static_cast<double>(i), Pack(1.0), 0.0)
          .store_aligned(&block.weight[i * kLanes]);
  }

  [[nodiscard]] FITLINE_INLINE PackMask is_used(Index i) const {
    return load_pack(&block_->weight[i * kLanes]) > 0.0;
  }

  // From the origin.
  [[nodiscard]] FITLINE_INLINE Vec<Pack, D> place(Index i) const {
    Vec<Pack, D> offset;
    UNROLLED_FOR (int j = 0; j < D; ++j)
      offset[j] = (load_pack(&block_->high[j][i * kLanes]) - origin_.high[j]) - origin_.low[j];
    return offset;
  }

  FITLINE_INLINE Row row(Index i) {
    const PackMask used = is_used(i);
    const auto values = select(used, block_->reader().load(i * kLanes), filled<N>(Pack(0.0)));
    Row row{select(used, place(i), filled<D>(Pack(0.0))), read_deviations<D>(values, usual_), used};
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      row.errors.sigma[j] = select(row.used, row.errors.sigma[j], typical_[j]);
      usual_ = usual_ && row.errors.sigma[j] >= typical_[j] * kLeastShare;
    }
    return row;
  }

  // One that has no errors in any of the sets, or -1.
  [[nodiscard]] int exact_axis() const {
    for (int j = 0; j < D; ++j) {
      if (!any(usual_ && typical_[j] > 0.0)) return j;
    }
    return -1;
  }

  Solution<Pack, D> regress(int axis) {
    if (axis == 0) return regress_on<0>();
    return axis == 1 ? regress_on<1>() : regress_on<D - 1>();
  }

  // Each other coordinate is a weighted regression on the exact one.
  template <int Axis>
  FITLINE_NOINLINE Solution<Pack, D> regress_on() {
    constexpr int kAcross = D - 1;
    // Here a hit's place is in the chart's order, and its root holds the weights.
    const auto scratch = make_scratch<LaneHits<D>>();
    LaneHits<D>& hits = *scratch;
    hits.count = rows_;
    Pack size = 0.0;
    Pack waist = 0.0;
    Vec<Pack, kAcross> weight = filled<kAcross>(Pack(0.0));
    Vec<Pack, kAcross> mean_t = weight;
    Vec<Pack, kAcross> mean = weight;
    for (Index i = 0; i < rows_; ++i) {
      const Row given = row(i);
      const Vec<Pack, 2> sigma = {given.errors.sigma[(Axis + 1) % D],
                                  given.errors.sigma[(Axis + kAcross) % D]};
      const Pack both = select(given.used, 1.0 / (sigma[0] * sigma[1]), 0.0);
      Hit<D>& hit = hits.hits[i];
      UNROLLED_FOR (int j = 0; j < D; ++j) hit.place[j] = given.place[(Axis + j) % D];
      size += both;
      waist = mul_add(both, hit.place[0], waist);
      UNROLLED_FOR (int k = 0; k < kAcross; ++k) {
        hit.root[k] = (both * sigma[1 - k]) * (both * sigma[1 - k]);
        weight[k] += hit.root[k];
        mean_t[k] = mul_add(hit.root[k], hit.place[0], mean_t[k]);
        mean[k] = mul_add(hit.root[k], hit.place[k + 1], mean[k]);
      }
    }

    Solution<Pack, D> line;
    line.axis = Axis;
    line.direction[Axis] = 1.0;
    line.point.high[Axis] = free_ ? waist / size : 0.0;
    Pack chi2 = 0.0;
    UNROLLED_FOR (int k = 0; k < kAcross; ++k) {
      const Pack variance = free_ ? 1.0 / weight[k] : 0.0;
      const Vec<Pack, 2> centre = {mean_t[k] * variance, mean[k] * variance};
      const auto [tt, tv] = hits.template sum<2>([&](auto& sums, const Hit<D>& hit) {
        const Pack lever = hit.root[k] * (hit.place[0] - centre[0]);
        sums = {mul_add(lever, hit.place[0] - centre[0], sums[0]),
                mul_add(lever, hit.place[k + 1] - centre[1], sums[1])};
      });
      const Pack slope_variance = 1.0 / tt;
      const Pack slope = tv * slope_variance;
      chi2 += hits.template sum<1>([&](auto& sums, const Hit<D>& hit) {
        const Pack r = mul_sub(slope, hit.place[0] - centre[0], hit.place[k + 1] - centre[1]);
        sums[0] = mul_add(hit.root[k] * r, r, sums[0]);
      })[0];
      const Pack lever = line.point.high[Axis] - centre[0];
      line.direction[(Axis + k + 1) % D] = slope;
      line.point.high[(Axis + k + 1) % D] = mul_add(slope, lever, centre[1]);
      line.modes[lower(k, k)] = sqrt(variance);
      line.modes[lower(kAcross + k, kAcross + k)] = sqrt(slope_variance);
      line.modes[lower(kAcross + k, k)] = lever * line.modes[lower(kAcross + k, kAcross + k)];
    }
    line.root_chi2 = sqrt(chi2);
    usual_ = usual_ && chi2 < kInfinity;
    return line;
  }

  FITLINE_NOINLINE Solution<Pack, D> descend() {
    Vec<Pack, D> spread;
    Vec<Pack, D> least;
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      spread[j] = select(extent_[j] > 0.0, extent_[j], select(typical_[j] > 0.0, typical_[j], 1.0));
      least[j] = select(typical_[j] > 0.0, Pack(0.0), 1.0);
    }
    const ErrorUnits<Pack, D> units(typical_, spread);

    const auto hits = make_scratch<LaneHits<D>>();
    hits->count = rows_;
    for (Index i = 0; i < rows_; ++i) {
      Row given = row(i);
      UNROLLED_FOR (int j = 0; j < D; ++j) {
        given.place[j] *= invert_binade(units.unit[j]);
        given.errors.sigma[j] *= invert_binade(units.unit[j]) * invert_binade(units.error);
      }
      hits->hits[i] = {given.place, given.errors.root(least), select(given.used, Pack(1.0), 0.0)};
      UNROLLED_FOR (int j = 0; j < D; ++j)
        usual_ = usual_ && hits->hits[i].root[lower(j, j)] >= kLeastShare;
    }

    const Descent<Pack, D, LaneHits<D>> descent(*hits, free_);
    const auto [start, gap] = descent.start();
    auto [line, global] = descent.describe(descent.descend(start, kMostSteps, !usual_), gap);
    usual_ = usual_ && global;
    line.leave_units(units.unit, units.error);
    UNROLLED_FOR (int j = 0; j < D; ++j) line.point.high[j] *= units.unit[j];
    return line;
  }

  bool free_;
  Index rows_;
  PackMask usual_;
  Scratch<Block<N>> block_ = make_scratch<Block<N>>();
  Pack count_ = 0.0;
  SplitPoint<Pack, D> origin_;
  Vec<Pack, D> extent_ = filled<D>(Pack(0.0));
  Vec<Pack, D> typical_ = extent_;  // the largest error on each axis
};

}  // namespace

template <int D>
LaneRecords<D> solve_lanes_with_errors(const Form& form, const Source& source,
                                       std::span<const Rows> sets,
                                       const Conditions<Pack, D>& conditions) {
  return source.width == kCovarianceWidth<D>
             ? LaneSolver<D, kCovarianceWidth<D>>(source, sets, conditions).solve(form)
             : LaneSolver<D, 2 * D>(source, sets, conditions).solve(form);
}

YorkRecords solve_york_lanes(const TimeScale& scale, const Source& source,
                             std::span<const Rows> sets, const Conditions<Pack, 2>& conditions) {
  const bool uncorrelated = source.is_constant(4) && source.read(4, 0, 0).high == 0;
  return uncorrelated ? LaneSolver<2, 4>(source, sets, conditions).solve_york(scale, conditions)
                      : LaneSolver<2, 5>(source, sets, conditions).solve_york(scale, conditions);
}

template LaneRecords<2> solve_lanes_with_errors(const Form&, const Source&, std::span<const Rows>,
                                                const Conditions<Pack, 2>&);
template LaneRecords<3> solve_lanes_with_errors(const Form&, const Source&, std::span<const Rows>,
                                                const Conditions<Pack, 3>&);

}  // namespace fitline::FITLINE_ISA
