// The input of a call, viewed in place, and the rows of it that make up one set.
#pragma once

#include <array>
#include <span>
#include <string>

#include "fitline/points.hpp"
#include "input/decoders.hpp"

namespace fitline {

// Where a column's part of one set of a stack starts. `set` counts the stack in C order.
inline const std::byte* start_of_set(const Column& column, std::span<const Index> stack,
                                     Index set) {
  if (set == 0) return column.data;
  Index offset = 0;
  for (std::size_t axis = stack.size() - 1; axis > 0; --axis) {
    offset += set % stack[axis] * column.stack_strides[axis];
    set /= stack[axis];
  }
  return column.data + offset + set * column.stack_strides[0];
}

// The number of sets. Throws for a shape that is negative, or whose rows could not be counted.
Index count_sets(std::span<const Index> stack, Index rows);

// The points of a call, checked, and after their coordinates any other columns that a solver reads.
struct Source {
  static constexpr int kMaxWidth = 12;  // three coordinates and their covariance

  explicit Source(const Points& points);
  // A row for each of `fits` fits, which must be finite.
  Source(const PerFit& given, const char* name, int wanted_dims, Index fits);

  void add(const Column& column, const char* name);

  std::array<Column, kMaxWidth> values;
  std::array<const char*, kMaxWidth> names;    // for messages
  std::array<double, kMaxWidth> origins = {};  // taken from each value as it is read
  int dims = 0;                                // how many of `values` are coordinates
  int width = 0;                               // how many are in use
  Column weights;
  std::span<const Column> masks;
  Index rows = 0;
  std::span<const Index> stack;
  Index sets = 1;
  NanPolicy nan_policy = NanPolicy::raise;

  [[nodiscard]] const std::byte* start(const Column& column, Index set) const {
    return start_of_set(column, stack, set);
  }

  [[nodiscard]] bool weighted() const { return weights || !masks.empty(); }

  // If each column after the coordinates has one value throughout, gives them strides of 0.
  void collapse_others();

  // Whether column j has strides of 0, and whether all of those columns have.
  [[nodiscard]] bool is_constant(int j) const;
  [[nodiscard]] bool shares_others() const;

  // Gives each coordinate of huge integers, such as epoch nanoseconds, an origin among its values.
  // Less that, they fit in one double, and a centre keeps its fractions. Solvers add it back.
  void choose_origins();

  // Null where all are 0.
  [[nodiscard]] const double* any_origins() const {
    return origins[0] != 0 || origins[1] != 0 || origins[2] != 0 ? origins.data() : nullptr;
  }

  // Value j of a row, less its origin.
  [[nodiscard]] Split read(int j, Index set, Index row) const;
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
FITLINE_INLINE void list_rows_as(const Source& source, const Rows& rows, Index* numbers) {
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
FITLINE_INLINE void list_rows(const Source& source, const Rows& rows, Index* numbers) {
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

// Throws for a set that a Cloud cannot number with 32 bits.
void refuse_vast_cloud(Index rows);

// "row 7", or "row 7 of set (2, 0)".
std::string describe_row(const Source& source, Index set, Index row);

}  // namespace fitline
