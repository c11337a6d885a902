#include "input/source.hpp"

#include <cmath>
#include <vector>

#include "input/checks.hpp"

namespace fitline {
namespace {

Split value_at(const Source& source, const Column& column, Index set, Index row) {
  const std::byte* address = source.start(column, set) + row * column.stride;
  return with_decoder(column, [&](auto decode) { return decode(address); });
}

bool masked(const Source& source, Index set, Index row) {
  return std::ranges::any_of(
      source.masks, [&](const Column& mask) { return value_at(source, mask, set, row).high != 0; });
}

double weight_of(const Source& source, Index set, Index row) {
  if (masked(source, set, row)) return 0;
  return source.weights ? value_at(source, source.weights, set, row).high : 1;
}

// The first value column that is not finite in this row, or `width`.
int nonfinite_column(const Source& source, Index set, Index row) {
  int j = 0;
  while (j < source.width && std::isfinite(source.read(j, set, row).high)) ++j;
  return j;
}

bool varies_by_set(const Column& column, std::span<const Index> stack) {
  return std::ranges::any_of(std::span(column.stack_strides, stack.size()), std::identity());
}

}  // namespace

Index count_sets(std::span<const Index> stack, Index rows) {
  require(stack.size() <= kSharedBySets.size(), "a stack has too many axes");
  require(rows >= 0 && std::ranges::all_of(stack, [](Index length) { return length >= 0; }),
          "a length is negative");
  Index sets = 1;
  auto reach = static_cast<double>(std::max<Index>(rows, 1));
  for (const Index length : stack) {
    reach *= static_cast<double>(std::max<Index>(length, 1));
    if (reach >= 0x1p62) throw std::bad_alloc();
    sets *= length;
  }
  return sets;
}

Source::Source(const Points& points)
    : dims(points.dims),
      weights(points.weights),
      masks(points.masks),
      rows(points.rows),
      stack(points.stack),
      sets(count_sets(stack, rows)),
      nan_policy(points.nan_policy) {
  require(dims >= 1 && dims <= 3, "points must have 1 to 3 coordinates");
  for (int j = 0; j < dims; ++j) add(points.coordinates[j], points.names[j]);
  for (const Column& mask : masks) {
    require(mask.type == Type::boolean && (mask || rows == 0 || sets == 0),
            "a mask must be a column of bool");
  }
}

Source::Source(const PerFit& given, const char* name, int wanted_dims, Index fits)
    : dims(given.dims()), rows(given.rows()) {
  if (dims != wanted_dims || (rows != 1 && rows != fits)) {
    throw std::invalid_argument(std::string(name) + " must have " + std::to_string(wanted_dims) +
                                " coordinates, and be given once or once for each fit");
  }
  for (int j = 0; j < dims; ++j) {
    add(given.coordinate(j), name);
    if (rows == 1) values[j].stride = 0;
    for (Index row = 0; row < (values[j].stride == 0 ? std::min<Index>(rows, 1) : rows); ++row) {
      if (!std::isfinite(read(j, 0, row).high))
        throw std::invalid_argument(std::string(name) + " must be finite, but is not in " +
                                    describe_row(*this, 0, row));
    }
  }
  rows = fits;
}

void Source::add(const Column& column, const char* name) {
  if (!column && rows > 0 && sets > 0)
    throw std::invalid_argument(std::string(name) + " has no data");
  names[width] = name;
  values[width++] = column;
}

Split Source::read(int j, Index set, Index row) const {
  Split value = value_at(*this, values[j], set, row);
  if (origins[j] != 0 && std::isfinite(value.high)) shift(value.high, value.low, -origins[j]);
  return value;
}

void Source::collapse_others() {
  if (rows == 0 || sets == 0) return;
  const std::span<Column> others = std::span(values).first(width).subspan(dims);
  for (const Column& column : others) {
    const Index distinct_sets = varies_by_set(column, stack) ? sets : 1;
    const Index distinct_rows = column.stride != 0 ? rows : 1;
    const bool uniform = with_decoder(column, [&](auto decode) {
      const double first = decode(column.data).high;
      for (Index set = 0; set < distinct_sets; ++set) {
        const std::byte* from = start(column, set);
        for (Index row = 0; row < distinct_rows; ++row) {
          if (decode(from + row * column.stride).high != first) return false;
        }
      }
      return true;
    });
    if (!uniform) return;
  }
  for (Column& column : others)
    column = {column.data, 0, kSharedBySets.data(), column.type, column.swapped};
}

bool Source::is_constant(int j) const {
  return values[j].stride == 0 && !varies_by_set(values[j], stack);
}

bool Source::shares_others() const {
  for (int j = dims; j < width; ++j) {
    if (!is_constant(j)) return false;
  }
  return true;
}

void Source::choose_origins() {
  constexpr Index kSample = 5;
  for (int j = 0; j < dims; ++j) {
    if (!is_wide(values[j]) || rows == 0 || sets == 0 ||
        std::abs(read(j, 0, rows / 2).high) < 0x1p53)
      continue;
    std::vector<double> sample;
    for (Index i = 0; i < kSample; ++i) {
      const Index set = sets / kSample * i;
      const Index row = rows < 1000 ? (rows - 1) * i / (kSample - 1) : rows / kSample * i;
      if (row_state(*this, set, row) == RowState::used) sample.push_back(read(j, set, row).high);
    }
    std::ranges::sort(sample);
    const double middle = sample.empty() ? 0 : std::abs(sample[sample.size() / 2]);
    if (middle >= 0x1p53 && middle <= 0x1p64) origins[j] = sample[sample.size() / 2];
  }
}

void refuse_index(const Source& source, const std::string& index) {
  throw std::invalid_argument("indices holds " + index + ", which is out of range for " +
                              std::to_string(source.rows) +
                              " points; padding may stand only at the end of a row of a matrix");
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

void refuse_vast_cloud(Index rows) {
  if (rows <= kMostHeldPoints) return;
  throw std::invalid_argument("a robust fit or a search for neighbours takes at most " +
                              std::to_string(kMostHeldPoints) + " points; got " +
                              std::to_string(rows) + ": fit them in tiles");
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
