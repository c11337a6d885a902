// A fit's answer for each of many points.
#pragma once

#include "fitline/records.hpp"

namespace fitline {

FITLINE_ENUM(Query,
             distance,         // of each point from the line
             signed_distance,  // 2D: the same, positive on the left of the direction
             coordinate,       // of each point along the line
             project,          // the nearest place on the line to each point
             at,               // the place at each coordinate
             endpoints,        // not for each row: the two ends of what each fit's points cover
             predict,          // y at each x
             residual,         // y less the prediction, for each (x, y)
             confidence_band,  // (low, high) for the line's y at each x
             prediction_band,  // the same for a new y, at each x or (x, its weight)
             bias,             // (estimate, low, high) of the line's y less x
             predict_x)        // the same for the x behind each new y, or (y, its weight)

struct QueryOptions {
  // The fit that each row belongs to, or -1. Without owners, each set of the points has one fit,
  // which the records' stack strides lead to.
  std::optional<std::span<const Index>> owners = {};
  // For a band, as in Regression::limits: doubles, laid out as the fits are.
  Column quantile = {};
  double tick = 0;  // of the points' x, where that is not the fits' TimeScale::tick
  Execution execution = {};
  double replicates = 1;  // predict_x: each y is the mean of so many readings
};

// The doubles in one answer.
constexpr int answer_size(Query query, int dims) {
  using enum Query;
  if (query >= bias) return 3;
  return query <= coordinate || query == predict || query == residual ? 1 : dims;
}

// One for each row of each set or, for `endpoints`, two for each fit.
Index answer_count(Query query, const RecordsView& fits, const Points& points,
                   const QueryOptions& options = {});

// Writes the answers in turn. A masked row gives NaN.
void answer(Query query, const RecordsView& fits, const Points& points, std::span<double> out,
            const QueryOptions& options = {});

}  // namespace fitline
