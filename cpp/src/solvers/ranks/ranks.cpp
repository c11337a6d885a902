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
RankSolver::Slopes RankSolver::sen_slopes(Source& source, const Concordance& pairs) const {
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
RankSolver::Slopes RankSolver::shifted_slopes(Source& source, const Concordance& pairs,
                                              Team& team) const {
  const double sign = pairs.s < 0 ? -1 : 1;
  const double pivot = -sign * series_.unit[0] / series_.unit[1];
  const std::optional<Standing> known = source.standing_of(pivot);
  const auto [below, equal] = known ? *known : CountedSlopes(series_, team).standing_of(pivot);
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

void RankSolver::pick_residuals(double slope, std::span<const Index> ranks, double* out) {
  const Index count = series_.count;
  residuals_.resize(2 * (count + kLanes));
  for (Index i = 0; i < count; i += kLanes) {
    Vec<Pack, 2> offset;
    UNROLLED_FOR (int j = 0; j < 2; ++j) {
      offset[j] = load_pack(&series_.high[j][i]) - origin_[j];
      if (series_.wide) offset[j] += load_pack(&series_.low[j][i]);
    }
    mul_sub(Pack(slope), offset[0], offset[1]).store_unaligned(&residuals_[i]);
  }
  select_ranks(residuals_.data(), &residuals_[count + kLanes], count, ranks, out);
}

void RankSolver::add_line(const Slopes& slopes, const Set<2>& set, RankRecord& record) {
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

  // The sign test's limits for the median. The residuals are a little too close, as they were
  // fitted.
  const auto outer = static_cast<Index>(floor((n - quantile_ * sqrt(n)) / 2 - 0.25));
  const Index safe = std::clamp<Index>(outer, 0, (count - 1) / 2);
  Vec<double, 4> heights;
  pick_residuals(slopes.middle, std::array{safe, (count - 1) / 2, count / 2, count - 1 - safe},
                 heights.data());
  const double height = halfway(heights[1], heights[2]);
  const double intercept = mul_add(slopes.middle, zero, height);

  Vec<double, 2> limits;
  if (form_.kind == Kind::theil_sen) {  // joins the height's margins with the slope's, as Band does
    const double lever = zero - mean;
    const Vec<double, 2> swings = {slopes.middle - slopes.low, slopes.high - slopes.middle};
    const double spoiler = outer < 0 ? kNaN : 0;
    limits = {
        intercept - hypotenuse(height - heights[0], lever * swings[lever > 0 ? 0 : 1]) + spoiler,
        intercept + hypotenuse(heights[3] - height, lever * swings[lever > 0 ? 1 : 0]) + spoiler};
  } else if (abs(slopes.low) + abs(slopes.high) < kInfinity) {
    for (int end = 0; end < 2; ++end) {
      const double slope = end == 0 ? slopes.high : slopes.low;
      pick_residuals(slope, std::array{(count - 1) / 2, count / 2}, heights.data());
      limits[end] = mul_add(slope, zero, halfway(heights[0], heights[1]));
    }
    if (limits[0] > limits[1]) std::swap(limits[0], limits[1]);
  } else {
    limits = {-kInfinity, kInfinity};
  }

  const Vec<double, 2> unit = series_.unit;
  const double ticks = form_.model.scale.ticks();
  const auto in_data_units = [&](double slope) {
    return slope == 0 ? 0 : slope * (unit[1] / unit[0]) * ticks;
  };
  std::array<Split, 2> anchor = {{{origin_[0] * unit[0], 0}, {origin_[1] * unit[1], 0}}};
  shift(anchor[1].high, anchor[1].low, height * unit[1]);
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
  const auto slopes_from = [&](auto& source) -> Slopes {
    if (pairs.slopes == 0) return {kNaN, kNaN, kNaN};
    return form_.kind == Kind::theil_sen ? sen_slopes(source, pairs)
                                         : shifted_slopes(source, pairs, set.team);
  };
  Slopes slopes;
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
