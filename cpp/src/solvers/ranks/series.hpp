// The usable rows of one set, season by season, with every digit of huge integers.
#pragma once

#include <numeric>

#include "input/block.hpp"
#include "input/magnitudes.hpp"
#include "input/units.hpp"
#include "platform/order_statistics.hpp"
#include "solvers/problem.hpp"

namespace fitline::FITLINE_ISA {

// Of the groups of t equal values, within seasons.
struct Ties {
  double pairs = 0;    // Σ t (t - 1) / 2
  double triples = 0;  // Σ t (t - 1) (t - 2)

  // For `points` of the t points of one group.
  void add(double t, double points) {
    pairs += points * (t - 1) / 2;
    triples += points * (t - 1) * (t - 2);
  }

  // Σ t (t - 1) (2t + 5)
  [[nodiscard]] double variance_term() const { return 2 * triples + 18 * pairs; }
};

// What the Mann-Kendall test and the limits need. Each is a sum over the seasons.
struct Concordance {
  Index s = 0;
  Index slopes = 0;         // pairs that differ in x
  Index upright = 0;        // pairs that differ in y alone
  double variance = 0;      // of s
  double sen_variance = 0;  // the same, less the terms for ties in both (Sen, 1968, eq. 2.6)
  double greatest_s = 0;    // the denominator of tau-b

  void add_season(Index count, const Ties& x, const Ties& y) {
    const auto n = static_cast<double>(count);
    if (count < 2) return;
    Ties all;
    all.add(n, n);
    const double sen = (all.variance_term() - x.variance_term() - y.variance_term()) / 18;
    sen_variance += sen;
    variance += sen + x.pairs * y.pairs / all.pairs +
                (count > 2 ? x.triples * y.triples / (9 * all.triples) : 0);
    greatest_s += sqrt((all.pairs - x.pairs) * (all.pairs - y.pairs));
  }
};

// Value j of a point is (high[j] + low[j]) * unit[j], less the source's origin. The columns have
// kLanes spare values after their end.
class Series {
 public:
  std::array<std::vector<double>, 2> high;
  std::array<std::vector<double>, 2> low;  // only if `wide`
  std::vector<Index> seasons;              // where each starts, and the end
  Vec<double, 2> unit = {};
  Index count = 0;
  double flaws = 0;
  bool wide = false;

  void load(const Set<2>& set) {
    refuse_vast_cloud(set.rows.count);
    count = 0;
    flaws = 0;
    wide = false;
    largest_ = {};
    for (std::vector<double>& column : high) column.resize(set.rows.count + kLanes);
    if (set.source.width == 2) {
      append<2>(set);
      seasons.assign({0, count});
    } else {
      codes_.resize(set.rows.count + kLanes);
      append<3>(set);
      sort_by_season();
    }
    for (int j = 0; j < 2; ++j) choose_unit(j);
  }

  [[nodiscard]] double low_part(int j, Index i) const { return wide ? low[j][i] : 0; }

  [[nodiscard]] double pairs() const {
    double total = 0;
    for (std::size_t i = 1; i < seasons.size(); ++i) {
      const auto n = static_cast<double>(seasons[i] - seasons[i - 1]);
      total += n * (n - 1) / 2;
    }
    return total;
  }

 private:
  template <int N>
  void append(const Set<2>& set) {
    const auto block = make_scratch<Block<N>>();
    for (Index done = 0; done < set.rows.count; done += kBlockRows) {
      if (done > 0) set.team.checkpoint();
      const Survey<N> survey = block->load(set.source, set.rows.part(done, kBlockRows));
      flaws += xsimd::reduce_add(survey.flaws);
      if ((block->wide[0] || block->wide[1]) && !std::exchange(wide, true)) {
        for (std::vector<double>& column : low) column.assign(high[0].size(), 0);
      }
      for (int j = 0; j < 2; ++j)
        largest_[j] = max(largest_[j], xsimd::reduce_max(survey.largest[j]));
      for (Index row = 0; row < block->size; row += kLanes) {
        const PackMask used = load_pack(&block->weight[row]) > 0.0;
        UNROLLED_FOR (int j = 0; j < N; ++j)
          store_where(used, load_pack(&block->high[j][row]),
                      (j < 2 ? high[j] : codes_).data() + count);
        for (int j = 0; j < 2 && wide; ++j)
          store_where(used, block->low_parts(row)[j], &low[j][count]);
        count += count_true(used);
      }
    }
  }

  void sort_by_season() {
    std::vector<std::uint32_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::uint32_t i) { return codes_[i]; });
    seasons.assign(1, 0);
    for (Index i = 1; i <= count; ++i) {
      if (i == count || codes_[order[i]] != codes_[order[i - 1]]) seasons.push_back(i);
    }
    for (int j = 0; j < (wide ? 4 : 2); ++j) {
      std::vector<double>& column = j < 2 ? high[j] : low[j - 2];
      for (Index i = 0; i < count; ++i) codes_[i] = column[order[i]];
      std::copy_n(codes_.begin(), count, column.begin());
    }
  }

  // The unit suits the bulk of the values. Sentinels far beyond are drawn in, and keep their order.
  void choose_unit(int j) {
    unit[j] = 1;
    if (is_plain(largest_[j])) return;
    Magnitudes sizes;
    for (const double value : std::span(high[j]).first(count)) {
      if (value != 0) sizes.add(abs(value));
    }
    unit[j] = unit_for(sizes.median() > 0 ? sizes.median() : largest_[j]);
    for (Index i = 0; i < count; ++i) {
      const double size = abs(high[j][i]) / unit[j];
      const double drawn = 0x1p400 * (std::log2(abs(high[j][i])) - std::log2(unit[j]) - 399);
      high[j][i] = copysign(size <= 0x1p400 ? size : drawn, high[j][i]);
      if (wide) low[j][i] = size <= 0x1p400 ? low[j][i] / unit[j] : 0;
    }
  }

  std::vector<double> codes_;
  Vec<double, 2> largest_ = {};
};

}  // namespace fitline::FITLINE_ISA
