// NumPy arrays as the library's views, and new arrays for its results.
#pragma once

#include "names.hpp"

#define NPY_NO_DEPRECATED_API NPY_2_3_API_VERSION
#define NPY_TARGET_VERSION NPY_2_3_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL fitline_numpy_api
#ifndef FITLINE_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include <list>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "fitline/column.hpp"

namespace fitline::bindings {

using Shape = std::vector<Index>;

// Holds a reference to an array. It uses NumPy's C API, as py::array is too slow for small fits.
class Array {
 public:
  explicit Array(py::object object) : object_(std::move(object)) {
    if (!PyArray_Check(object_.ptr())) throw py::type_error("expected a NumPy array");
  }
  explicit Array(py::handle object) : Array(py::reinterpret_borrow<py::object>(object)) {}

  // Uninitialised, in C order.
  template <class T>
  static Array empty(std::span<const Index> shape) {
    return make(type_of<T>(), shape, {}, nullptr, {});
  }
  template <class T>
  static Array empty(std::initializer_list<Index> shape) {
    return empty<T>(std::span(shape));
  }

  // A read-only view of memory that `owner` keeps alive.
  static Array over(const Column& first, std::span<const Index> shape,
                    std::span<const Index> strides, py::object owner) {
    return make(first.type, shape, strides, first.data, std::move(owner));
  }

  [[nodiscard]] const py::object& object() const { return object_; }
  [[nodiscard]] int ndim() const { return PyArray_NDIM(raw()); }
  [[nodiscard]] Index length(int axis) const { return PyArray_DIM(raw(), axis); }
  [[nodiscard]] Index stride(int axis) const { return PyArray_STRIDE(raw(), axis); }
  [[nodiscard]] Index item_size() const { return PyArray_ITEMSIZE(raw()); }
  [[nodiscard]] const std::byte* bytes() const {
    return static_cast<const std::byte*>(PyArray_DATA(raw()));
  }
  // Of the first `axes` axes.
  [[nodiscard]] Shape shape(int axes) const {
    return {PyArray_DIMS(raw()), PyArray_DIMS(raw()) + axes};
  }

  // The first element and its type, with no strides yet. None if the library cannot read the type.
  [[nodiscard]] std::optional<Column> readable() const;
  [[nodiscard]] Column first() const;
  // Of a one-dimensional array.
  [[nodiscard]] Column column() const;

  // Throws unless the array is contiguous, and of this type.
  template <class T>
  [[nodiscard]] std::span<T> values() const {
    const Column start = first();
    if (start.type != type_of<std::remove_const_t<T>>() ||
        !(std::is_const_v<T> ? PyArray_ISCARRAY_RO(raw()) : PyArray_ISCARRAY(raw()))) {
      throw py::type_error("an array has the wrong type or layout");
    }
    return {unchecked<T>(), static_cast<std::size_t>(PyArray_SIZE(raw()))};
  }
  template <class T>
  [[nodiscard]] T* unchecked() const {
    return static_cast<T*>(PyArray_DATA(raw()));
  }

  void freeze() const { PyArray_CLEARFLAGS(raw(), NPY_ARRAY_WRITEABLE); }

 private:
  static Array make(Type type, std::span<const Index> shape, std::span<const Index> strides,
                    const std::byte* data, py::object owner);
  [[nodiscard]] PyArrayObject* raw() const {
    return reinterpret_cast<PyArrayObject*>(object_.ptr());
  }

  py::object object_;
};

// A Python object that owns a C++ value.
template <class T>
py::capsule capsule_of(std::unique_ptr<T> value) {
  py::capsule capsule(value.get(), [](void* held) { delete static_cast<T*>(held); });
  std::ignore = value.release();
  return capsule;
}

Shape shape_from(py::handle tuple);
py::tuple to_tuple(const Shape& shape);

// The shape (*stack, rows), and arrays broadcast to it. It keeps the strides that their columns
// use.
class Grid {
 public:
  explicit Grid(Shape shape) : shape_(std::move(shape)) {}

  [[nodiscard]] Index rows() const { return shape_.empty() ? 1 : shape_.back(); }
  [[nodiscard]] std::span<const Index> stack() const {
    return std::span(shape_).first(shape_.empty() ? 0 : shape_.size() - 1);
  }

  // The first `axes` axes of an array, over the stack and the rows, or over the stack alone.
  Column by_row(const Array& array, int axes) { return broadcast(array, axes, shape_); }
  Column by_set(const Array& array, int axes) { return broadcast(array, axes, stack()); }

 private:
  Column broadcast(const Array& array, int axes, std::span<const Index> shape);

  Shape shape_;
  std::list<Shape> strides_;
};

}  // namespace fitline::bindings
