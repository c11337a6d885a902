// The input of a call: a view of points, which must outlive the call and is never changed.
#pragma once

#include <ranges>
#include <span>
#include <stdexcept>

#include "fitline/column.hpp"
#include "fitline/enums.hpp"

namespace fitline {

// What to do about a row with a NaN or an infinity.
FITLINE_ENUM(NanPolicy,
             raise,      // throw std::invalid_argument, which names the row
             omit,       // leave the row out
             propagate)  // give its fit the status `nonfinite`

// The robust fits and the search for neighbours copy a set's points, and take no more than this.
inline constexpr Index kMostHeldPoints = (Index{1} << 31) - 1;

// Columns of equal length, repeated over the axes of a stack. Sets count in C order.
struct Points {
  std::array<Column, 3> coordinates;
  int dims = 0;  // how many of `coordinates` are in use
  Index rows = 0;
  Column weights;                 // relative inverse variances; a row of weight 0 is left out
  std::span<const Column> masks;  // of bool: a row is left out where any of them is true
  std::span<const Index> stack;   // its shape; empty for one set
  NanPolicy nan_policy = NanPolicy::raise;
  std::array<const char*, 3> names = {"x", "y", "z"};  // for messages

  // From x y z x y z ..., or x y x y ...
  template <class T>
  static Points interleaved(const T* values, Index rows, int dims) {
    Points points;
    for (int j = 0; j < dims && j < 3 && rows > 0; ++j)
      points.coordinates[j] = Column::of(values + j, dims * Index{sizeof(T)});
    points.dims = dims;
    points.rows = rows;
    return points;
  }

  // From a vector, array or span for each coordinate. Their types may differ.
  template <std::ranges::contiguous_range First, std::ranges::contiguous_range... Rest>
    requires(sizeof...(Rest) < 3)
  static Points columns(const First& first, const Rest&... rest) {
    if (((std::ssize(rest) != std::ssize(first)) || ...))
      throw std::invalid_argument("the columns must have the same length");
    Points points;
    points.coordinates = {Column::of(std::data(first)), Column::of(std::data(rest))...};
    points.dims = 1 + sizeof...(Rest);
    points.rows = std::ssize(first);
    return points;
  }
};

// A point or a vector: one for all fits, as in {0, 0, 1}, or one for each.
class PerFit {
 public:
  PerFit(double x, double y) : dims_(2), own_{x, y, 0} {}
  PerFit(double x, double y, double z) : dims_(3), own_{x, y, z} {}
  // A view of one row, or of a row for each fit. Only the coordinates are used.
  explicit PerFit(const Points& rows)
      : dims_(rows.dims), rows_(rows.rows), viewed_(true), columns_(rows.coordinates) {}

  [[nodiscard]] int dims() const { return dims_; }
  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Column coordinate(int j) const {
    return viewed_ ? columns_[j] : Column::of(&own_[j]);
  }

 private:
  int dims_;
  Index rows_ = 1;
  bool viewed_ = false;
  std::array<double, 3> own_ = {};
  std::array<Column, 3> columns_;
};

}  // namespace fitline
