// What is kept of a fit: a record of a few doubles, and a form that says how to read it. All other
// figures are computed when they are asked for, because writing is much of the cost of many fits.
#pragma once

#include <cstdlib>
#include <memory>
#include <string>

#include "fitline/options.hpp"

namespace fitline {

FITLINE_ENUM(Kind, line, robust_line, ransac_line, line_with_errors, regression_line, regression,
             york, theil_sen, passing_bablok, meeting)

struct Form {
  Kind kind = Kind::line;
  bool through = false;   // the line was held to a point
  bool brief = false;     // the record lacks the columns that ordinary data does not need
  bool weighted = false;  // a regression's rows had weights, other than true and false
  int dims = 0;
  Model model = {};  // of a regression; for a line with errors, only `errors`

  [[nodiscard]] bool is_line() const { return kind < Kind::regression; }
  [[nodiscard]] bool is_regression() const { return !is_line() && kind != Kind::meeting; }
  [[nodiscard]] bool is_ranked() const { return is_regression() && kind > Kind::york; }
  [[nodiscard]] int columns() const;
  // Store these beside the records: the names outlast any change of layout.
  [[nodiscard]] std::vector<std::string> column_names() const;
};

// Of a regression's Method, or else of its kind.
constexpr std::string_view method_name(const Form& form) {
  return form.kind == Kind::regression ? name_of(form.model.method) : name_of(form.kind);
}

inline constexpr int kMostColumns = 31;

// Records in anyone's memory: `size` of them in each set of a stack.
struct RecordsView {
  Form form;
  Column first;                          // column 0, of doubles
  Index column_stride = sizeof(double);  // bytes
  Index size = 1;
  std::span<const Index> stack = {};
};

// Throws unless the library could have written these. For records that come from storage.
void check_records(const RecordsView& records);

// The records that a call returns.
class Records {
 public:
  enum class Order : std::uint8_t { by_column, by_fit };

  // Not initialised. A single record needs no allocation.
  Records(const Form& form, Index size, Order order = Order::by_column);

  [[nodiscard]] const Form& form() const { return form_; }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] double* data() { return many_ ? many_.get() : one_.data(); }
  [[nodiscard]] const double* data() const { return many_ ? many_.get() : one_.data(); }
  // Both count doubles.
  [[nodiscard]] Index fit_stride() const { return fit_stride_; }
  [[nodiscard]] Index column_stride() const { return column_stride_; }

  [[nodiscard]] RecordsView view() const {
    constexpr Index kBytes = sizeof(double);
    return {form_, Column::of(data(), fit_stride_ * kBytes), column_stride_ * kBytes, size_};
  }

 private:
  struct Free {
    void operator()(double* values) const { std::free(values); }
  };

  Form form_;
  Index size_;
  Index fit_stride_;
  Index column_stride_;
  std::unique_ptr<double, Free> many_;
  std::array<double, kMostColumns> one_;
};

}  // namespace fitline
