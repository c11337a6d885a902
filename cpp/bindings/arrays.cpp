#include "bindings/arrays.hpp"

namespace fitline::bindings {
namespace {

std::optional<Type> type_of(char kind, py::ssize_t size) {
  const auto by_size = [&](Type one, Type two, Type four, Type eight) {
    return std::array{one, two, four, eight}[std::countr_zero(static_cast<unsigned>(size))];
  };
  if (kind == 'f' && size == sizeof(long double) && size > 8) return Type::extended;
  if (size > 8 || !std::has_single_bit(static_cast<unsigned>(size))) return std::nullopt;
  switch (kind) {
    case 'f':
      return by_size(Type::f16, Type::f16, Type::f32, Type::f64);
    case 'i':
      return by_size(Type::i8, Type::i16, Type::i32, Type::i64);
    case 'u':
      return by_size(Type::u8, Type::u16, Type::u32, Type::u64);
    case 'b':
      return Type::boolean;
    case 'M':
    case 'm':
    case 'V':  // how Python marks nullable integers
      return size == 8 ? std::optional(Type::ticks) : std::nullopt;
    default:
      return std::nullopt;
  }
}

Column readable_column_of(const py::array& array) {
  const std::optional<Column> column = column_of(array);
  if (!column) throw py::type_error("the core cannot read this dtype");
  return *column;
}

}  // namespace

std::optional<Column> column_of(const py::array& array) {
  const py::dtype dtype = array.dtype();
  const std::optional<Type> type = type_of(dtype.kind(), dtype.itemsize());
  if (!type) return std::nullopt;
  constexpr char kForeignOrder = std::endian::native == std::endian::little ? '>' : '<';
  return Column{static_cast<const std::byte*>(array.data()), 0, nullptr, *type,
                dtype.byteorder() == kForeignOrder};
}

Column column_of_vector(const py::array& array) {
  if (array.ndim() != 1) throw std::invalid_argument("an array is not one-dimensional");
  Column column = readable_column_of(array);
  column.stride = array.strides(0);
  return column;
}

Input::Input(const py::tuple& data) {
  const py::tuple values = data[0];
  const py::object weights = data[1];
  const py::tuple masks = data[2];
  const py::tuple shape = data[3];
  const py::tuple names = data[5];
  if (shape.empty() || values.empty() || values.size() > Source::kMaxWidth) {
    throw std::invalid_argument("the data has no rows or too many columns");
  }
  for (const py::handle length : shape) shape_.push_back(length.cast<Index>());
  double size = 1;
  for (const Index length : shape_) size *= static_cast<double>(std::max<Index>(length, 1));
  check_size(size, 1);
  source.rows = shape_.back();
  source.stack = std::span(shape_).first(shape_.size() - 1);

  const auto view = [&](const py::handle& object) {
    const auto array = py::reinterpret_borrow<py::array>(object);
    if (!py::isinstance<py::array>(object)) throw py::type_error("the data must hold arrays");
    return broadcast(array, array.ndim());
  };
  for (const py::handle value : values) {
    names_[source.width] = PyUnicode_AsUTF8(names[source.width].ptr());
    source.values[source.width++] = view(value);
  }
  if (!weights.is_none()) source.weights = view(weights);
  for (const py::handle mask : masks) masks_.push_back(view(mask));
  source.masks = masks_;
  source.names = names_;
  source.nan_policy = static_cast<NanPolicy>(data[4].cast<int>());
}

Column Input::broadcast(const py::array& array, Index axes, bool has_rows) {
  const Index wanted = std::ssize(shape_) - (has_rows ? 0 : 1);
  const auto stride_along = [&](Index axis) -> Index {
    const Index own = axis - (wanted - axes);
    if (own < 0 || array.shape(own) == 1) return 0;
    if (array.shape(own) != shape_[axis])
      throw std::invalid_argument("the shapes do not broadcast");
    return array.strides(own);
  };
  if (axes > wanted) throw std::invalid_argument("the shapes do not broadcast");
  Column column = readable_column_of(array);
  if (has_rows) column.stride = stride_along(wanted - 1);
  if (!source.stack.empty()) {
    std::vector<Index>& strides = stack_strides_.emplace_back(source.stack.size());
    for (Index axis = 0; axis < std::ssize(strides); ++axis) strides[axis] = stride_along(axis);
    column.stack_strides = strides.data();
  }
  return column;
}

void check_size(double count, Index size) {
  if (count * static_cast<double>(size) >= 0x1p62) throw std::bad_alloc();
}

}  // namespace fitline::bindings
