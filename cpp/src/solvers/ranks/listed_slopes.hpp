// The slopes of a short series, all written out.
#pragma once

#include "solvers/ranks/series.hpp"

namespace fitline::FITLINE_ISA {

class ListedSlopes {
 public:
  static constexpr double kMostPairs = 32'768;

  Concordance list(const Series& series) {
    const auto room = static_cast<std::size_t>(series.pairs()) + kLanes;
    if (slopes_.size() < room) slopes_.resize(room);
    Concordance all;
    for (std::size_t i = 1; i < series.seasons.size(); ++i) {
      series.wide ? list_season<true>(series, series.seasons[i - 1], series.seasons[i], all)
                  : list_season<false>(series, series.seasons[i - 1], series.seasons[i], all);
    }
    count_ = all.slopes;
    return all;
  }

  // How many slopes lie below each of two values, which are in order.
  std::array<Index, 2> count_below(const Vec<double, 2>& values) {
    return counts_below(slopes_.data(), count_, values);
  }

  // Overwrites the slopes.
  void pick(const std::array<Index, 4>& ranks, double* out) {
    if (scratch_.size() < slopes_.size()) scratch_.resize(slopes_.size());
    select_median_and_limits(slopes_.data(), scratch_.data(), count_, ranks, out);
  }

 private:
  template <bool Wide>
  FITLINE_INLINE static Pack difference(const Series& series, int j, Index from, Index to) {
    const Pack gap = load_pack(&series.high[j][to]) - series.high[j][from];
    if constexpr (Wide) return gap + (load_pack(&series.low[j][to]) - series.low[j][from]);
    return gap;
  }

  template <bool Wide>
  void list_season(const Series& series, Index first, Index end, Concordance& all) {
    double* out = slopes_.data() + all.slopes;
    Index slopes = 0;
    Pack rising = 0.0;
    Pack falling = 0.0;
    for (Index i = first; i + 1 < end; ++i) {
      Pack left = Pack(static_cast<double>(end - i - 1)) - lane_numbers();
      for (Index k = i + 1; k < end; k += kLanes, left -= Pack(kLanes)) {
        const Pack run = difference<Wide>(series, 0, i, k);
        const Pack slope = difference<Wide>(series, 1, i, k) / run;
        const PackMask used = left > 0.0 && run != 0.0;
        rising += Pack(used && slope > 0.0);
        falling += Pack(used && slope < 0.0);
        slopes += store_where(used, slope, out + slopes);
      }
    }
    const Index count = end - first;
    const auto untied = static_cast<Index>(xsimd::reduce_add(rising + falling));
    std::array<Ties, 2> ties = {};
    if (untied < count * (count - 1) / 2) {
      for (int j = slopes < count * (count - 1) / 2 ? 0 : 1; j < 2; ++j)
        ties[j] = ties_of<Wide>(series, j, first, end);
    }
    all.s += static_cast<Index>(xsimd::reduce_add(rising - falling));
    all.slopes += slopes;
    all.upright += count * (count - 1) / 2 - static_cast<Index>(ties[1].pairs) - untied;
    all.add_season(count, ties[0], ties[1]);
  }

  template <bool Wide>
  static Ties ties_of(const Series& series, int j, Index first, Index end) {
    Ties ties;
    for (Index i = first; i < end; ++i) {
      Index equal = 0;
      for (Index k = first; k < end; k += kLanes)
        equal += count_true(difference<Wide>(series, j, i, k) == 0.0 && first_lanes(end - k));
      ties.add(static_cast<double>(equal), 1);
    }
    return ties;
  }

  std::vector<double> slopes_;
  std::vector<double> scratch_;
  Index count_ = 0;
};

}  // namespace fitline::FITLINE_ISA
