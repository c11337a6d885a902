// One set of points with errors, scaled for York's fit, and sums over them.
#pragma once

#include <memory>

#include "input/block.hpp"
#include "platform/fold.hpp"
#include "solvers/problem.hpp"

namespace fitline::FITLINE_ISA {

// kLanes points, in a chart where lines are v = t u + constant. The flat chart has (u, v) =
// (x, y), and the steep chart (y, x).
struct YorkPack {
  // Added to each variance, where the smallest error that is not zero is about 1. It keeps the
  // weight of an exact point finite, and rounds away everywhere else.
  static constexpr double kLeastVariance = 0x1p-56;

  Pack u, v, error_u, error_v, rho;
  Pack used;  // 1 or 0

  // Of the residual v - t u. As a sum of squares, it keeps its digits as |rho| nears 1.
  [[nodiscard]] FITLINE_INLINE Pack variance(double t) const {
    const Pack tilted = error_u * t;
    const Pack shared = mul_sub(rho, tilted, error_v);
    const Pack own =
        mul_add(tilted * tilted, (1.0 - rho) * (1.0 + rho), Pack(kLeastVariance * (1 + t * t)));
    return mul_add(shared, shared, own);
  }

  // Half its derivative in t.
  [[nodiscard]] FITLINE_INLINE Pack variance_slope(double t) const {
    return mul_add(error_u, mul_sub(rho, error_v, error_u * t), Pack(kLeastVariance * t));
  }
};

class YorkPoints {
 public:
  // Checks the errors and takes the points' unweighted moments.
  YorkPoints(const Source& source, const Rows& rows, Team& team);

  [[nodiscard]] const Moments<double, 2>& moments() const { return moments_; }

  [[nodiscard]] bool has_errors() const {
    return min(least_error_[0], least_error_[1]) < kInfinity;
  }

  // Centres and scales the points for summing. A line `through` a point has that as its origin.
  void place(const SplitPoint<double, 2>* through);

  [[nodiscard]] const SplitPoint<double, 2>& origin() const { return origin_; }
  [[nodiscard]] double unit(int j) const { return unit_[j]; }
  [[nodiscard]] double error_unit() const { return error_unit_; }

  // The K sums that add(sums, pack) builds, with the points taken from `centre`.
  template <int K, class Add>
  Vec<double, K> sum(bool steep, const Vec<double, 2>& centre, const Add& add) const {
    const int u = steep ? 1 : 0;
    const int v = 1 - u;
    const auto add_block = [&](Vec<double, K>& total, const Block<5>& block) {
      Vec<Pack, K> sums = filled<K>(Pack(0.0));
      for (Index row = 0; row < block.size; row += kLanes) {
        const auto plane = [&](int j) { return load_pack(&block.high[j][row]); };
        add(sums, YorkPack{plane(u) - centre[u], plane(v) - centre[v], plane(2 + u), plane(2 + v),
                           plane(4), load_pack(&block.weight[row])});
      }
      UNROLLED_FOR (int i = 0; i < K; ++i) total[i] += xsimd::reduce_add(sums[i]);
    };
    return sum_chunks(rows_.count, team_, cache_ ? 4 : 12, [&](Index first, Index count) {
      Vec<double, K> total = {};
      for (Index row = first; row < first + count; row += kBlockRows) {
        if (row > 0) team_.checkpoint();
        if (cache_) {
          add_block(total, cache_[row / kBlockRows]);
        } else {
          const auto block = make_scratch<Block<5>>();
          prepare(*block, row);
          add_block(total, *block);
        }
      }
      return total;
    });
  }

 private:
  template <class Visit>
  void for_each_block(const Visit& visit) const;
  [[nodiscard]] Vec<double, 2> median_errors() const;
  [[nodiscard]] Moments<double, 2> moments_of_bulk(const Vec<double, 2>& typical) const;
  void prepare(Block<5>& block, Index first) const;

  const Source& source_;
  Rows rows_;
  Team& team_;
  Moments<double, 2> moments_;
  bool uneven_ = false;         // some errors are far above others
  Vec<double, 2> least_error_;  // that is not zero
  SplitPoint<double, 2> origin_ = {};
  Vec<double, 2> unit_ = {};
  double error_unit_ = 1;              // errors are in units of unit_[j] * error_unit_
  std::unique_ptr<Block<5>[]> cache_;  // the prepared blocks, if they are few
};

}  // namespace fitline::FITLINE_ISA
