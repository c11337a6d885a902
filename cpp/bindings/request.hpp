// The arguments that Python has prepared, as the library's views. Each must outlive its view.
#pragma once

#include "arrays.hpp"
#include "fitline/options.hpp"
#include "fitline/selection.hpp"

namespace fitline::bindings {

// Which of the library's selections a Python `Plan` stands for.
FITLINE_ENUM(Route, sets, segments, labels, lists, rolling, nearest, within)

// From a `Data`.
class Input {
 public:
  explicit Input(py::handle data);
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;

  // One of the data's other columns.
  Column other(const std::string& name);

  Grid grid;
  Points points;

 private:
  Column view(py::handle object);

  py::handle data_;
  std::vector<Column> masks_;
};

// From a `Pins`.
LineOptions line_options(py::handle pins);

// From (along, max_angle), or None.
std::optional<Cone> cone_from(py::handle cone);

// From a `Model`.
Model model_from(py::handle model);

// From a `RankModel`.
RankOptions rank_options_from(py::handle model);

// From a `Request`.
class Request {
 public:
  explicit Request(py::handle request);

  Input input;
  LineOptions options;
  int workers;
  Shape shape;  // of the fits
  Selection selection;

 private:
  Selection read_plan(py::handle plan);

  std::optional<Input> at_;
};

}  // namespace fitline::bindings
