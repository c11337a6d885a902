#include "input/gather.hpp"

#include <cstring>

namespace fitline::FITLINE_ISA {

Gather::Gather(const Source& source, const Rows& rows) : source_(source), side_by_side_(false) {
  plan({&rows, 1});
}

Gather::Gather(const Source& source, std::span<const Rows> sets)
    : source_(source), side_by_side_(true) {
  plan(sets);
  const auto is_whole = [&](const Rows& rows) {
    return rows.first == 0 && rows.count == source.rows &&
           rows.set - sets[0].set == &rows - sets.data();
  };
  abreast_ = !source.stack.empty() && !indexed_ && used_ == kLanes &&
             std::ranges::all_of(sets, is_whole) &&
             sets[0].set % source.stack.back() + kLanes <= source.stack.back();
}

void Gather::plan(std::span<const Rows> sets) {
  for (const Rows& rows : sets) longest_ = std::max(longest_, rows.count);
  indexed_ = sets[0].index != nullptr;
  if (indexed_) listed_ = make_scratch<std::array<Index, kBlockRows>>();
  for (const Rows& rows : sets) {
    const Index absent = std::clamp<Index>(-rows.first, 0, rows.count);
    Run& run = runs_[used_];
    run = {rows.set, rows.first + absent, rows.count - absent, used_ + absent * kLanes, nullptr};
    if (run.count == 0) run.first = 0;
    if (indexed_) {
      Index* listed = listed_->data() + used_ * longest_;
      list_rows(source_, rows, listed);
      std::fill(listed + rows.count, listed + longest_, 0);
      run.rows = listed;
      const bool sparse =
          rows.count > 0 && std::abs(listed[rows.count - 1] - listed[0]) > 16 * rows.count;
      if (source_.rows > kRowsInCache && sparse) prefetch(run);
    }
    ++used_;
  }
}

// Scattered rows arrive sooner if all are asked for at once.
FITLINE_INLINE void Gather::prefetch(const Run& run) const {
  for (const Column& column : std::span(source_.values.data(), source_.width)) {
    const std::byte* start = source_.start(column, run.set);
    for (Index i = 0; i < run.count; ++i)
      FITLINE_PREFETCH(start + run.rows[i] * column.stride, 0, 2);
  }
}

// Calls store(place, value) for each row.
template <class Decode, class Store>
FITLINE_INLINE void Gather::copy(const Column& column, const Store& store) const {
  const Decode decode;
  const Index stride = column.stride;
  const Index step = side_by_side_ ? kLanes : 1;
  for (const Run& planned : std::span(runs_.data(), used_)) {
    const Run run = planned;
    const std::byte* start = source_.start(column, run.set);
    if (run.rows != nullptr) {
      for (Index i = 0; i < run.count; ++i) {
        store(run.place + i * step, decode(start + run.rows[i] * stride));
      }
      continue;
    }
    start += run.first * stride;
    if (side_by_side_) {
      for (Index i = 0; i < run.count; ++i)
        store(run.place + i * kLanes, decode(start + i * stride));
    } else if (stride == Decode::kSize) {
      for (Index i = 0; i < run.count; ++i) store(i, decode(start + i * Decode::kSize));
    } else {
      for (Index i = 0; i < run.count; ++i) store(i, decode(start + i * stride));
    }
  }
}

// For sets of a stack that share a column, or whose values are neighbours, as in a cube.
template <class T>
FITLINE_INLINE bool Gather::copy_abreast(const Column& column, double* high) const {
  if (!abreast_ || !holds(column, type_of<T>())) return false;
  const Index apart = column.stack_strides[source_.stack.size() - 1];
  const std::byte* start = source_.start(column, runs_[0].set);
  if (apart != 0 && apart != sizeof(T)) return false;
  for (Index i = 0, longest = longest_, stride = column.stride; i < longest; ++i, start += stride) {
    std::array<T, kLanes> values;
    if (apart != 0) {
      prefetch_ahead(start, 128);
      std::memcpy(values.data(), start, sizeof values);
    }
    (apart != 0 ? load_pack(values.data()) : Pack(Decoder<T>::raw(start)))
        .store_aligned(high + i * kLanes);
  }
  return true;
}

bool Gather::column(const Column& column, double origin, double* high, Plane& low) const {
  if (copy_abreast<float>(column, high) || copy_abreast<double>(column, high)) return false;
  return with_decoder(column, [&]<class Decode>(Decode) {
    if (indexed_ && used_ == kLanes && !Decode::kWide) {
      // A pack at a time, which takes an eighth of the stores. Short sets are padded with row 0.
      const Index stride = column.stride;
      const std::byte* start = source_.start(column, runs_[0].set);  // listed sets share theirs
      const Index* listed = listed_->data();
      for (Index i = 0, longest = longest_; i < longest; ++i) {
        const auto value = [&](int lane) {
          return Decode()(start + listed[lane * longest + i] * stride).high;
        };
        from_lanes(value).store_aligned(high + i * kLanes);
      }
      return false;
    }
    const double to_origin = -origin;
    std::uint64_t low_bits = 0;
    copy<Decode>(column, [&](Index place, Split value) {
      if (Decode::kWide && to_origin != 0) shift(value.high, value.low, to_origin);
      high[place] = value.high;
      if constexpr (Decode::kWide) {
        low[place] = value.low;
        low_bits |= to_bits(value.low) << 1U;  // -0 is 0
      }
    });
    return low_bits != 0;
  });
}

void Gather::weights(double* weights) const {
  if (source_.weights) {
    column(source_.weights, 0, weights, *make_scratch<Plane>());
  } else {
    Index end = 0;
    for (const Run& run : std::span(runs_.data(), used_)) {
      end = std::max(end, side_by_side_ ? run.place + run.count * kLanes : run.count);
    }
    std::fill_n(weights, end, 1.0);
  }
  for (const Column& mask : source_.masks) {
    copy<Decoder<Flag>>(mask, [&](Index place, Split masked) {
      const std::uint64_t kept = masked.high == 0 ? ~std::uint64_t{0} : 0;
      weights[place] = from_bits(to_bits(weights[place]) & kept);
    });
  }
}

}  // namespace fitline::FITLINE_ISA
