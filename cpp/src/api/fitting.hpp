// What every fit does before and after its kernel: checks, allocation and `toward`.
#pragma once

#include "fitline/result.hpp"
#include "kernels/kernels.hpp"

namespace fitline {

class Fitting {
 public:
  // `saved` moments, if given, stand for the rows of each set, of which the points then have none.
  Fitting(const Points& points, const Selection& by, const std::optional<PerFit>& through,
          const double* saved = nullptr);
  Fitting(const Fitting&) = delete;
  Fitting& operator=(const Fitting&) = delete;

  [[nodiscard]] Source& source() { return source_; }
  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] Form form(Kind kind, const Model& model = {}) const {
    return {.kind = kind, .through = through_.has_value(), .dims = source_.dims, .model = model};
  }

  // Whether there are many fits, to rows that doubles hold exactly.
  [[nodiscard]] bool is_many_and_narrow() const;

  // Whether the rows of each fit can be listed.
  [[nodiscard]] bool has_rows() const { return saved_ == nullptr && plan_.lists_rows(); }
  void require_rows(const char* what) const;

  // Returns the records that run(Call) writes. `effort` is the cost of a row, in summed points.
  template <class Run>
  Records solve(const Form& form, const Execution& execution, double effort, const Run& run) {
    // Neighbourhoods and ranges do not finish in order, so there a record is kept in one piece.
    const bool scattered = plan_.searches() || plan_.kind == Plan::Kind::ranges;
    Records records(form, plan_.fits,
                    scattered ? Records::Order::by_fit : Records::Order::by_column);
    work(execution, effort,
         [&](const Job& job) { run(Call{job, through_ ? &*through_ : nullptr, records, saved_}); });
    if (plan_.bounds) mark_missing(records);
    return records;
  }

  // Calls run(Job).
  template <class Run>
  void work(const Execution& execution, double effort, const Run& run) {
    const double rows = plan_.searches() ? 100 * static_cast<double>(source_.rows + plan_.fits)
                                         : plan_.work_before(plan_.fits);
    Team team(execution, rows * effort);
    plan_.prepare(source_, team);
    run(Job{source_, plan_, team});
  }

 private:
  void mark_missing(Records& records) const;

  Source source_;
  std::optional<Source> at_;
  Plan plan_;
  std::optional<Source> through_;
  const double* saved_;
};

// Throws for a model that a fit of this kind cannot have.
void check_model(Kind kind, const Model& model);

void check_cone(const std::optional<Cone>& cone, int dims);

// Points that saved moments stand for.
inline Points without_rows(int dims, std::span<const Index> stack = {}) {
  Points points;
  points.dims = dims;
  points.stack = stack;
  return points;
}

// Whether a row of saved moments is one that could have been written.
bool is_sound(std::span<const double> saved, int dims);
// With a time scale, x is in the unit `per`.
Vector saved_centroid(const double* saved, int dims, const TimeScale& scale);

// For `Moments`, as well as for points.
Records fit_lines(Fitting& fitting, const LineOptions& options);
Records fit_regressions(Fitting& fitting, const RegressionOptions& options, bool weighted);

// True and false only choose rows.
inline bool has_weights(const Points& points) {
  return points.weights && points.weights.type != Type::boolean;
}

// Throws unless there is exactly one fit.
template <class One>
One only(const Records& records) {
  if (records.size() != 1)
    throw std::invalid_argument("the points are a stack: use the function for many fits");
  return One(records.view(), 0);
}

}  // namespace fitline
