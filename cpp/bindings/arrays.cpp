#include "arrays.hpp"

namespace fitline::bindings {
namespace {

std::optional<Type> element_type(int number, Index size) {
  if (PyTypeNum_ISINTEGER(number)) return integer_type(PyTypeNum_ISSIGNED(number), size);
  switch (number) {
    case NPY_DOUBLE:
      return Type::f64;
    case NPY_FLOAT:
      return Type::f32;
    case NPY_HALF:
      return Type::f16;
    case NPY_LONGDOUBLE:  // on Windows, NumPy's is a double and this compiler's is not
      return size == sizeof(double) ? Type::f64 : Type::extended;
    case NPY_BOOL:
      return Type::boolean;
    case NPY_DATETIME:
    case NPY_TIMEDELTA:
    case NPY_VOID:  // how Python marks nullable integers
      return size == 8 ? std::optional(Type::ticks) : std::nullopt;
    default:
      return std::nullopt;
  }
}

int type_number(Type type) {
  switch (type) {
    case Type::f64:
      return NPY_DOUBLE;
    case Type::f32:
      return NPY_FLOAT;
    case Type::i64:
      return NPY_INT64;
    case Type::i32:
      return NPY_INT32;
    case Type::u32:
      return NPY_UINT32;
    case Type::u8:
      return NPY_UINT8;
    default:
      throw std::logic_error("no result has this type");
  }
}

}  // namespace

Array Array::make(Type type, std::span<const Index> shape, std::span<const Index> strides,
                  const std::byte* data, py::object owner) {
  std::array<npy_intp, kSharedBySets.size()> lengths;
  std::array<npy_intp, kSharedBySets.size()> steps;
  if (shape.size() > lengths.size()) throw py::value_error("the result would have too many axes");
  for (std::size_t axis = 0; axis < shape.size(); ++axis) lengths[axis] = shape[axis];
  for (std::size_t axis = 0; axis < strides.size(); ++axis) steps[axis] = strides[axis];
  Array array(owned(PyArray_NewFromDescr(&PyArray_Type, PyArray_DescrFromType(type_number(type)),
                                         static_cast<int>(shape.size()), lengths.data(),
                                         strides.empty() ? nullptr : steps.data(),
                                         const_cast<std::byte*>(data), 0, nullptr)));
  if (owner && PyArray_SetBaseObject(array.raw(), owner.release().ptr()) != 0)
    throw py::error_already_set();
  return array;
}

std::optional<Column> Array::readable() const {
  const int number = PyArray_TYPE(raw());
  const std::optional<Type> type =
      number == NPY_DOUBLE ? Type::f64 : element_type(number, item_size());
  if (!type) return std::nullopt;
  return Column{.data = bytes(), .type = *type, .swapped = PyArray_ISBYTESWAPPED(raw())};
}

Column Array::first() const {
  const std::optional<Column> column = readable();
  if (!column)
    throw py::type_error("an array has a dtype that cannot be read: convert it to float64");
  return *column;
}

Column Array::column() const {
  if (ndim() != 1) throw py::value_error("an array is not one-dimensional");
  Column column = first();
  column.stride = stride(0);
  return column;
}

Shape shape_from(py::handle tuple) {
  Shape shape;
  for (const py::handle length : tuple.cast<py::tuple>()) shape.push_back(length.cast<Index>());
  return shape;
}

py::tuple to_tuple(const Shape& shape) {
  py::tuple tuple(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) tuple[axis] = shape[axis];
  return tuple;
}

Column Grid::broadcast(const Array& array, int axes, std::span<const Index> shape) {
  const Index skipped = std::ssize(shape) - axes;
  if (skipped < 0) throw py::value_error("the shapes do not broadcast");
  const auto stride_along = [&](Index axis) -> Index {
    const auto own = static_cast<int>(axis - skipped);
    if (own < 0 || array.length(own) == 1) return 0;
    if (array.length(own) != shape[axis]) throw py::value_error("the shapes do not broadcast");
    return array.stride(own);
  };
  Column column = array.first();
  const Index stack_axes = std::ssize(stack());
  if (std::ssize(shape) > stack_axes) column.stride = stride_along(stack_axes);
  if (stack_axes > 0) {
    Shape& strides = strides_.emplace_back(stack_axes);
    for (Index axis = 0; axis < stack_axes; ++axis) strides[axis] = stride_along(axis);
    column.stack_strides = strides.data();
  }
  return column;
}

}  // namespace fitline::bindings
