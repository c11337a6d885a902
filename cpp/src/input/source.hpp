// The input of a call, viewed in place, and the rows of it that make up one set.
#pragma once

#include <array>
#include <span>
#include <string>

#include "input/column.hpp"

namespace fitline {

enum class NanPolicy : std::uint8_t { raise, omit, propagate };

// Columns of equal length, repeated over the axes of a stack. `set` counts the stack in C order.
struct Source {
  static constexpr int kMaxWidth = 6;

  std::array<Column, kMaxWidth> values;
  int width = 0;  // how many of `values` are in use
  Column weights;
  std::span<const Column> masks;  // a row is left out where any of these is true
  Index rows = 0;
  std::span<const Index> stack;  // its shape; empty for one set
  NanPolicy nan_policy = NanPolicy::raise;
  std::span<const char* const> names;  // of the values, for messages

  [[nodiscard]] Index sets() const {
    Index product = 1;
    for (const Index length : stack) product *= length;
    return product;
  }

  [[nodiscard]] const std::byte* start(const Column& column, Index set) const {
    if (set == 0) return column.data;
    Index offset = 0;
    for (std::size_t axis = stack.size() - 1; axis > 0; --axis) {
      offset += set % stack[axis] * column.stack_strides[axis];
      set /= stack[axis];
    }
    return column.data + offset + set * column.stack_strides[0];
  }

  [[nodiscard]] bool weighted() const { return weights || !masks.empty(); }
  [[nodiscard]] int coordinates() const { return width == 3 ? 3 : 2; }

  // Gives each column of huge integers, such as epoch nanoseconds, an origin among its values.
  // Less that, they fit in one double, and a centre keeps its fractions. Solvers add it back.
  void choose_origins();
  void take_origins(const Source& other);

  [[nodiscard]] Split read(const Column& column, Index set, Index row) const;
};

// Rows first, first + 1, ... of a set or, given `index`, the rows that it lists at those places.
struct Rows {
  Index set = 0;
  Index first = 0;
  Index count = 0;
  const Column* index = nullptr;  // of 32-bit or 64-bit integers, in the native byte order
  Index index_offset = 0;         // bytes into `index`

  // At most `limit` rows, after the first `skip`.
  [[nodiscard]] Rows part(Index skip, Index limit) const {
    return {set, first + skip, std::min(limit, count - skip), index, index_offset};
  }
};

[[noreturn]] void refuse_index(const Source& source, const std::string& index);

template <class T>
[[gnu::always_inline]] inline void list_rows_as(const Source& source, const Rows& rows,
                                                Index* numbers) {
  const std::byte* start = rows.index->data + rows.index_offset + rows.first * rows.index->stride;
  const Index count = rows.count;
  std::uint64_t highest = 0;  // a negative index is the highest of all
  const auto list = [&](Index stride) {
    for (Index i = 0; i < count; ++i) {
      const auto number = static_cast<Index>(Decoder<T>::raw(start + i * stride));
      numbers[i] = number;
      highest = std::max(highest, static_cast<std::uint64_t>(number));
    }
  };
  rows.index->stride == sizeof(T) ? list(sizeof(T)) : list(rows.index->stride);
  if (count > 0 && highest >= static_cast<std::uint64_t>(source.rows))
    refuse_index(source, std::to_string(static_cast<T>(highest)));
}

// Writes the row numbers of indexed `rows`. Throws if one of them is not a row of `source`.
[[gnu::always_inline]] inline void list_rows(const Source& source, const Rows& rows,
                                             Index* numbers) {
  switch (rows.index->type) {
    case Type::u32:
      return list_rows_as<std::uint32_t>(source, rows, numbers);
    case Type::i32:
      return list_rows_as<std::int32_t>(source, rows, numbers);
    case Type::u64:
      return list_rows_as<std::uint64_t>(source, rows, numbers);
    default:
      return list_rows_as<std::int64_t>(source, rows, numbers);
  }
}

Index row_number(const Source& source, const Rows& rows, Index place);

enum class RowState : std::uint8_t { used, left_out, nonfinite };
RowState row_state(const Source& source, Index set, Index row);

// Throws for the first of `rows` with a negative weight, or with a NaN that the policy refuses.
void refuse_bad_rows(const Source& source, const Rows& rows);

// "row 7", or "row 7 of set (2, 0)".
std::string describe_row(const Source& source, Index set, Index row);

}  // namespace fitline
