// One set of points with errors, centred and scaled, and sums over them.
#pragma once

#include <memory>

#include "input/block.hpp"
#include "platform/fold.hpp"
#include "solvers/errors/deviations.hpp"
#include "solvers/errors/residuals.hpp"
#include "solvers/errors/york_errors.hpp"

namespace fitline::FITLINE_ISA {

template <int D>
class ErrorPoints {
 public:
  // Checks the errors and takes the points' unweighted moments.
  ErrorPoints(const Source& source, const Rows& rows, Team& team);

  [[nodiscard]] const Moments<double, D>& moments() const { return moments_; }
  [[nodiscard]] bool has_errors() const { return std::ranges::min(least_error_) < kInfinity; }

  // Centres and scales the points for summing. A line `through` a point has that as its origin.
  void place(const SplitPoint<double, D>* through);

  [[nodiscard]] const Vec<double, D>& unit() const { return unit_; }
  [[nodiscard]] double error_unit() const { return error_unit_; }

  // The place at that offset from the origin, in the source's terms.
  [[nodiscard]] SplitPoint<double, D> restore(const Vec<double, D>& offset) const {
    SplitPoint<double, D> place = origin_;
    for (int j = 0; j < D; ++j) advance(place.high[j], place.low[j], offset[j] * unit_[j]);
    return place;
  }

  // The K sums that add(sums, YorkPack) builds, with the points taken from `centre`.
  template <int K, class Add>
    requires(D == 2)
  Vec<double, K> sum(bool steep, const Vec<double, 2>& centre, const Add& add) const {
    const int u = steep ? 1 : 0;
    const int v = 1 - u;
    return sum_rows<K>([&](Vec<Pack, K>& sums, const Copy& block, Index row) FITLINE_INLINE_LAMBDA {
      const auto plane = [&](int j) { return load_pack(&block.high[j][row]); };
      add(sums, YorkPack{plane(u) - centre[u], plane(v) - centre[v], plane(2 + u), plane(2 + v),
                         plane(4), load_pack(&block.weight[row])});
    });
  }

  // The K sums that add(sums, Hit) builds.
  template <int K, class Add>
    requires(D == 3)
  Vec<double, K> sum(const Add& add) const {
    return sum_rows<K>([&](Vec<Pack, K>& sums, const Copy& block, Index row) FITLINE_INLINE_LAMBDA {
      Hit<3> hit;
      UNROLLED_FOR (int j = 0; j < kWidth; ++j)
        (j < 3 ? hit.place[j] : hit.root[j - 3]) = load_pack(&block.high[j][row]);
      hit.used = load_pack(&block.weight[row]);
      add(sums, hit);
    });
  }

 private:
  static constexpr int kWidth = kDeviationsWidth<D>;
  // Coordinates, deviations and correlations. In 3D, preparing turns the errors into their root.
  using Copy = Block<kWidth>;

  template <int K, class Add>
  Vec<double, K> sum_rows(const Add& add) const {
    const auto add_block = [&](Vec<double, K>& total, const Copy& block) {
      Vec<Pack, K> sums = filled<K>(Pack(0.0));
      for (Index row = 0; row < block.size; row += kLanes) add(sums, block, row);
      UNROLLED_FOR (int i = 0; i < K; ++i) total[i] += xsimd::reduce_add(sums[i]);
    };
    return sum_chunks(rows_.count, team_, (cache_ ? 4 : 12) * (D - 1),
                      [&](Index first, Index count) {
                        Vec<double, K> total = {};
                        for (Index row = first; row < first + count; row += kBlockRows) {
                          if (row > 0) team_.checkpoint();
                          const auto fresh = cache_ ? nullptr : make_scratch<Copy>();
                          if (fresh) prepare(*fresh, row);
                          add_block(total, fresh ? *fresh : cache_[row / kBlockRows]);
                        }
                        return total;
                      });
  }

  template <class Visit>
  void for_each_block(const Visit& visit) const;
  [[nodiscard]] Vec<double, D> median_errors() const;
  [[nodiscard]] Moments<double, D> moments_of_bulk(const Vec<double, D>& typical) const;
  void choose_units(const Vec<double, D>& typical, const Vec<double, D>& spread);
  void prepare(Copy& block, Index first) const;

  const Source& source_;
  Rows rows_;
  Team& team_;
  Moments<double, D> moments_;
  bool uneven_ = false;         // some errors are far above others
  Vec<double, D> least_error_;  // that is not zero
  SplitPoint<double, D> origin_ = {};
  Vec<double, D> unit_ = {};
  double error_unit_ = 1;          // errors are in units of unit_[j] * error_unit_
  Vec<double, D> floors_ = {};     // in 3D, no error counts as less
  std::unique_ptr<Copy[]> cache_;  // the prepared blocks, if they are few
};

extern template class ErrorPoints<2>;
extern template class ErrorPoints<3>;

}  // namespace fitline::FITLINE_ISA
