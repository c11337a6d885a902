#include "input/source.hpp"

#include <cmath>
#include <stdexcept>
#include <vector>

namespace fitline {
namespace {

bool masked(const Source& source, Index set, Index row) {
  return std::ranges::any_of(
      source.masks, [&](const Column& mask) { return source.read(mask, set, row).high != 0; });
}

double weight_of(const Source& source, Index set, Index row) {
  if (masked(source, set, row)) return 0;
  return source.weights ? source.read(source.weights, set, row).high : 1;
}

// The first value column that is not finite in this row, or `width`.
int nonfinite_column(const Source& source, Index set, Index row) {
  int j = 0;
  while (j < source.width && std::isfinite(source.read(source.values[j], set, row).high)) ++j;
  return j;
}

}  // namespace

Split Source::read(const Column& column, Index set, Index row) const {
  const std::byte* address = start(column, set) + row * column.stride;
  Split value = with_decoder(column, [&](auto decode) { return decode(address); });
  if (column.origin != 0 && std::isfinite(value.high)) shift(value.high, value.low, -column.origin);
  return value;
}

void Source::choose_origins() {
  constexpr Index kSample = 5;
  for (Column& column : std::span(values.data(), coordinates())) {
    if (!column.wide() || rows == 0 || sets() == 0 ||
        std::abs(read(column, 0, rows / 2).high) < 0x1p53)
      continue;
    std::vector<double> sample;
    for (Index i = 0; i < kSample; ++i) {
      const Index set = sets() / kSample * i;
      const Index row = rows < 1000 ? (rows - 1) * i / (kSample - 1) : rows / kSample * i;
      if (row_state(*this, set, row) == RowState::used)
        sample.push_back(read(column, set, row).high);
    }
    std::ranges::sort(sample);
    const double middle = sample.empty() ? 0 : std::abs(sample[sample.size() / 2]);
    if (middle >= 0x1p53 && middle <= 0x1p64) column.origin = sample[sample.size() / 2];
  }
}

void Source::take_origins(const Source& other) {
  for (int j = 0; j < coordinates(); ++j) values[j].origin = other.values[j].origin;
}

void refuse_index(const Source& source, const std::string& index) {
  throw std::invalid_argument("indices holds " + index + ", which is out of range for " +
                              std::to_string(source.rows) + " points");
}

Index row_number(const Source& source, const Rows& rows, Index place) {
  if (rows.index == nullptr) return rows.first + place;
  Index number = 0;
  list_rows(source, rows.part(place, 1), &number);
  return number;
}

RowState row_state(const Source& source, Index set, Index row) {
  const double weight = weight_of(source, set, row);
  if (weight == 0) return RowState::left_out;
  if (std::isfinite(weight) && nonfinite_column(source, set, row) == source.width) {
    return RowState::used;
  }
  return source.nan_policy == NanPolicy::omit ? RowState::left_out : RowState::nonfinite;
}

void refuse_bad_rows(const Source& source, const Rows& rows) {
  for (Index place = std::max<Index>(0, -rows.first); place < rows.count; ++place) {
    const Index row = row_number(source, rows, place);
    if (weight_of(source, rows.set, row) < 0) {
      throw std::invalid_argument("weights must not be negative, but is in " +
                                  describe_row(source, rows.set, row));
    }
    if (source.nan_policy == NanPolicy::raise &&
        row_state(source, rows.set, row) == RowState::nonfinite) {
      const int j = nonfinite_column(source, rows.set, row);
      throw std::invalid_argument(std::string(j < source.width ? source.names[j] : "weights") +
                                  " has a NaN, an infinity or a missing value in " +
                                  describe_row(source, rows.set, row) +
                                  "; pass nan_policy=\"omit\" to leave such rows out");
    }
  }
}

std::string describe_row(const Source& source, Index set, Index row) {
  std::string place;
  for (std::size_t axis = source.stack.size(); axis-- > 0;) {
    if (!place.empty()) place.insert(0, ", ");
    place.insert(0, std::to_string(set % source.stack[axis]));
    set /= source.stack[axis];
  }
  if (source.stack.size() > 1) place = '(' + place + ')';
  return "row " + std::to_string(row) + (place.empty() ? "" : " of set " + place);
}

}  // namespace fitline
