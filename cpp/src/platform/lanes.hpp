// The lane types. A formula written over V runs on one fit (double) or on several (Pack).
#pragma once

#include <array>
#include <cmath>
#include <utility>
#include <xsimd/xsimd.hpp>

#include "platform/numbers.hpp"

namespace fitline::FITLINE_ISA {

using Pack = xsimd::batch<double>;
using PackMask = Pack::batch_bool_type;
inline constexpr int kLanes = Pack::size;

template <class V, int N>
using Vec = std::array<V, static_cast<std::size_t>(N)>;

template <class V>
using Mask = decltype(V() < V());

// One spelling for both lane types.
FITLINE_INLINE double select(bool mask, double yes, double no) { return mask ? yes : no; }
FITLINE_INLINE Pack select(PackMask mask, Pack yes, Pack no) {
  return xsimd::select(mask, yes, no);
}
// One instruction, where GCC would make three of a select.
FITLINE_INLINE Pack zero_unless(PackMask mask, Pack values) {
  if constexpr (kLanes == 8) {
    return xsimd::select(mask, values, Pack(0.0));
  } else {
    return values & xsimd::bitwise_cast(mask);
  }
}
FITLINE_INLINE bool any(bool mask) { return mask; }
FITLINE_INLINE bool all(bool mask) { return mask; }
FITLINE_INLINE double min(double a, double b) { return a < b ? a : b; }
FITLINE_INLINE double max(double a, double b) { return a > b ? a : b; }
using std::abs;
using std::copysign;
using std::floor;
using std::sqrt;

// a * b + c and c - a * b, fused where the instruction set can.
FITLINE_INLINE Pack mul_add(Pack a, Pack b, Pack c) { return xsimd::fma(a, b, c); }
FITLINE_INLINE Pack mul_sub(Pack a, Pack b, Pack c) { return xsimd::fnma(a, b, c); }
FITLINE_INLINE double mul_add(double a, double b, double c) {
#if defined(__FMA__) || defined(__ARM_FEATURE_FMA)
  return std::fma(a, b, c);
#else
  return a * b + c;
#endif
}
FITLINE_INLINE double mul_sub(double a, double b, double c) { return mul_add(-a, b, c); }

// One fit takes the packs' arctangent too, so that it has the same bits alone as among others.
FITLINE_INLINE double atan2(double y, double x) { return xsimd::atan2(Pack(y), Pack(x)).get(0); }

FITLINE_INLINE std::uint64_t to_bits(double x) { return std::bit_cast<std::uint64_t>(x); }
FITLINE_INLINE double from_bits(std::uint64_t x) { return std::bit_cast<double>(x); }
FITLINE_INLINE auto to_bits(Pack x) { return xsimd::bitwise_cast<std::uint64_t>(x); }
FITLINE_INLINE Pack from_bits(xsimd::batch<std::uint64_t> x) {
  return xsimd::bitwise_cast<double>(x);
}

// The power of two at or below x >= 0, kept where its inverse is a normal number too.
template <class V>
FITLINE_INLINE V binade(V x) {
  return from_bits(to_bits(min(max(x, V(0x1p-1022)), V(0x1p1022))) & to_bits(V(kInfinity)));
}

// 1 / x for a result of `binade`, without a division.
template <class V>
FITLINE_INLINE V invert_binade(V x) {
  return from_bits(to_bits(V(0x1p1023)) - to_bits(x));
}

// 1 / x, or 0 for x = 0.
template <class V>
FITLINE_INLINE V inverse_or_zero(V x) {
  return select(x > V(0), V(1) / x, V(0));
}

FITLINE_INLINE Pack in_register(Pack pack) {
  FITLINE_KEEP_IN_REGISTER(pack.data);
  return pack;
}

// Asks for memory that a pass will reach soon. The address is never read, so it may lie anywhere.
FITLINE_INLINE void prefetch_ahead(const void* address, std::uintptr_t bytes = 4096) {
  FITLINE_PREFETCH(  // NOLINTNEXTLINE(performance-no-int-to-ptr)
      reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(address) + bytes));
}

template <class T>
FITLINE_INLINE Pack load_pack(const T* values) {
  if constexpr (std::is_same_v<T, double>) {
    return Pack::load_unaligned(values);
  } else {
    // xsimd widens through memory, and GCC half a register at a time.
#if defined(__AVX512F__)
    return _mm512_cvtps_pd(_mm256_loadu_ps(values));
#elif defined(__AVX__)
    return _mm256_cvtps_pd(_mm_loadu_ps(values));
#else
    return {values[0], values[1]};
#endif
  }
}

// The pack whose lane i is value(i).
template <class Value>
FITLINE_INLINE Pack from_lanes(const Value& value) {
  return [&]<int... Lane>(std::integer_sequence<int, Lane...>) FITLINE_INLINE_LAMBDA {
    return Pack(static_cast<double>(value(Lane))...);
  }(std::make_integer_sequence<int, kLanes>());
}

