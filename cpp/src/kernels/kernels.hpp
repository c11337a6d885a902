// The core's entry points. simd/ is compiled once for each instruction set, and each copy offers
// one table of them.
#pragma once

#include <string>
#include <vector>

#include "solvers/records.hpp"
#include "selections/plan.hpp"

namespace fitline {

struct Job {
  const Source& source;
  const Selection& selection;
  const Source* through;  // one row for each fit, or null
  Table table;
  Team& team;
};

enum class Method : std::uint8_t { y_on_x, x_on_y, orthogonal, deming, reduced_major_axis };

struct RegressionOptions {
  Method method = Method::y_on_x;
  double error_ratio = 1;  // the standard deviation of y's errors over that of x's
  double ticks = 1;        // stored units of x in one reported unit
  bool jackknife = false;
};

constexpr int regression_columns(const RegressionOptions& options, bool through) {
  if (options.jackknife) return RegressionColumns::kFull;
  return through ? RegressionColumns::kSlopeError : RegressionColumns::kUsual;
}

enum class Loss : std::uint8_t { tukey, huber, cauchy, l1, l12, fair, welsch };

// A robust line's record has two more columns: the scale, and the error of the direction.
inline constexpr int kRobustColumns = 2;

struct RobustOptions {
  Loss loss = Loss::tukey;
  double scale = 0;              // 0 to estimate it
  double tolerance = 1e-7;       // stop once a step moves the line by less, in units of the scale
  Index all_pairs_points = 128;  // up to this many, "l1" in 2D tries every pair
};

struct RansacOptions {
  double threshold = 0;
  double confidence = 0;
  Index max_trials = 0;
  std::uint64_t seed = 0;
};

enum class Query : std::uint8_t {
  // Of lines.
  distance,
  coordinate,
  project,
  at,
  endpoints,
  // Of regressions. A band is (low, high), and a weighted one takes x and the new point's weight.
  predict,
  residual,
  band,
  weighted_band,
};

// A band's record is a regression's up to kAnchorY, and then these. Each is at the band's level.
struct BandColumns {
  enum : std::uint8_t {
    kBelow = RegressionColumns::kAnchorY + 1,  // how far the slope's limits lie from it
    kAbove,
    kHeight = RegressionColumns::kAnchorYLow + 1,  // the margin of the line's height at its waist
    kWaist,
    kNoise,  // the margin of a new point of weight 1
  };
};

// A figure for each row of `points`, from the fit that the row belongs to.
struct Evaluation {
  Query query;
  const Source& points;
  int dims;             // of the fits
  Column records;       // the first column of each set's record or, with `owners`, a row a fit
  Index column_stride;  // bytes
  int columns;
  const Index* owners = nullptr;  // the fit of each row, or -1; null for a stack
  Index fits = 1;
  // Lengths of time, on any one scale; 1 where x is not a time.
  double fit_tick = 1;    // of a stored unit of the fit's x
  double point_tick = 1;  // of a stored unit of `points`
  double per = 1;         // of the unit that the slope is per
  double* out = nullptr;
};

// The doubles that a query writes for each row; `endpoints` writes twice that for each fit.
constexpr int query_outputs(Query query, int dims) {
  using enum Query;
  return query == distance || query == coordinate || query == predict || query == residual ? 1
                                                                                           : dims;
}

constexpr int query_inputs(Query query, int dims) {
  return query == Query::at || query == Query::predict || query == Query::band ? 1 : dims;
}

// Per-row results (`weights`, `inliers`) arrive zeroed, with a place for each row of each set.
// With null `weights`, fit_robust stores the line alone.
struct Kernels {
  const char* name;
  void (*fit_lines)(const Job&);
  void (*regress)(const Job&, const RegressionOptions&);
  void (*york)(const Job&, double ticks);
  void (*fit_robust)(const Job&, const RobustOptions&, double* weights);
  void (*ransac)(const Job&, const RansacOptions&, bool* inliers);
  void (*accumulate)(const Source&, Team&, double* state);
  void (*merge_states)(int dims, const double* a, const double* b, double* state);
  void (*evaluate)(const Evaluation&, Team&);
  // `matrices` holds the lower triangles, row by row.
  void (*eigh)(const Source& matrices, Team&, double* values, double* vectors);
};

// The best kernels that this CPU runs and FITLINE_SIMD allows. Chosen on the first call.
const Kernels& kernels();
std::vector<std::string> supported_instruction_sets();

}  // namespace fitline
