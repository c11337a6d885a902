#include "solvers/ranks/ranks.hpp"

#include "solvers/ranks/counted_slopes.hpp"

namespace fitline::FITLINE_ISA {
namespace {

using Columns = RankColumns;

double halfway(double a, double b) { return a == b ? a : (a + b) / 2 + 0.0; }

// To the nearest, and to the even of two, as NumPy rounds.
Index rounded(double value) { return static_cast<Index>(std::nearbyint(value)); }

}  // namespace

// Sen's limits, with SciPy's rounding of their ranks.
template <class Source>
RankSolver::Bounded RankSolver::sen_slopes(Source& source, const Concordance& pairs) const {
  const Index last = pairs.slopes - 1;
  const double reach = quantile_ * sqrt(max(pairs.sen_variance, 0.0));
  const auto count = static_cast<double>(pairs.slopes);
  const std::array<Index, 4> ranks = {
      std::clamp<Index>(rounded((count - reach) / 2) - 1, 0, last / 2), last / 2, (last + 1) / 2,
      std::clamp(rounded((count + reach) / 2), (last + 1) / 2, last)};
  Vec<double, 4> slopes;
  source.pick(ranks, slopes.data());
  const double spoiler = pairs.sen_variance < 0 ? kNaN : 0;
  return {slopes[0] + spoiler, halfway(slopes[1], slopes[2]), slopes[3] + spoiler};
}

// Passing and Bablok (1983) leave out the slopes of -1, and rank those below it after the upright
// ones. A falling relation is the mirror image of that.
template <class Source>
RankSolver::Bounded RankSolver::shifted_slopes(Source& source, const Concordance& pairs) const {
  // Rounding moves a slope of -1 between decimals, by an amount that depends on their unit.
  constexpr double kBlur = 1e-10;
  const double sign = pairs.s < 0 ? -1 : 1;
  const double pivot = -sign * series_.unit[0] / series_.unit[1];
  const auto [below, up_to] =
      source.count_below({pivot - kBlur * abs(pivot), pivot + kBlur * abs(pivot)});
  const Index equal = up_to - below;
  const Index total = pairs.slopes - equal + pairs.upright;
  const Index finite = sign > 0 ? pairs.slopes - below - equal : below;  // before the upright ones

  const auto n = static_cast<double>(series_.count);
  const Index reach = rounded(quantile_ * sqrt(n * (n - 1) * (2 * n + 5) / 18));  // as in mcr
  const Index least = (total - 1 - reach) >> 1;  // rounds down, below 0 too
  const std::array<Index, 4> places = {least, (total - 1) / 2, total / 2, total - 1 - least};
  std::array<Index, 4> ranks;
  for (int i = 0; i < 4; ++i) {
    const Index place = std::max<Index>(0, std::min(places[sign > 0 ? i : 3 - i], finite - 1));
    ranks[i] = sign > 0 ? below + equal + place : below - 1 - place;
  }
  Vec<double, 4> slopes = {};
  if (finite > 0) source.pick(ranks, slopes.data());
  for (int i = 0; i < 4; ++i) {
    const Index place = places[sign > 0 ? i : 3 - i];
    if (place < 0 || place >= finite) slopes[i] = place < 0 ? -sign * kInfinity : sign * kInfinity;
  }
  return {slopes[0], halfway(slopes[1], slopes[2]), slopes[3]};
}

Pack RankSolver::residuals_at(Index i, double slope) const {
  Vec<Pack, 2> offset;
  UNROLLED_FOR (int j = 0; j < 2; ++j) {
    offset[j] = load_pack(&series_.high[j][i]) - origin_[j];
    if (series_.wide) offset[j] += load_pack(&series_.low[j][i]);
  }
  return mul_sub(Pack(slope), offset[0], offset[1]);
}

// Of the sum of the residuals' signs. A season that lies to one side of the line adds little.
double RankSolver::sign_spread(double slope, double height) const {
  double variance = 0;
  for (std::size_t s = 1; s < series_.seasons.size(); ++s) {
    const Index first = series_.seasons[s - 1];
    const Index end = series_.seasons[s];
    const auto n = static_cast<double>(end - first);
    if (end - first == series_.count) return sqrt(n);
    double above = 0.25;  // so that no season is quite sure
    for (Index i = first; i < end; i += kLanes)
      above += count_true(residuals_at(i, slope) > height && first_lanes(end - i));
    variance += min(n, 4 * above * (n + 0.5 - above) / max(n - 1, 0.5));
  }
  return sqrt(variance);
}

// The x at which the line's height does not depend on its slope: the mean of the points near it.
double RankSolver::waist(double slope, double height, double reach) const {
  Pack sum = 0.0;
  Index count = 0;
  for (Index i = 0; i < series_.count; i += kLanes) {
    const PackMask near =
        abs(residuals_at(i, slope) - height) <= reach && first_lanes(series_.count - i);
    sum += select(near, load_pack(&series_.high[0][i]) - origin_[0], 0.0);
    count += count_true(near);
  }
  return count > 0 ? xsimd::reduce_add(sum) / static_cast<double>(count) : 0;
}

void RankSolver::pick_residuals(double slope, std::span<const Index> ranks, double* out) {
  const Index count = series_.count;
  residuals_.resize(2 * (count + kLanes));
  for (Index i = 0; i < count; i += kLanes) residuals_at(i, slope).store_unaligned(&residuals_[i]);
  select_ranks(residuals_.data(), &residuals_[count + kLanes], count, ranks, out);
}

// The median residual, with the sign test's limits.
RankSolver::Bounded RankSolver::height_at(double slope) {
  const Index count = series_.count;
  const auto between = [&](double spread) -> Bounded {
    // The residuals are a little too close, as they were fitted.
    const auto outer =
        static_cast<Index>(floor((static_cast<double>(count) - quantile_ * spread) / 2 - 0.25));
    const Index safe = std::clamp<Index>(outer, 0, (count - 1) / 2);
    Vec<double, 4> heights;
    pick_residuals(slope, std::array{safe, (count - 1) / 2, count / 2, count - 1 - safe},
                   heights.data());
    const double spoiler = outer < 0 ? kNaN : 0;
    return {heights[0] + spoiler, halfway(heights[1], heights[2]), heights[3] + spoiler};
  };
  const Bounded plain = between(sqrt(static_cast<double>(count)));
  return series_.seasons.size() > 2 ? between(sign_spread(slope, plain.middle)) : plain;
}

// `zero` is where x = 0, from the origin.
Vec<double, 2> RankSolver::intercept_limits(const Bounded& slope, const Bounded& height,
                                            double zero) {
  const Index count = series_.count;
  // Joins the height's margins with the slope's, as Band does.
  const auto joined = [&]() -> Vec<double, 2> {
    const double intercept = mul_add(slope.middle, zero, height.middle);
    const double reach = (height.high - height.low) * sqrt(static_cast<double>(count));  // 5 sigma
    const double lever = zero - waist(slope.middle, height.middle, reach);
    const Vec<double, 2> swings = {slope.middle - slope.low, slope.high - slope.middle};
    return {intercept - hypotenuse(height.middle - height.low, lever * swings[lever > 0 ? 0 : 1]),
            intercept + hypotenuse(height.high - height.middle, lever * swings[lever > 0 ? 1 : 0])};
  };
  if (form_.kind == Kind::theil_sen) return joined();
  if (!(abs(slope.low) + abs(slope.high) < kInfinity)) return {-kInfinity, kInfinity};

  Vec<double, 2> limits;
  for (int end = 0; end < 2; ++end) {
    const double limit = end == 0 ? slope.high : slope.low;
    Vec<double, 2> heights;
    pick_residuals(limit, std::array{(count - 1) / 2, count / 2}, heights.data());
    limits[end] = mul_add(limit, zero, halfway(heights[0], heights[1]));
  }
  if (limits[0] > limits[1]) std::swap(limits[0], limits[1]);
  // That is the published rule. It leaves out the height's own error, which is all there is where
  // x lies on both sides of 0.
  const auto [least, most] = std::ranges::minmax(std::span(series_.high[0]).first(count));
  if (least - origin_[0] >= zero || most - origin_[0] <= zero) return limits;
  const Vec<double, 2> wider = joined();
  return {min(limits[0], wider[0]), max(limits[1], wider[1])};
}

void RankSolver::add_line(const Bounded& slopes, const Set<2>& set, RankRecord& record) {
  const Index count = series_.count;
  const auto n = static_cast<double>(count);
  // The origin is a middling point, which no one outlier can be.
  for (int j = 0; j < 2; ++j) {
    const double* values = series_.high[j].data();
    origin_[j] =
        median_of_three(values[count / 4], values[count / 2], values[count - 1 - count / 4]);
  }
  Vec<double, 2> sums = {};
  for (const double x : std::span(series_.high[0]).first(count))
    sums = {sums[0] + (x - origin_[0]), mul_add(x - origin_[0], x - origin_[0], sums[1])};
  const double mean = sums[0] / n;
  const double zero =
      -(origin_[0] + set.source.origins[0] / series_.unit[0]);  // x = 0, from the origin

  const Bounded height = height_at(slopes.middle);
  const Vec<double, 2> limits = intercept_limits(slopes, height, zero);

  const Vec<double, 2> unit = series_.unit;
  const double ticks = form_.model.scale.ticks();
  const auto in_data_units = [&](double slope) {
    return slope == 0 ? 0 : slope * (unit[1] / unit[0]) * ticks;
  };
  std::array<Split, 2> anchor = {{{origin_[0] * unit[0], 0}, {origin_[1] * unit[1], 0}}};
  shift(anchor[1].high, anchor[1].low, height.middle * unit[1]);
  for (int j = 0; j < 2; ++j) shift(anchor[j].high, anchor[j].low, set.source.origins[j]);
  record[RegressionColumns::kSlope] = in_data_units(slopes.middle);
  record[RegressionColumns::kAnchorX] = anchor[0].high;
  record[RegressionColumns::kAnchorXLow] = anchor[0].low;
  record[RegressionColumns::kAnchorY] = anchor[1].high;
  record[RegressionColumns::kAnchorYLow] = anchor[1].low;
  record[RegressionColumns::kSpreadX] = sqrt(max(sums[1] / n - mean * mean, 0.0)) * unit[0] / ticks;
  record[Columns::kMeanX] = (mean - zero) * unit[0] / ticks;
  record[Columns::kLimits] = in_data_units(slopes.low);
  record[Columns::kLimits + 1] = in_data_units(slopes.high);
  for (int end = 0; end < 2; ++end)
    record[Columns::kLimits + 2 + end] =
        (limits[end] + origin_[1]) * unit[1] + set.source.origins[1];
}

RankRecord RankSolver::operator()(const Set<2>& set) {
  series_.load(set);
  RankRecord record = filled<Columns::kEnd>(kNaN);
  const auto count = static_cast<double>(series_.count);
  record[kTally] = (count + series_.flaws) * kStatusCodes;
  const auto with_status = [&](Status status) {
    withdraw(record, status);
    return record;
  };
  if (series_.flaws > 0) return with_status(Status::nonfinite);
  if (series_.pairs() == 0 || count < set.conditions.min_count) return with_status(Status::too_few);

  Concordance pairs;
  const auto slopes_from = [&](auto& source) -> Bounded {
    if (pairs.slopes == 0) return {kNaN, kNaN, kNaN};
    return form_.kind == Kind::theil_sen ? sen_slopes(source, pairs)
                                         : shifted_slopes(source, pairs);
  };
  Bounded slopes;
  if (series_.pairs() <= ListedSlopes::kMostPairs) {
    pairs = listed_.list(series_);
    slopes = slopes_from(listed_);
  } else {
    CountedSlopes counted(series_, set.team);
    pairs = counted.concordance();
    slopes = slopes_from(counted);
  }
  if (!(abs(slopes.middle) < kInfinity))
    return with_status(pairs.slopes + pairs.upright == 0 ? Status::coincident : Status::vertical);

  add_line(slopes, set, record);
  const auto s = static_cast<double>(pairs.s);
  record[Columns::kS] = s;
  record[Columns::kTau] = s / pairs.greatest_s;
  record[Columns::kZ] = abs(s) <= 1 ? 0 : (s - copysign(1.0, s)) / sqrt(pairs.variance);
  return record;
}

}  // namespace fitline::FITLINE_ISA
