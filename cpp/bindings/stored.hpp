// `Stored`, the base class of every result: a form, and one record or an array of them.
//
// It is a plain CPython type, because making a pybind11 instance takes as long as fitting ten
// points.
#pragma once

#include "arrays.hpp"
#include "fitline/result.hpp"

namespace fitline::bindings {

struct Stored {
  PyObject head;
  PyObject* many;  // a read-only array of shape (*fits, columns), or null while `one` serves
  PyObject* keys;
  PyObject* description;
  Form form;
  std::array<double, kMostColumns> one;

  // Throws unless the object is a result, and holds fits.
  static Stored& of(py::handle object);
  // The same, where it may be empty as yet.
  static Stored& blank(py::handle object);

  [[nodiscard]] RecordsView view_of_one() const { return {form, Column::of(one.data(), 0)}; }

  // Of shape (*fits, columns), for one fit too.
  [[nodiscard]] Array records() const;
  void hold(const Form& new_form, const Array& array);
};

// The records of a result, broadcast over a grid. It keeps them alive, whatever becomes of the
// result.
struct HeldRecords {
  explicit HeldRecords(py::handle result)
      : form(Stored::of(result).form),
        array(Stored::of(result).records()),
        axes(array.ndim() - 1) {}

  [[nodiscard]] Shape shape() const { return array.shape(axes); }
  [[nodiscard]] RecordsView by_row(Grid& grid) const {
    return {form, grid.by_row(array, axes), array.stride(axes), grid.rows(), grid.stack()};
  }
  [[nodiscard]] RecordsView by_set(Grid& grid) const {
    return {form, grid.by_set(array, axes), array.stride(axes), 1, grid.stack()};
  }

  Form form;
  Array array;
  int axes;
};

// A new instance of `type`, which derives from Stored.
py::object new_result(py::handle type);
py::object new_result(py::handle type, const Result& fit);
py::object new_result(py::handle type, Records records, const Shape& shape);

}  // namespace fitline::bindings
