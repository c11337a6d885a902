#include "fitline/result.hpp"

#include "input/checks.hpp"
#include "input/decoders.hpp"
#include "solvers/layouts.hpp"

namespace fitline {

Result::Result(const RecordsView& records, Index fit) : form_(records.form) {
  require(records.stack.empty() && fit >= 0 && fit < records.size, "there is no such fit");
  const std::byte* first = records.first.data + fit * records.first.stride;
  for (int column = 0, columns = form_.columns(); column < columns; ++column)
    record_[column] = Decoder<double>::raw(first + column * records.column_stride);
}

std::span<const double> Result::record() const { return std::span(record_).first(form_.columns()); }

Status Result::status() const { return status_of(record_[kTally]); }

Index Result::count() const { return static_cast<Index>(number(Figure::count)); }

double Result::number(Figure figure, const FigureArguments& arguments) const {
  double value = 0;
  compute(figure, view(), {&value, 1}, arguments);
  return value;
}

Matrix Result::matrix(Figure figure, const FigureArguments& arguments) const {
  const FigureShape shape = figure_shape(figure, form_);
  std::array<double, kMostFigureSize> computed;
  const std::optional<int> column = stored_column(figure, form_);
  if (!column) compute(figure, view(), std::span(computed).first(shape.size()), arguments);
  const double* values = column ? &record_[*column] : computed.data();
  const int width = shape.extents[shape.rank == 2 ? 1 : 0];
  Matrix rows = {};
  for (int row = 0; row * width < shape.size(); ++row) {
    for (int j = 0; j < width; ++j) rows.at(row).at(j) = *values++;
  }
  return rows;
}

std::vector<double> Result::answers(Query query, const Points& points,
                                    const QueryOptions& options) const {
  std::vector<double> values(answer_count(query, view(), points, options) *
                             answer_size(query, form_.dims));
  answer(query, view(), points, values, options);
  return values;
}

}  // namespace fitline
