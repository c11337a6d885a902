// The slopes of a long series, by rank, in O(n log n) time and O(n) memory.
//
// A sample of the slopes brackets each rank, a count confirms the bracket, and a sample from within
// it gives the next, until so few are left that they can be listed (Matoušek; Dillencourt, Mount
// and Netanyahu). A bracket's ends lie just beside sampled slopes. So a slope that many pairs share
// ends up alone in a bracket, and is never listed.
#pragma once

#include "solvers/ranks/inversions.hpp"

namespace fitline::FITLINE_ISA {

class CountedSlopes {
 public:
  CountedSlopes(const Series& series, Team& team)
      : series_(series),
        team_(team),
        sweeper_(series, team),
        by_x_(sweeper_.first_order()),
        sample_size_(std::max<Index>(series.count, 2048)),
        most_listed_(std::max<Index>(8 * series.count, 16'384)) {}

  Concordance concordance() {
    Order by_y = by_x_;
    Concordance all;
    all.s = -2 * sweeper_.advance(by_y, 0).count;
    for (std::size_t i = 0; i + 1 < series_.seasons.size(); ++i) {
      const std::span<RankPoint> points = sweeper_.season(by_x_, i);
      const auto [x, in_x] = ties_among(points, same_x);
      const auto [y, in_y] = ties_among(sweeper_.season(by_y, i), same_y);
      const Index in_both = ties_among(points, same_point).second;
      const Index slopes = pairs_of(std::ssize(points)) - in_x;
      all.slopes += slopes;
      all.upright += in_x - in_both;
      all.s += slopes - (in_y - in_both);
      all.add_season(std::ssize(points), x, y);
    }
    slopes_ = all.slopes;
    return all;
  }

  // How many slopes lie below each of two values, which are in order.
  std::array<Index, 2> count_below(const Vec<double, 2>& values) {
    Order order = by_x_;
    const Index first = sweeper_.advance(order, values[0]).count;
    return {first, first + sweeper_.advance(order, values[1]).count};
  }

  // Call `concordance` first. The ranks must be in order.
  void pick(std::span<const Index> ranks, double* out) {
    narrow({-kInfinity, kInfinity, 0, slopes_}, by_x_, random_slopes(), ranks, out);
  }

 private:
  // The slopes from `low` up to `high`, which have the ranks from `first` up to `end`.
  struct Bracket {
    double low;
    double high;
    Index first;
    Index end;

    [[nodiscard]] Index count() const { return end - first; }
  };

  // A slope to count up to, and the share of the bracket's slopes that should lie below it.
  struct Cut {
    double slope;
    double share;
    bool closes;  // the stretch below it should hold a rank
  };

  static Index pairs_of(Index count) { return count * (count - 1) / 2; }
  static bool same_point(const RankPoint& a, const RankPoint& b) {
    return same_x(a, b) && same_y(a, b);
  }

  // Also the exact number of tied pairs.
  template <class Same>
  static std::pair<Ties, Index> ties_among(std::span<RankPoint> points, const Same& same) {
    std::pair<Ties, Index> ties;
    for_each_run(points, same, [&](std::span<RankPoint> run) {
      ties.first.add(static_cast<double>(run.size()), static_cast<double>(run.size()));
      ties.second += pairs_of(std::ssize(run));
    });
    return ties;
  }

  // Each point draws partners in proportion to its season's size. None if most pairs have no slope.
  LargeVector<double> random_slopes() {
    LargeVector<double> slopes;
    slopes.reserve(sample_size_ + 1);
    const double rate = static_cast<double>(sample_size_) / series_.pairs() / 2;
    Random random(1);
    double credit = 0;
    for (std::size_t i = 0; i + 1 < series_.seasons.size(); ++i) {
      const std::span<RankPoint> points = sweeper_.season(by_x_, i);
      for (const RankPoint& point : points) {
        credit += rate * static_cast<double>(points.size() - 1);
        for (auto draws = static_cast<Index>(credit); draws > 0; --draws) {
          const RankPoint& other = points[random.below(std::ssize(points))];
          if (!same_x(point, other)) slopes.push_back(slope_between(point, other));
        }
        credit -= floor(credit);
        if ((&point - points.data()) % 65'536 == 65'535) team_.checkpoint();
      }
    }
    if (8 * std::ssize(slopes) < sample_size_) slopes.clear();
    return slopes;
  }

  [[nodiscard]] Index step_for(double count) const {
    return count <= static_cast<double>(most_listed_)
               ? 1
               : static_cast<Index>(count / static_cast<double>(2 * sample_size_));
  }

  Order& restored(Order& order, double slope) {
    if (!order.empty()) return order;
    order = sweeper_.first_order();
    if (slope > -kInfinity) sweeper_.advance(order, slope);
    return order;
  }

  // `order` is that at the bracket's low end, or empty, and is used up. `slopes` are all of the
  // bracket's, or a sample, or none.
  void narrow(const Bracket& bracket, Order& order, LargeVector<double> slopes,
              std::span<const Index> ranks, double* out) {
    if (slopes.empty() ||
        (std::ssize(slopes) < bracket.count() && 16 * std::ssize(slopes) < sample_size_)) {
      Order copy = restored(order, bracket.low);
      slopes = sweeper_
                   .advance(copy, min(bracket.high, kSteepest),
                            step_for(static_cast<double>(bracket.count())), 2 * most_listed_)
                   .slopes;
    }
    const std::vector<Cut> cuts = std::ssize(slopes) == bracket.count()
                                      ? std::vector<Cut>()
                                      : cuts_for(bracket, slopes, ranks);
    if (cuts.empty()) {  // they are listed, or are all the same but for rounding
      if (slopes.empty()) slopes.push_back(bracket.low);
      std::vector<Index> places;
      for (const Index rank : ranks) places.push_back(place_of(rank, bracket, slopes));
      return select_among(slopes, places, out);
    }
    slopes = LargeVector<double>();
    team_.checkpoint();
    restored(order, bracket.low);

    Bracket part = {bracket.low, bracket.low, bracket.first, bracket.first};
    double share = 0;
    Order before;
    for (std::size_t i = 0; i <= cuts.size() && !ranks.empty(); ++i) {
      part = {part.high, i < cuts.size() ? cuts[i].slope : bracket.high, part.end, bracket.end};
      if (i == cuts.size()) return narrow(part, order, {}, ranks, out);
      const double expected = (cuts[i].share - std::exchange(share, cuts[i].share)) *
                              static_cast<double>(bracket.count());
      const Index step = cuts[i].closes ? step_for(expected) : PairSampler::kNever;
      before.clear();  // it is seldom needed, unless the stretch is sampled
      if (cuts[i].closes && step > 1) before = order;
      Passage passage = sweeper_.advance(order, part.high, step, 2 * most_listed_);
      part.end = part.first + passage.count;
      const auto inside =
          static_cast<std::size_t>(std::ranges::lower_bound(ranks, part.end) - ranks.begin());
      if (inside > 0) narrow(part, before, std::move(passage.slopes), ranks.first(inside), out);
      ranks = ranks.subspan(inside);
      out += inside;
    }
  }

  static Index place_of(Index rank, const Bracket& bracket, const LargeVector<double>& slopes) {
    if (std::ssize(slopes) == bracket.count()) return rank - bracket.first;
    const double share =
        static_cast<double>(rank - bracket.first) / static_cast<double>(bracket.count());
    return std::min<Index>(static_cast<Index>(share * static_cast<double>(slopes.size())),
                           std::ssize(slopes) - 1);
  }

  static void select_among(LargeVector<double>& slopes, std::span<const Index> places,
                           double* out) {
    const Index count = std::ssize(slopes);
    slopes.resize(count + kLanes);
    select_ranks(slopes.data(), LargeVector<double>(slopes.size()).data(), count, places, out);
  }

  // In order, and strictly within the bracket.
  static std::vector<Cut> cuts_for(const Bracket& bracket, const LargeVector<double>& slopes,
                                   std::span<const Index> ranks) {
    const Index size = std::ssize(slopes);
    const auto margin = static_cast<Index>(1.4 * sqrt(static_cast<double>(size))) + 1;  // 2.8 sigma
    std::vector<Index> places;
    for (const Index rank : ranks) {
      const Index place = place_of(rank, bracket, slopes);
      // Ranks that lie close together share a bracket.
      if (places.empty() || place - margin > places.back() + margin)
        places.push_back(std::max<Index>(place - margin, 0));
      else
        places.pop_back();
      places.push_back(std::min(place + margin, size - 1));
    }
    std::vector<double> ends(places.size());
    if (size == 0) return {};
    LargeVector<double> copy;
    copy.reserve(size + kLanes);
    copy = slopes;
    select_among(copy, places, ends.data());

    std::vector<Cut> cuts;
    const auto cut_beside = [&](double slope, double side, bool closes) {
      const double at = std::clamp(slope + side * max(4 * kEpsilon * abs(slope), 1 / kSteepest),
                                   -kSteepest, kSteepest);
      if (at <= (cuts.empty() ? bracket.low : cuts.back().slope) || at >= bracket.high) return;
      const Index below = std::ranges::count_if(slopes, [=](double other) { return other < at; });
      cuts.push_back({at, static_cast<double>(below) / static_cast<double>(size), closes});
    };
    for (std::size_t i = 0; i < ends.size(); ++i) {
      // A slope that fills much of the sample gets a bracket of its own.
      const bool common = std::ranges::count_if(slopes, [&](double other) {
                            return abs(other - ends[i]) <= 4 * kEpsilon * abs(ends[i]);
                          }) > margin;
      if (i % 2 == 0 || common) cut_beside(ends[i], -1, i % 2 == 1);
      if (i % 2 == 1 || common) cut_beside(ends[i], 1, true);
    }
    return cuts;
  }

  static constexpr double kSteepest = 0x1p600;

  const Series& series_;
  Team& team_;
  Sweeper sweeper_;
  Order by_x_;
  Index sample_size_;
  Index most_listed_;
  Index slopes_ = 0;
};

}  // namespace fitline::FITLINE_ISA
