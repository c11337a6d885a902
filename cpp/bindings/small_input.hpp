// One set of plain arrays, straight from the user's arguments: in a small call, preparing them in
// Python would cost more than the fit. Whatever is not plainly fine makes a method return false.
// Python then takes the general route, which has the messages.
#pragma once

#include "bindings/stored.hpp"

namespace fitline::bindings {

// Past this, Python's share of the time is small, and threads begin to pay.
inline constexpr Index kMostSmallRows = 1 << 17;

class SmallInput {
 public:
  // `times` lets the first column hold them.
  explicit SmallInput(bool times = false) : times_(times) {
    source.rows = -1;
    source.nan_policy = NanPolicy::propagate;
  }

  // Adds the columns of an (n, ..., d) array, or one of shape (n,).
  bool add(py::handle object, int axes) {
    const Index width =
        view(object, axes, std::span(source.values).subspan(source.width, 3 - source.width));
    source.width += static_cast<int>(width);
    return width > 0;
  }

  bool add_points(py::handle points, py::handle y, py::handle z) {
    if (y.is_none()) return z.is_none() && add(points, 2) && source.width >= 2;
    return add(points, 1) && add(y, 1) && (z.is_none() || add(z, 1));
  }

  bool add_options(py::handle weights, py::handle nan_policy) {
    if (!weights.is_none() && view(weights, 1, {&source.weights, 1}) == 0) return false;
    if (!PyUnicode_CheckExact(nan_policy.ptr()) || !PyUnicode_IS_ASCII(nan_policy.ptr()))
      return false;
    const std::string_view policy(static_cast<const char*>(PyUnicode_DATA(nan_policy.ptr())),
                                  PyUnicode_GET_LENGTH(nan_policy.ptr()));
    if (policy == "omit") source.nan_policy = NanPolicy::omit;
    return policy == "raise" || policy == "omit" || policy == "propagate";
  }

  static bool is_valid_workers(py::handle workers) {
    return workers.is_none() || (PyLong_CheckExact(workers.ptr()) && workers > py::int_(0));
  }

  // Calls run(job), and returns whether the fit's status is OK.
  template <class Run>
  bool solve(double* record, int columns, double effort, Source* through, const Run& run) {
    if (wide_) source.choose_origins();
    if (through != nullptr) through->take_origins(source);
    const Selection whole{.length = source.rows};
    try {
      call_core(
          static_cast<double>(source.rows) * effort, source.rows > kMostSmallRows ? 0 : 1,
          [&](Team& team) { run(Job{source, whole, through, {record, 0, 1, columns}, team}); });
    } catch (const std::invalid_argument&) {
      return false;
    }
    return status_of(record[kTally]) == Status::ok;
  }

  // The same, as a new result or None.
  template <class Run>
  py::object result(const py::type& type, int columns, Source* through, const Run& run) {
    if (source.rows > kMostSmallRows) return py::none();
    py::object object = new_result(type);
    Stored& stored = Stored::of(object);
    stored.columns = columns;
    return solve(stored.record.data(), columns, 1, through, run) ? std::move(object) : py::none();
  }

  Source source;

 private:
  // Writes the array's columns to `out`, and returns how many they are.
  Index view(py::handle object, int axes, std::span<Column> out) {
    const bool exact = Py_TYPE(object.ptr()) == py::detail::npy_api::get().PyArray_Type_;
    if (!exact && !py::isinstance<py::array>(object)) return 0;
    const auto array = py::reinterpret_borrow<py::array>(object);
    if (array.ndim() != axes || (source.rows >= 0 && array.shape(0) != source.rows)) return 0;
    const std::optional<Column> first = column_of(array);
    const Index width = axes == 1 ? 1 : array.shape(axes - 1);
    const bool may_be_times = times_ && source.width == 0;
    if (!first || (first->type == Type::ticks) != may_be_times || width > std::ssize(out)) return 0;
    source.rows = array.shape(0);
    wide_ = wide_ || first->wide();
    for (Index j = 0; j < width; ++j) out[j] = nth_column(*first, array, j);
    return exact || add_mask(array, width) ? width : 0;
  }

  static Column nth_column(const Column& first, const py::array& array, Index j) {
    const py::ssize_t* strides = array.strides();
    return {first.data + j * strides[array.ndim() - 1], strides[0], nullptr, first.type,
            first.swapped};
  }

  // As numpy.ma.getmask finds it.
  [[gnu::noinline]] bool add_mask(const py::array& array, Index width) {
    const py::object found = py::getattr(array, "_mask", py::none());
    if (!py::isinstance<py::array>(found)) return found.is_none() || !py::bool_(found);
    const py::array mask = found;
    const std::optional<Column> first = column_of(mask);
    if (!first || first->type != Type::boolean ||
        !std::equal(mask.shape(), mask.shape() + mask.ndim(), array.shape(),
                    array.shape() + array.ndim())) {
      return false;
    }
    for (Index j = 0; j < width; ++j) masks_.push_back(nth_column(*first, mask, j));
    held_.push_back(found);
    source.masks = masks_;
    return true;
  }

  bool times_;
  bool wide_ = false;
  std::vector<Column> masks_;
  std::vector<py::object> held_;
};

// A finite point or vector that doubles hold exactly, from an array, a tuple or a list.
class SmallVector {
 public:
  bool read(py::handle object, int dims) {
    const bool is_array = Py_TYPE(object.ptr()) == py::detail::npy_api::get().PyArray_Type_;
    const py::object items =
        is_array ? object.attr("tolist")() : py::reinterpret_borrow<py::object>(object);
    if (!(PyList_CheckExact(items.ptr()) || PyTuple_CheckExact(items.ptr())) ||
        py::len(items) != static_cast<std::size_t>(dims))
      return false;
    if (is_array && py::reinterpret_borrow<py::array>(object).dtype().kind() != 'f' &&
        py::reinterpret_borrow<py::array>(object).dtype().kind() != 'i')
      return false;
    for (const py::handle item : items) {
      const bool whole = PyLong_CheckExact(item.ptr());
      int overflow = 0;
      if (!whole && !PyFloat_Check(item.ptr())) return false;
      const double value =
          whole ? static_cast<double>(PyLong_AsLongLongAndOverflow(item.ptr(), &overflow))
                : PyFloat_AS_DOUBLE(item.ptr());
      if (overflow != 0 || !(std::abs(value) < (whole ? 0x1p53 : kInfinity))) return false;
      values[row.width] = value;
      row.values[row.width].data = reinterpret_cast<const std::byte*>(&values[row.width]);
      ++row.width;
    }
    return true;
  }

  std::array<double, 3> values = {};
  Source row;  // the same, as one row
};

}  // namespace fitline::bindings
