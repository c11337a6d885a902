// Reads records where they lie: one for V = double, and a fit in each lane for V = Pack.
#pragma once

#include "input/decoders.hpp"
#include "platform/lanes.hpp"
#include "solvers/layouts.hpp"

namespace fitline::FITLINE_ISA {

// `count` doubles, `stride` bytes apart. The last of them fills the other lanes.
FITLINE_PURE FITLINE_NOINLINE inline Pack gather_lanes(const std::byte* first, Index stride,
                                                       Index count) {
  return from_lanes(
      [&](Index lane) { return Decoder<double>::raw(first + std::min(lane, count - 1) * stride); });
}

template <class V>
FITLINE_INLINE V read_lanes(const std::byte* first, Index stride, Index count) {
  if constexpr (std::is_same_v<V, double>) {
    return Decoder<double>::raw(first);
  } else {
    if (stride == 0) return Decoder<double>::raw(first);
    if (stride != sizeof(double) || count < kLanes) return gather_lanes(first, stride, count);
    return load_pack(reinterpret_cast<const double*>(first));
  }
}

template <class V>
class Record {
 public:
  // The `count` records that start at `first`.
  FITLINE_INLINE Record(const RecordsView& records, const std::byte* first, Index count = 1)
      : records_(records), first_(first), lanes_(count) {}

  [[nodiscard]] FITLINE_INLINE const Form& form() const { return records_.form; }

  FITLINE_INLINE V operator[](int column) const {
    return read_lanes<V>(first_ + column * records_.column_stride, records_.first.stride, lanes_);
  }

  template <int N>
  [[nodiscard]] FITLINE_INLINE Vec<V, N> columns(int first) const {
    Vec<V, N> values;
    UNROLLED_FOR (int j = 0; j < N; ++j) values[j] = (*this)[first + j];
    return values;
  }

  [[nodiscard]] FITLINE_INLINE V count() const {
    return floor((*this)[kTally] * V(1.0 / kStatusCodes));
  }
  [[nodiscard]] FITLINE_INLINE V status() const {
    return (*this)[kTally] - count() * V(kStatusCodes);
  }

  // The points beyond those that fix a line.
  [[nodiscard]] FITLINE_INLINE V dof() const {
    return max(count() - V(form().through ? 1 : 2), V(0));
  }

  // The same to divide by: NaN where there are none.
  [[nodiscard]] FITLINE_INLINE V spare() const {
    const V points = dof();
    return select(points > V(0), points, V(kNaN));
  }

 private:
  const RecordsView& records_;
  const std::byte* first_;
  Index lanes_;
};

}  // namespace fitline::FITLINE_ISA
