// What all results share, and many results of one type.
#pragma once

#include "fitline/figures.hpp"
#include "fitline/queries.hpp"

namespace fitline {

// Up to three components. Those past a figure's own are 0, so a 2D line lies in the plane z = 0.
using Vector = std::array<double, 3>;
using Matrix = std::array<Vector, 3>;

// One fit. It is a value, and holds no reference to the input.
class Result {
 public:
  // A copy of one of the records, which must not be a stack.
  Result(const RecordsView& records, Index fit);

  [[nodiscard]] const Form& form() const { return form_; }
  [[nodiscard]] std::span<const double> record() const;
  [[nodiscard]] RecordsView view() const { return {form_, Column::of(record_.data(), 0)}; }

  [[nodiscard]] Status status() const;
  // The rows in the fit.
  [[nodiscard]] Index count() const;
  // The weighted mean.
  [[nodiscard]] Vector centroid() const { return vector(Figure::centroid); }

 protected:
  [[nodiscard]] double number(Figure figure, const FigureArguments& arguments = {}) const;
  [[nodiscard]] Vector vector(Figure figure) const { return matrix(figure)[0]; }
  [[nodiscard]] Matrix matrix(Figure figure, const FigureArguments& arguments = {}) const;
  template <class Other>
  [[nodiscard]] Other derived(Figure figure, const FigureArguments& arguments = {}) const {
    Records one(derived_form(figure, form_), 1);
    compute(figure, view(), std::span(one.data(), one.form().columns()), arguments);
    return Other(one.view(), 0);
  }

  [[nodiscard]] std::vector<double> answers(Query query, const Points& points,
                                            const QueryOptions& options) const;

 private:
  Form form_;
  std::array<double, kMostColumns> record_;
};

// Many fits. One bad set does not affect the others: each has its own status.
template <class One>
class Many : public Records {
 public:
  explicit Many(Records records) : Records(std::move(records)) {}

  One operator[](Index fit) const { return One(view(), fit); }

  // One figure of every fit, in turn. This is much faster than asking them one by one.
  [[nodiscard]] std::vector<double> all(Figure figure, const FigureArguments& arguments = {},
                                        const Execution& execution = {}) const {
    std::vector<double> values(size() * figure_shape(figure, form()).size());
    compute(figure, view(), values, arguments, execution);
    return values;
  }
};

}  // namespace fitline
