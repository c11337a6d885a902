// Counts the slopes between two values, without listing them.
//
// Order the points by y - a x, and then by y - b x. The pairs that change places are those whose
// slope is at least a and below b, and a merge sort counts them. On its way it can also hand over
// every one of their slopes, or a sample.
#pragma once

#include "platform/memory.hpp"
#include "platform/random.hpp"
#include "solvers/ranks/series.hpp"

namespace fitline::FITLINE_ISA {

struct RankPoint {
  double key;
  double x;
  double y;
  float x_low;
  float y_low;
};

using Order = LargeVector<RankPoint>;

FITLINE_INLINE double slope_between(const RankPoint& a, const RankPoint& b) {
  return ((b.y - a.y) + double{b.y_low - a.y_low}) / ((b.x - a.x) + double{b.x_low - a.x_low});
}

inline bool same_x(const RankPoint& a, const RankPoint& b) {
  return a.x == b.x && a.x_low == b.x_low;
}
inline bool same_y(const RankPoint& a, const RankPoint& b) {
  return a.y == b.y && a.y_low == b.y_low;
}

// Calls visit(run) for each run of two or more points that are the same.
template <class Same, class Visit>
FITLINE_INLINE void for_each_run(std::span<RankPoint> points, const Same& same,
                                 const Visit& visit) {
  for (auto first = points.begin();
       (first = std::adjacent_find(first, points.end(), same)) != points.end();) {
    const auto last = std::find_if_not(first, points.end(),
                                       [&](const RankPoint& point) { return same(*first, point); });
    visit(std::span(std::exchange(first, last), last));
  }
}

// Keeps one in about `step` of the pairs that it is shown, and all of them for a step of 1.
class PairSampler {
 public:
  static constexpr Index kNever = Index{1} << 62;

  PairSampler(Index step, Index most, std::uint64_t seed)
      : step_(step), most_(most), random_(seed) {
    next = step == kNever ? kNever : stride() / 2;
  }

  Index count = 0;
  Index next;  // the number of the next pair to keep
  std::vector<double> slopes;

  // The last pairs counted were those of `point` with each of the others, up to `end`.
  FITLINE_NOINLINE void keep(const RankPoint& point, const RankPoint* end) {
    for (; next < count; next += stride())
      slopes.push_back(slope_between(end[next - count], point));
    if (std::ssize(slopes) > most_) next = kNever;
  }

 private:
  Index stride() {
    return step_ == 1
               ? 1
               : (step_ + 1) / 2 +
                     static_cast<Index>(static_cast<double>(step_) *
                                        static_cast<double>(random_.below(1 << 30)) * 0x1p-30);
  }

  Index step_;
  Index most_;
  Random random_;
};

// Sorts by y - slope * x. Points that tie stay as they are.
class Reordering {
 public:
  // No low part of the keys is larger than `blur`.
  Reordering(double slope, double blur) : slope_(slope), blur_(4 * kEpsilon * blur) {}

  void set_keys(std::span<RankPoint> points) const {
    for (RankPoint& point : points)
      point.key = std::fma(-slope_, point.x, point.y) + mul_sub(slope_, point.x_low, point.y_low);
  }

  // `spare` has room for as many points.
  void sort(RankPoint* first, RankPoint* last, RankPoint* spare, PairSampler& sampler) const {
    if (last - first <= 8) return insert(first, last, sampler);
    RankPoint* middle = first + (last - first) / 2;
    sort(first, middle, spare, sampler);
    sort(middle, last, spare, sampler);
    merge(first, middle, last, spare, sampler);
  }

  // It moves only the points where the halves overlap, so a slope near the last takes little time.
  void merge(RankPoint* first, RankPoint* middle, RankPoint* last, RankPoint* spare,
             PairSampler& sampler) const {
    if (first == middle || middle == last || !precedes(*middle, middle[-1])) return;
    if (middle - first > 32)
      first = std::partition_point(
          first, middle, [&](const RankPoint& point) { return !precedes(*middle, point); });
    const RankPoint* left = spare;
    const RankPoint* left_end = std::copy(first, middle, spare);
    const RankPoint* right = middle;
    Index count = sampler.count;
    // Both next keys are loaded before it is known which is needed. Only vectors select freely.
    using Key = xsimd::make_sized_batch_t<double, 2>;
    Key left_key = left->key;
    Key right_key = right->key;
    while (left < left_end && right < last) {
      auto passing = right_key < left_key;
      if (is_close(right_key.first(), left_key.first())) [[unlikely]]
        passing = Key::batch_bool_type(exact_gap(*right, *left) < 0);
      left_key = xsimd::select(passing, left_key, Key(std::min(left + 1, left_end - 1)->key));
      right_key = xsimd::select(passing, Key(std::min<const RankPoint*>(right + 1, last - 1)->key),
                                right_key);
      const auto passes = static_cast<Index>(passing.mask() & 1U);
      count += (left_end - left) & -passes;
      if (count > sampler.next) [[unlikely]] {
        sampler.count = count;
        sampler.keep(*right, left_end);
      }
      *first++ = *std::array{left, right}[passes];
      right += passes;
      left += 1 - passes;
    }
    sampler.count = count;
    std::copy(left, left_end, first);
  }

 private:
  // y - slope * x of the first, less that of the second, to some 100 bits.
  [[nodiscard]] FITLINE_NOINLINE double exact_gap(const RankPoint& a, const RankPoint& b) const {
    Split run = {a.x, double{a.x_low - b.x_low}};
    Split rise = {a.y, double{a.y_low - b.y_low}};
    shift(run.high, run.low, -b.x);
    shift(rise.high, rise.low, -b.y);
    return std::fma(-slope_, run.high, rise.high) + mul_sub(slope_, run.low, rise.low);
  }

