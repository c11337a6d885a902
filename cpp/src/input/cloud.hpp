// A copy of the usable rows of one set, for algorithms that reorder them or pass over them often.
#pragma once

#include <memory>

#include "input/readers.hpp"
#include "platform/team.hpp"

namespace fitline::FITLINE_ISA {

// A cloud holds (value - anchor) / unit. For ordinary data that is the value itself.
template <int D>
struct Placement {
  Vec<double, D> anchor = {};  // not zero where doubles cannot hold the values
  double unit = 1;

  // Clamped, so that a sentinel such as 1e308 can be squared.
  [[nodiscard]] double place(int j, double high, double low) const {
    return std::clamp(((high - anchor[j]) + low) * invert_binade(unit), -0x1p400, 0x1p400);
  }
};

// Planes of points, padded to whole packs with copies of the last.
template <int D>
struct Cloud {
  std::array<double*, D> plane = {};
  double* prior = nullptr;         // the rows' weights over their mean; 0 in the padding
  double* weight = nullptr;        // for the caller's use
  std::uint32_t* place = nullptr;  // of each point among the set's rows
  Index count = 0;
  double flaws = 0;
  double mean_weight = 1;
  Placement<D> placement;
  std::unique_ptr<double[]> values;
  std::unique_ptr<std::uint32_t[]> places;

  // `prior` and `weight` exist only `with_weights`.
  Cloud(Index capacity, bool with_weights);

  // Takes the `given` placement, or else one that suits the bulk of the points.
  static Cloud load(const Source& source, const Rows& rows, Team& team, bool with_weights,
                    const Placement<D>* given = nullptr);

  void pad();

  [[nodiscard]] Index padded() const { return ceil_div(count, kLanes) * kLanes; }

  [[nodiscard]] Planes<double, D> reader(Index first = 0) const {
    Planes<double, D> planes;
    UNROLLED_FOR (int j = 0; j < D; ++j) planes.plane[j] = plane[j] + first;
    return planes;
  }

  [[nodiscard]] Vec<double, D> point(Index i) const {
    Vec<double, D> p;
    UNROLLED_FOR (int j = 0; j < D; ++j) p[j] = plane[j][i];
    return p;
  }
};

extern template struct Cloud<2>;
extern template struct Cloud<3>;

}  // namespace fitline::FITLINE_ISA
