// A result's form by name, for pickles.
#include <pybind11/stl.h>

#include "stored.hpp"
#include "topics.hpp"

namespace fitline::bindings {
namespace {

template <class Enum>
Enum member_named(py::handle name) {
  for (int number = 0; number < kMemberCount<Enum>; ++number) {
    if (name.equal(py::str(name_of(static_cast<Enum>(number))))) return static_cast<Enum>(number);
  }
  throw py::value_error(py::repr(name).cast<std::string>() + " is none of " +
                        std::string(member_list(Enum{})));
}

py::dict form_of(py::handle result) {
  using py::literals::operator""_a;
  const Form& form = Stored::of(result).form;
  return py::dict("kind"_a = name_of(form.kind), "dims"_a = form.dims, "through"_a = form.through,
                  "brief"_a = form.brief, "weighted"_a = form.weighted,
                  "method"_a = name_of(form.model.method), "errors"_a = name_of(form.model.errors),
                  "variance_ratio"_a = form.model.variance_ratio, "tick"_a = form.model.scale.tick,
                  "per"_a = form.model.scale.per);
}

Form form_from(const py::dict& form) {
  const py::object given = form["dims"];
  const int dims = given.equal(py::int_(3)) ? 3 : 2;
  if (!given.equal(py::int_(dims))) throw py::value_error("a fit is 2D or 3D");
  return {.kind = member_named<Kind>(form["kind"]),
          .through = py::bool_(form["through"]),
          .brief = py::bool_(form["brief"]),
          .weighted = py::bool_(form["weighted"]),
          .dims = dims,
          .model = {.method = member_named<Method>(form["method"]),
                    .errors = member_named<Errors>(form["errors"]),
                    .variance_ratio = py::float_(form["variance_ratio"]),
                    .scale = {.tick = py::float_(form["tick"]), .per = py::float_(form["per"])}}};
}

// Leaves `result` as it was, unless the library could have written these records.
void restore(py::handle result, const py::dict& named_form, py::handle records) {
  const Form form = form_from(named_form);
  const Array array(records);
  const py::object trial = new_result(py::type::handle_of(result));
  Stored::blank(trial).hold(form, array);
  const HeldRecords held(trial);
  Grid grid(held.shape());
  check_records(held.by_row(grid));
  Stored::blank(result).hold(form, array);
}

}  // namespace

void bind_storage(py::module_& module) {
  module.def("form_of", form_of);
  module.def("column_names", [](const py::dict& form) { return form_from(form).column_names(); });
  module.def("restore", restore);
}

}  // namespace fitline::bindings
