// Reads one value of a column of any real type, with all its digits.
#pragma once

#include <cstring>

#include "platform/numbers.hpp"

namespace fitline {

// Whether a value may need more digits than a double has.
inline bool is_wide(const Column& column) {
  using enum Type;
  return column.type == i64 || column.type == u64 || column.type == ticks ||
         column.type == extended;
}

inline bool holds(const Column& column, Type type) {
  return column.type == type && !column.swapped;
}

struct Half {
  std::uint16_t bits;
};
struct Flag {
  std::uint8_t byte;
};
struct Ticks {
  std::int64_t count;
};

template <class T>
Split split(T value) {
  if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
    // Each half is read as the digits of a double, which vectorises where a conversion does not.
    constexpr double kBias = std::is_signed_v<T> ? 0x1p63 : 0;
    const auto bits = static_cast<std::uint64_t>(value) ^ static_cast<std::uint64_t>(kBias);
    const auto beside = [](double power, std::uint64_t digits) {
      return std::bit_cast<double>(std::bit_cast<std::uint64_t>(power) | digits);
    };
    const double top = beside(0x1p84, bits >> 32U) - (0x1p84 + kBias);
    const double bottom = beside(0x1p52, bits & 0xFFFF'FFFFU) - 0x1p52;
    const double high = top + bottom;
    return {high, (top - high) + bottom};
  } else if constexpr (std::is_same_v<T, long double>) {
    const auto high = static_cast<double>(value);
    return {high, static_cast<double>(value - high)};
  } else {
    return {static_cast<double>(value), 0};
  }
}

inline Split split(Flag flag) { return {flag.byte != 0 ? 1.0 : 0.0, 0}; }

inline Split split(Ticks ticks) {
  const Split value = split(ticks.count);
  return {ticks.count == std::numeric_limits<std::int64_t>::min() ? kNaN : value.high, value.low};
}

inline Split split(Half half) {
  const std::uint32_t magnitude = half.bits & 0x7FFFU;
  const std::uint32_t sign = (half.bits & 0x8000U) << 16U;
  const std::uint32_t special = magnitude >= 0x7C00U ? 0x7F800000U : 0U;
  // Shifted into a float's fields, the value lacks only the difference of the exponent biases. A
  // subnormal one is read as if its exponent were 1, less that leading bit: no step is subnormal.
  const std::uint32_t small = magnitude < 0x0400U ? 0x0400U : 0U;
  const float size = std::bit_cast<float>(special | ((magnitude | small) << 13U)) * 0x1p112F -
                     (small != 0 ? 0x1p-14F : 0.0F);
  return {std::bit_cast<float>(sign | std::bit_cast<std::uint32_t>(size)), 0};
}

template <class T, bool Swapped = false>
struct Decoder {
  static constexpr Index kSize = sizeof(T);
  static constexpr bool kWide = sizeof(T) >= 8 && !std::is_same_v<T, double>;

  static T raw(const std::byte* address) {
    T value;
    if constexpr (Swapped) {
      std::array<std::byte, sizeof(T)> bytes;
      for (std::size_t i = 0; i < sizeof(T); ++i) bytes[i] = address[sizeof(T) - 1 - i];
      std::memcpy(&value, bytes.data(), sizeof(T));
    } else {
      std::memcpy(&value, address, sizeof(T));
    }
    return value;
  }

  Split operator()(const std::byte* address) const { return split(raw(address)); }
};

// Calls `use` with the column's Decoder, so that a loop is compiled once for each type.
template <class Use>
auto with_decoder(const Column& column, Use use) {
  const auto as = [&]<class T>(T) {
    if constexpr (sizeof(T) > 1) {
      if (column.swapped) return use(Decoder<T, true>{});
    }
    return use(Decoder<T>{});
  };
  switch (column.type) {
    case Type::f32:
      return as(float{});
    case Type::f16:
      return as(Half{});
    case Type::extended:
      return as(0.0L);
    case Type::i8:
      return as(std::int8_t{});
    case Type::i16:
      return as(std::int16_t{});
    case Type::i32:
      return as(std::int32_t{});
    case Type::i64:
      return as(std::int64_t{});
    case Type::u8:
      return as(std::uint8_t{});
    case Type::u16:
      return as(std::uint16_t{});
    case Type::u32:
      return as(std::uint32_t{});
    case Type::u64:
      return as(std::uint64_t{});
    case Type::boolean:
      return as(Flag{});
    case Type::ticks:
      return as(Ticks{});
    case Type::f64:
      break;
  }
  return as(double{});
}

}  // namespace fitline
