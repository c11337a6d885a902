// Vector loads from the common layouts. A reader gives kLanes rows at a time, as a pack for each
// coordinate. Every reader keeps the rows in order, so the layout does not change a result.
#pragma once

#include "input/source.hpp"
#include "platform/lanes.hpp"

namespace fitline::FITLINE_ISA {

// Each coordinate is contiguous: separate columns, Fortran order, or scratch.
template <class T, int D>
struct Planes {
  using Value = T;
  static constexpr int kDims = D;
  static constexpr int kRunWidth = 1;  // the coordinates in one contiguous run
  std::array<const T*, D> plane;

  [[nodiscard]] FITLINE_INLINE T at(Index row, int j) const { return plane[j][row]; }

  [[nodiscard]] FITLINE_INLINE Vec<Pack, D> load(Index row) const {
    Vec<Pack, D> point;
    UNROLLED_FOR (int j = 0; j < D; ++j) point[j] = load_pack(plane[j] + row);
    return point;
  }

  FITLINE_INLINE void prefetch(Index row) const {
    UNROLLED_FOR (int j = 0; j < D; ++j) prefetch_ahead(plane[j] + row);
  }
};

// x y z x y z ...: an array of points in C order.
template <class T, int D>
struct Interleaved {
  using Value = T;
  static constexpr int kDims = D;
  static constexpr int kRunWidth = D;
  const T* values;

  [[nodiscard]] FITLINE_INLINE T at(Index row, int j) const { return values[row * D + j]; }

  [[nodiscard]] FITLINE_INLINE Vec<Pack, D> load(Index row) const {
    const T* first = values + row * D;
    Vec<Pack, D> mixed;
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      if constexpr (kByHalves) {
        mixed[j] = in_register(load_halves(first + 2 * j, first + 2 * (D + j)));
      } else {
        mixed[j] = in_register(load_pack(first + j * kLanes));
      }
    }
    constexpr auto kOrder = std::make_integer_sequence<int, kLanes>();
    if constexpr (D == 2) {
      return {pick<0>(mixed, kOrder), pick<1>(mixed, kOrder)};
    } else {
      return {pick<0>(mixed, kOrder), pick<1>(mixed, kOrder), pick<2>(mixed, kOrder)};
    }
  }

  FITLINE_INLINE void prefetch(Index row) const {
    for (int j = 0; j < D * kLanes; j += 64 / sizeof(T)) prefetch_ahead(values + row * D + j);
  }

 private:
  // Each half of the packs then holds two whole rows, and no value need cross between halves.
  static constexpr bool kByHalves = kLanes == 4 && std::is_same_v<T, double>;

  // Coordinate J of row i is value i * D + J of those that were loaded.
  template <int J, int... I>
  FITLINE_INLINE static Pack pick(const Vec<Pack, D>& mixed, std::integer_sequence<int, I...>) {
    if constexpr (kByHalves) {
      return shuffle<(I % 2 * kLanes + I / 2 * 2 + (I % 2 * D + J) % 2)...>(mixed[J / 2],
                                                                            mixed[(D + J) / 2]);
    } else if constexpr (D == 2) {
      return shuffle<(I * D + J)...>(mixed[0], mixed[1]);
    } else if constexpr (kLanes == 4) {
      // AVX2 lacks a two-source permute. The wanted values sit in different lanes: blend first.
      const Pack two = shuffle<(I % 3 == J ? I : I + kLanes)...>(mixed[0], mixed[1]);
      const Pack three = shuffle<((I + 2 * kLanes) % 3 == J ? I + kLanes : I)...>(two, mixed[2]);
      return shuffle<((I * D + J) % kLanes)...>(three, three);
    } else {
      const Pack two = shuffle<(I * D + J < 2 * kLanes ? I * D + J : 0)...>(mixed[0], mixed[1]);
      return shuffle<(I * D + J < 2 * kLanes ? I : I * D + J - kLanes)...>(two, mixed[2]);
    }
  }
};

// The rows from `row` up to `end`, fewer than kLanes. The last of them fills the other lanes.
template <class Reader>
FITLINE_INLINE Vec<Pack, Reader::kDims> load_tail(const Reader& reader, Index row, Index end) {
  Vec<Pack, Reader::kDims> point;
  UNROLLED_FOR (int j = 0; j < Reader::kDims; ++j) {
    point[j] = from_lanes([&](int lane) { return reader.at(std::min(row + lane, end - 1), j); });
  }
  return point;
}

// Calls visit(row, point, present) for each pack of `count` rows.
template <class Reader, class Visit>
FITLINE_INLINE void for_each_pack(const Reader& reader, Index count, const Visit& visit) {
  Index row = 0;
  for (; row + kLanes <= count; row += kLanes) visit(row, reader.load(row), PackMask(true));
  if (row < count) visit(row, load_tail(reader, row, count), first_lanes(count - row));
}

// The reverse of Interleaved::load, for the first `count` lanes (or all).
template <std::size_t N>
FITLINE_INLINE void store_interleaved(const std::array<Pack, N>& packs, double* out, Index count) {
  std::array<Vec<double, kLanes>, N> lanes;
  UNROLLED_FOR (std::size_t j = 0; j < N; ++j) lanes[j] = to_lanes(packs[j]);
  const auto store = [&](Index used) FITLINE_INLINE_LAMBDA {
    for (Index lane = 0; lane < used; ++lane) {
      UNROLLED_FOR (std::size_t j = 0; j < N; ++j) out[lane * N + j] = lanes[j][lane];
    }
  };
  if (count >= kLanes) {
    store(kLanes);
  } else {
    store(count);
  }
}

// If `rows` can be loaded straight from D columns of T, from `first` on, calls use(reader) and
// returns true.
template <class T, int D, class Use>
FITLINE_INLINE bool read_directly(const Source& source, const Rows& rows, const Use& use,
                                  int first) {
  const Index stride = source.values[first].stride;
  Planes<T, D> planes;
  bool interleaved = stride == D * sizeof(T);
  UNROLLED_FOR (int j = 0; j < D; ++j) {
    const Column& column = source.values[first + j];
    if (!holds(column, type_of<T>()) || column.stride != stride) return false;
    const std::byte* start = source.start(column, rows.set) + rows.first * stride;
    if (reinterpret_cast<std::uintptr_t>(start) % alignof(T) != 0) return false;
    planes.plane[j] = reinterpret_cast<const T*>(start);
    interleaved = interleaved && planes.plane[j] == planes.plane[0] + j;
    // The verdict must hold for every set of a stack.
    for (std::size_t axis = 0; axis < source.stack.size(); ++axis) {
      if (column.stack_strides[axis] % Index{alignof(T)} != 0) return false;
      interleaved =
          interleaved && column.stack_strides[axis] == source.values[first].stack_strides[axis];
    }
  }
  if (stride == sizeof(T)) {
    use(planes);
    return true;
  }
  if constexpr (D == 2 || D == 3) {
    if (interleaved) use(Interleaved<T, D>{planes.plane[0]});
    return interleaved;
  }
  return false;
}

template <int D, class Use>
FITLINE_INLINE bool read_directly(const Source& source, const Rows& rows, const Use& use,
                                  int first = 0) {
  return rows.index == nullptr && (read_directly<double, D>(source, rows, use, first) ||
                                   read_directly<float, D>(source, rows, use, first));
}

}  // namespace fitline::FITLINE_ISA