  [[nodiscard]] FITLINE_INLINE bool is_close(double key, double other) const {
    return abs(key - other) <= mul_add(abs(key), 4 * kEpsilon, blur_);
  }

  [[nodiscard]] FITLINE_INLINE bool precedes(const RankPoint& a, const RankPoint& b) const {
    if (is_close(a.key, b.key)) [[unlikely]]
      return exact_gap(a, b) < 0;
    return a.key < b.key;
  }

  void insert(RankPoint* first, const RankPoint* last, PairSampler& sampler) const {
    for (RankPoint* next = first; next < last; ++next) {
      const RankPoint point = *next;
      RankPoint* place = next;
      for (; place > first && precedes(point, place[-1]); --place) *place = place[-1];
      *place = point;
      sampler.count += next - place;
      if (sampler.count > sampler.next) sampler.keep(point, next + 1);
    }
  }

  double slope_;
  double blur_;
};

struct Passage {
  Index count = 0;
  LargeVector<double> slopes;  // none if they were too many
};

// Takes orders of one series from slope to slope.
class Sweeper {
 public:
  Sweeper(const Series& series, Team& team) : series_(series), team_(team), spare_(series.count) {
    for (int j = 0; j < 2 && series.wide; ++j) {
      for (const double low : std::span(series.low[j]).first(series.count))
        lows_[j] = max(lows_[j], abs(low));
    }
    // The pieces depend on the input alone, and so does the sample.
    for (std::size_t i = 1; i < series.seasons.size(); ++i) {
      const Index first = series.seasons[i - 1];
      const Index count = series.seasons[i] - first;
      const Index cuts = std::max<Index>(count / kPiece, count >= kFewestToShare ? 1 : 0);
      plan(first, first + count, std::bit_width(static_cast<std::uint64_t>(cuts)));
    }
  }

  // By x and then y, which is the order for a slope of minus infinity.
  [[nodiscard]] Order first_order() {
    Order order(series_.count);
    for (Index i = 0; i < series_.count; ++i) {  // x in y's place, to sort by it
      order[i] = {0, series_.high[1][i], series_.high[0][i],
                  static_cast<float>(series_.low_part(1, i)),
                  static_cast<float>(series_.low_part(0, i))};
    }
    advance(order, 0);
    for (RankPoint& point : order) point = {0, point.y, point.x, point.y_low, point.x_low};
    for (std::size_t i = 0; i + 1 < series_.seasons.size(); ++i)
      for_each_run(season(order, i), same_x, [](std::span<RankPoint> equal) {
        std::ranges::sort(equal, {},
                          [](const RankPoint& point) { return std::pair(point.y, point.y_low); });
      });
    return order;
  }

  [[nodiscard]] std::span<RankPoint> season(Order& order, std::size_t i) const {
    return {order.data() + series_.seasons[i], order.data() + series_.seasons[i + 1]};
  }

  // To a slope that is no lower. It keeps about one in `step` of the slopes passed, or none if
  // those are more than `most`.
  Passage advance(Order& order, double slope, Index step = PairSampler::kNever, Index most = 0) {
    const Reordering reordering(slope, max(lows_[0], lows_[1]) * (1 + abs(slope)));
    Passage passage;
    if (step != PairSampler::kNever)
      passage.slopes.reserve(most + kLanes);  // untouched pages are free
    bool overflowed = false;
    for (const std::vector<Piece>& level : levels_) {
      std::vector<PairSampler> samplers;
      samplers.reserve(level.size());
      for (std::size_t i = 0; i < level.size(); ++i)
        samplers.emplace_back(overflowed ? PairSampler::kNever : step, most,
                              random_.below(1 << 30));
      std::atomic<Index> kept = std::ssize(passage.slopes);
      team_.run(std::ssize(level), 100.0 * static_cast<double>(order.size()), [&](Index task) {
        const auto [first, middle, last] = level[task];
        PairSampler& sampler = samplers[task];
        if (kept > most) sampler.next = PairSampler::kNever;  // the sample is lost anyway
        if (first == middle) {
          reordering.set_keys({&order[first], &order[first] + (last - first)});
          reordering.sort(&order[first], order.data() + last, &spare_[first], sampler);
        } else {
          reordering.merge(&order[first], &order[middle], order.data() + last, &spare_[first],
                           sampler);
        }
        kept += std::ssize(sampler.slopes);
      });
      overflowed = kept > most;
      for (const PairSampler& sampler : samplers) {
        passage.count += sampler.count;
        if (!overflowed) append(passage.slopes, sampler.slopes);
      }
      team_.checkpoint();
    }
    if (overflowed) passage.slopes.clear();
    return passage;
  }

 private:
  static constexpr Index kPiece = 32'768;
  static constexpr Index kFewestToShare = 2048;  // between two threads

  // To sort if first == middle, and else to merge.
  struct Piece {
    Index first;
    Index middle;
    Index last;
  };

  static void append(LargeVector<double>& all, std::span<const double> more) {
    all.resize(all.size() + more.size());
    std::ranges::copy(more, all.end() - std::ssize(more));
  }

  void plan(Index first, Index last, std::size_t level) {
    if (levels_.size() <= level) levels_.resize(level + 1);
    const Index middle = level == 0 ? first : (first + last) / 2;
    levels_[level].push_back({first, middle, last});
    if (level == 0) return;
    plan(first, middle, level - 1);
    plan(middle, last, level - 1);
  }

  const Series& series_;
  Team& team_;
  Order spare_;
  Vec<double, 2> lows_ = {};  // the largest low parts
  std::vector<std::vector<Piece>> levels_;
  Random random_{0};
};

}  // namespace fitline::FITLINE_ISA
