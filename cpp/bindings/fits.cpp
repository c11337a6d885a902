// The fits, on data and selections that Python has prepared.
#include "bindings/arrays.hpp"
#include "bindings/topics.hpp"
#include "selections/orient.hpp"

namespace fitline::bindings {
namespace {

// Python's `Request` tuple: the data, its `Plan`, `through` and `workers`.
class Request {
 public:
  Request(const py::tuple& request, int least_width, int most_width)
      : input_(request[0]), shape_(py::tuple(request[0])[3]), workers_(request[3].cast<int>()) {
    if (source().width < least_width || source().width > most_width) {
      throw std::invalid_argument("the data has the wrong number of columns");
    }
    read_plan(request[1]);
    if (!request[2].is_none()) through_.emplace(request[2]);
    if (through_ && through_->source.rows != selection_.fits) {
      throw std::invalid_argument("through needs a row for each fit");
    }
    if (!queries_) input_.source.choose_origins();  // queries may be of a type that takes none
    if (through_) through_->source.take_origins(source());
  }

  [[nodiscard]] const Source& source() const { return input_.source; }
  [[nodiscard]] const Selection& selection() const { return selection_; }
  [[nodiscard]] bool has_through() const { return through_.has_value(); }

  [[nodiscard]] int line_columns() const {
    const LineColumns columns(source().width);
    return has_through() ? columns.end : columns.point;
  }

  // A zeroed result for each row of each set.
  [[nodiscard]] py::array per_row(const char* dtype) const {
    check_size(input_.total_rows(), 8);
    return py::module_::import("numpy").attr("zeros")(shape_, dtype);
  }

  template <class Run>
  void call(double effort, const Run& run) const {
    const double rows = searches()
                            ? 100 * (input_.total_rows() + static_cast<double>(selection_.fits))
                            : selection_.work_before(selection_.fits);
    call_core(rows * effort, workers_, run);
  }

  // Calls run(job), and returns the records that it wrote, with shape (fits, columns).
  template <class Run>
  py::array solve(int columns, double effort, const Run& run) const {
    const Index fits = selection_.fits;
    check_size(static_cast<double>(fits) * columns, sizeof(double));
    // Neighbourhoods finish in the order of space, so there a record is kept in one piece.
    const Index fit_stride = searches() ? columns : 1;
    const Index column_stride = searches() ? 1 : fits;
    py::array records =
        py::array_t<double>({fits, Index{columns}}, {8 * fit_stride, 8 * column_stride});
    const Table table{data_of<double>(records), fit_stride, column_stride, columns};
    call(effort, [&](Team& team) {
      run(Job{source(), selection_, through_ ? &through_->source : nullptr, table, team});
    });
    return records;
  }

 private:
  [[nodiscard]] bool searches() const {
    return selection_.kind == Selection::Kind::nearest ||
           selection_.kind == Selection::Kind::within;
  }

  void read_plan(const py::tuple& plan) {
    using enum Selection::Kind;
    Selection& s = selection_;
    s.kind = static_cast<Selection::Kind>(plan[0].cast<int>());
    s.length = s.kind == stack ? source().rows : plan[1].cast<Index>();
    s.min_count = plan[4].cast<Index>();
    s.radius = plan[5].cast<double>();
    s.fits = s.kind == stack ? source().sets() : source().rows;
    if (s.kind == segments) {
      read_segments(plan[2], plan[3]);
    } else if (s.kind == lists) {
      const py::array matrix = plan[3];
      s.index = column_of(matrix).value();
      s.fits = matrix.shape(0);
      s.length = matrix.shape(1);
      s.list_stride = matrix.strides(0);
      s.index.stride = matrix.strides(1);
    } else if (s.kind == stored) {
      const int dims = source().width;
      s.state = contiguous<double>(plan[7], saved_size(dims));
      for (int j = 0; j < dims; ++j) input_.source.values[j].origin = s.state[state_size(dims) + j];
      s.fits = 1;
    } else if (!plan[6].is_none()) {
      s.queries = &queries_.emplace(plan[6]).source;
      s.fits = s.queries->rows;
    }
    const auto index_holds = [&](Type type) { return s.index.holds(type); };
    if (s.index &&
        !std::ranges::any_of(std::array{Type::i32, Type::u32, Type::i64, Type::u64}, index_holds)) {
      throw std::invalid_argument("indices must be 32-bit or 64-bit integers");
    }
  }

