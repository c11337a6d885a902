// A view of one strided column of any real type. It is read in place, and owns nothing.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace fitline {

using Index = std::int64_t;

enum class Type : std::uint8_t {
  f64,
  f32,
  f16,
  extended,  // long double
  i8,
  i16,
  i32,
  i64,
  u8,
  u16,
  u32,
  u64,
  boolean,
  ticks,  // int64 whose lowest value means "missing", as in datetime64
};

constexpr Type integer_type(bool is_signed, std::size_t bytes) {
  return static_cast<Type>(static_cast<int>(is_signed ? Type::i8 : Type::u8) +
                           std::countr_zero(bytes));
}

template <class T>
  requires std::is_arithmetic_v<T> && (std::is_floating_point_v<T> || sizeof(T) <= 8)
constexpr Type type_of() {
  if (std::is_same_v<T, bool>) return Type::boolean;
  if (std::is_integral_v<T>) return integer_type(std::is_signed_v<T>, sizeof(T));
  return sizeof(T) == 8 ? Type::f64 : (sizeof(T) == 4 ? Type::f32 : Type::extended);
}

// The stack strides of a column that every set of a stack shares. A stack has no more axes.
inline constexpr std::array<Index, 64> kSharedBySets = {};

struct Column {
  const std::byte* data = nullptr;
  Index stride = 0;                                   // bytes from row to row
  const Index* stack_strides = kSharedBySets.data();  // bytes along each axis of a stack
  Type type = Type::f64;
  bool swapped = false;  // stored in the other byte order

  // For a member of each struct in an array, pass the size of the struct as `stride`. With a
  // stride of 0, one value serves every row.
  template <class T>
  static Column of(const T* first, Index stride = sizeof(T)) {
    return {reinterpret_cast<const std::byte*>(first), stride, kSharedBySets.data(), type_of<T>()};
  }

  explicit operator bool() const { return data != nullptr; }
};

}  // namespace fitline