// Half a pack from each place.
FITLINE_INLINE Pack load_halves(const double* low, const double* high) {
#if defined(__AVX__) && !defined(__AVX512F__)
  return _mm256_loadu2_m128d(high, low);
#else
  return from_lanes(
      [=](int lane) { return (2 * lane < kLanes ? low : high)[lane % (kLanes / 2)]; });
#endif
}

FITLINE_INLINE Vec<double, kLanes> to_lanes(Pack pack) {
  Vec<double, kLanes> lanes;
  pack.store_unaligned(lanes.data());
  return lanes;
}

FITLINE_INLINE Pack lane_numbers() {
  return from_lanes([](int lane) { return lane; });
}

FITLINE_INLINE PackMask first_lanes(Index count) {
  return lane_numbers() < Pack(static_cast<double>(count));
}

FITLINE_INLINE int count_true(PackMask mask) { return std::popcount(mask.mask()); }

template <std::size_t N>
FITLINE_INLINE std::array<double, N> across_lanes(const std::array<Pack, N>& packs) {
  std::array<double, N> sums;
  UNROLLED_FOR (std::size_t i = 0; i < N; ++i) sums[i] = xsimd::reduce_add(packs[i]);
  return sums;
}

// Lane i of the result is lane From[i] of a followed by b.
template <int... From>
FITLINE_INLINE Pack shuffle(Pack a, Pack b) {
  return xsimd::shuffle(a, b, xsimd::batch_constant<std::uint64_t, Pack::arch_type, From...>());
}

// Transposes a square of doubles, by swapping the off-diagonal blocks of each size.
template <int Size = 1>
FITLINE_INLINE void transpose(Vec<Pack, kLanes>& rows) {
  [&]<int... I>(std::integer_sequence<int, I...>) FITLINE_INLINE_LAMBDA {
    UNROLLED_FOR (int row = 0; row < kLanes; ++row) {
      if ((row & Size) != 0) continue;
      const Pack a = rows[row];
      const Pack b = rows[row + Size];
      rows[row] = shuffle<((I & Size) != 0 ? kLanes + I - Size : I)...>(a, b);
      rows[row + Size] = shuffle<((I & Size) != 0 ? kLanes + I : I + Size)...>(a, b);
    }
  }(std::make_integer_sequence<int, kLanes>());
  if constexpr (2 * Size < kLanes) transpose<2 * Size>(rows);
}

template <class V, std::size_t N>
FITLINE_INLINE std::array<V, N> select(Mask<V> mask, const std::array<V, N>& yes,
                                       const std::array<V, N>& no) {
  std::array<V, N> chosen;
  UNROLLED_FOR (std::size_t j = 0; j < N; ++j) chosen[j] = select(mask, yes[j], no[j]);
  return chosen;
}

template <int N, class V>
FITLINE_INLINE Vec<V, N> filled(V value) {
  Vec<V, N> all;
  UNROLLED_FOR (int j = 0; j < N; ++j) all[j] = value;
  return all;
}

template <class V, std::size_t N>
FITLINE_INLINE V dot(const std::array<V, N>& a, const std::array<V, N>& b) {
  V sum = a[0] * b[0];
  UNROLLED_FOR (std::size_t j = 1; j < N; ++j) sum = mul_add(a[j], b[j], sum);
  return sum;
}

// start + t * direction
template <class V, std::size_t N>
FITLINE_INLINE std::array<V, N> step(std::array<V, N> start, V t,
                                     const std::array<V, N>& direction) {
  UNROLLED_FOR (std::size_t j = 0; j < N; ++j) start[j] = mul_add(t, direction[j], start[j]);
  return start;
}

template <class V>
FITLINE_INLINE Vec<V, 3> cross(const Vec<V, 3>& a, const Vec<V, 3>& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

template <class V>
FITLINE_INLINE Vec<V, 1> cross(const Vec<V, 2>& a, const Vec<V, 2>& b) {
  return {a[0] * b[1] - a[1] * b[0]};
}

template <class V, std::size_t N>
FITLINE_INLINE V largest_magnitude(const std::array<V, N>& values) {
  V largest = abs(values[0]);
  UNROLLED_FOR (std::size_t j = 1; j < N; ++j) largest = max(largest, abs(values[j]));
  return largest;
}

// Scales `values` by a power of two, if need be, so that their eighth powers stay in range, and
// returns the unit that they are then in.
template <class V, std::size_t N>
FITLINE_INLINE V normalise(std::array<V, N>& values) {
  const V largest = largest_magnitude(values);
  if (all(largest > V(0x1p-64) && largest < V(0x1p64))) [[likely]]
    return V(1);
  const V unit = binade(largest);
  const V factor = invert_binade(unit);
  UNROLLED_FOR (std::size_t j = 0; j < N; ++j) values[j] *= factor;
  return unit;
}

// At any scale.
template <class V, std::size_t N>
FITLINE_INLINE V length_of(std::array<V, N> v) {
  const V unit = normalise(v);
  return sqrt(dot(v, v)) * unit;
}

template <class V>
FITLINE_INLINE V hypotenuse(V a, V b) {
  return length_of(Vec<V, 2>{a, b});
}

}  // namespace fitline::FITLINE_ISA