  void read_segments(const py::array& offsets, const py::object& index) {
    Index limit = source().rows;
    if (!index.is_none()) {
      selection_.index = column_of_vector(index);
      limit = static_cast<Index>(py::len(index));
    }
    const std::span all(contiguous<Index>(offsets, offsets.size()), offsets.size());
    if (all.empty() || all.front() < 0 || all.back() > limit || !std::ranges::is_sorted(all)) {
      throw std::invalid_argument("offsets must rise from 0 or more to at most " +
                                  std::to_string(limit));
    }
    selection_.offsets = all.data();
    selection_.fits = std::ssize(all) - 1;
  }

  Input input_;
  py::tuple shape_;
  std::optional<Input> through_;
  std::optional<Input> queries_;
  Selection selection_;
  int workers_;
};

py::array fit(const py::tuple& tuple) {
  const Request request(tuple, 2, 3);
  return request.solve(request.line_columns(), 1, kernels().fit_lines);
}

py::array regress(const py::tuple& tuple, const py::tuple& settings) {
  const Request request(tuple, 2, 2);
  const RegressionOptions options = regression_options(settings);
  const Source& source = request.source();
  int columns = regression_columns(options, request.has_through());
  // A fit for every row spends much of its time in writing, so it writes the least.
  if (columns == RegressionColumns::kUsual &&
      request.selection().kind == Selection::Kind::windows && options.method == Method::y_on_x &&
      !source.weights && !source.values[1].wide()) {
    columns = RegressionColumns::kBrief;
  }
  return request.solve(columns, options.jackknife ? 10 : 1,
                       [&](const Job& job) { kernels().regress(job, options); });
}

py::array york(const py::tuple& tuple, double ticks) {
  return Request(tuple, 5, 5).solve(RegressionColumns::kFull, 100, [&](const Job& job) {
    kernels().york(job, ticks);
  });
}

py::tuple fit_robust(const py::tuple& tuple, int loss, double scale) {
  const Request request(tuple, 2, 3);
  py::array weights = request.per_row("float64");
  auto* out = data_of<double>(weights);
  const RobustOptions options{.loss = static_cast<Loss>(loss), .scale = scale};
  const py::array records =
      request.solve(request.line_columns() + kRobustColumns, 100,
                    [&](const Job& job) { kernels().fit_robust(job, options, out); });
  return py::make_tuple(records, weights);
}

py::tuple ransac(const py::tuple& tuple, double threshold, double confidence, Index max_trials,
                 std::uint64_t seed) {
  const Request request(tuple, 2, 3);
  py::array inliers = request.per_row("bool");
  auto* out = data_of<bool>(inliers);
  const RansacOptions options{threshold, confidence, max_trials, seed};
  const py::array records =
      request.solve(request.line_columns(), static_cast<double>(max_trials),
                    [&](const Job& job) { kernels().ransac(job, options, out); });
  return py::make_tuple(records, inliers);
}

// `vectors` has shape (d,) or (fits, d), or is None for the chord of each fit's rows.
void orient(const py::tuple& tuple, py::array& records, const py::object& vectors) {
  const Request request(tuple, 2, 3);
  const Index fits = request.selection().fits;
  const Index dims = request.source().width;
  if (records.shape(0) != fits || records.shape(1) <= dims)
    throw std::invalid_argument("the records do not suit the data");
  const Table table{data_of<double>(records), records.strides(0) / 8, records.strides(1) / 8,
                    static_cast<int>(records.shape(1))};
  const Index stride = !vectors.is_none() && py::array(vectors).ndim() == 2 ? dims : 0;
  const double* toward =
      vectors.is_none() ? nullptr : contiguous<double>(vectors, stride == 0 ? dims : fits * dims);
  request.call(1, [&](Team& team) {
    const Job job{request.source(), request.selection(), nullptr, table, team};
    toward == nullptr ? orient_by_chords(job) : orient_toward(job, toward, stride);
  });
}

py::array accumulate(const py::tuple& tuple) {
  const Request request(tuple, 2, 3);
  py::array state = new_array<double>({saved_size(request.source().width)});
  auto* out = data_of<double>(state);
  request.call(1, [&](Team& team) { kernels().accumulate(request.source(), team, out); });
  return state;
}

py::array merge_states(const py::array& a, const py::array& b) {
  const int dims = a.size() == saved_size(2) ? 2 : 3;
  py::array state = new_array<double>({saved_size(dims)});
  kernels().merge_states(dims, contiguous<double>(a, state.size()),
                         contiguous<double>(b, state.size()), data_of<double>(state));
  return state;
}

}  // namespace

void bind_fits(py::module_& module) {
  module.def("fit", fit);
  module.def("regress", regress);
  module.def("york", york);
  module.def("fit_robust", fit_robust);
  module.def("ransac", ransac);
  module.def("orient", orient);
  module.def("accumulate", accumulate);
  module.def("merge_states", merge_states);
}

}  // namespace fitline::bindings
