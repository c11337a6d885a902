// Which rows go into which fit. All but `Sets` and `Rolling` need points that are not a stack.
#pragma once

#include <optional>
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

inline constexpr Index kMostLabelSpan = 1 << 23;

// Fit i takes the rows whose label is keys[i]. It never lists them, so it serves only fits that
// need no more than moments. The keys rise, by less than kMostLabelSpan in all, modulo 2⁶⁴. With
// more than 2048 of them, the rows are copied.
struct Labels {
  Column labels;  // integers, in the machine's byte order
  std::span<const Index> keys;
};

// Fit i takes the rows that line i of a matrix lists. A line may be padded at its end with -1, or
// with the number of rows.
struct Lists {
  Column indices;  // the first line, of 32-bit or 64-bit integers
  Index length = 0;
  Index fits = 0;
  Index line_stride = 0;  // bytes
};

// One fit for each row of each set, to the `window` rows that end there.
//
// With `on`, a window is instead the rows up to that one whose value lies in (t - w, t], where w is
// window + extra_span. `on` must not fall within a group, and a missing value follows the points'
// NanPolicy. Every set of a stack has the same `on` and `within`.
struct Rolling {
  Index window = 0;
  Index min_count = window;  // with fewer usable rows, the status is `too_few`
  bool center = false;       // with `on`, that is (t - w/2, t + w/2]
  Column on = {};
  double extra_span = 0;
  // Groups that no window crosses. Their `order`, if any, must list every row once.
  std::optional<Segments> within = {};
};

// One fit for each point, or for each place of `at`, to the k nearest points within `radius`.
struct Nearest {
  Index k = 0;
  const Points* at = nullptr;
  std::optional<double> radius = {};
};

// The same, to the points at `radius` or less.
struct Within {
  double radius = 0;
  const Points* at = nullptr;
};

using Selection = std::variant<Sets, Segments, Labels, Lists, Rolling, Nearest, Within>;

}  // namespace fitline
