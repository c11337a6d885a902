// Which rows go into which fit. All but `Sets` need points that are not a stack.
#pragma once

#include <variant>

#include "fitline/points.hpp"

namespace fitline {

// One fit for each set of the stack.
struct Sets {};

// Fit i takes rows offsets[i] up to offsets[i + 1] or, given `order`, the rows that it lists at
// those places. `group` in labels.hpp makes both from a label for each row.
struct Segments {
  std::span<const Index> offsets;
  Column order = {};  // of 32-bit or 64-bit integers
  Index order_size = 0;
};

// Fit i takes the rows that line i of a matrix lists.
struct Lists {
  Column indices;  // the first line, of 32-bit or 64-bit integers
  Index length = 0;
  Index fits = 0;
  Index line_stride = 0;  // bytes
};

// One fit for each row, to the `window` rows that end there.
struct Rolling {
  Index window = 0;
  Index min_count = window;  // with fewer usable rows, the status is `too_few`
};

// One fit for each point, or for each place of `at`, to the k nearest points.
struct Nearest {
  Index k = 0;
  const Points* at = nullptr;
};

// The same, to the points at `radius` or less.
struct Within {
  double radius = 0;
  const Points* at = nullptr;
};

using Selection = std::variant<Sets, Segments, Lists, Rolling, Nearest, Within>;

}  // namespace fitline
