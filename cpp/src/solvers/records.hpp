// What is stored for each fit: one record of doubles, from which Python derives the other fields.
// Pickles hold these records, so a change of layout needs a new format version.
#pragma once

#include "input/column.hpp"

namespace fitline {

enum class Status : std::uint8_t {
  ok,
  disc,
  ball,
  coincident,
  too_few,
  vertical,
  nonfinite,
  not_converged,
};

// Column 0 of every record is the tally: count * kStatusCodes + status.
inline constexpr int kTally = 0;
inline constexpr int kStatusCodes = 16;

inline Status status_of(double tally) {
  return static_cast<Status>(static_cast<Index>(tally) % kStatusCodes);
}

// Eigenvalues closer than this, relatively, leave the line undetermined.
inline constexpr double kAmbiguousGap = 1e-12;

struct LineColumns {
  constexpr explicit LineColumns(int dims)
      : spread(1 + dims),
        centroid(1 + 2 * dims),
        normal(1 + 3 * dims),
        point(normal + (dims == 3 ? 3 : 0)),
        end(point + dims) {}

  int direction = 1;
  int spread;
  int centroid;
  int normal;  // in 3D only
  int point;   // with `through` only
  int end;
};

// The anchor is the centroid, or `through`. Spreads are weighted RMS values about the anchor.
// A record may end at kBrief or kUsual, where the later columns follow from the earlier.
struct RegressionColumns {
  enum : std::uint8_t {
    kSlope = 1,
    kAnchorX,
    kAnchorXLow,
    kAnchorY,
    kSpreadX,
    kUnexplained,  // the spread of y about the y-on-x line
    kBrief,
    kAnchorYLow = kBrief,
    kExplained,   // the y-on-x slope times kSpreadX
    kRootWeight,  // the square root of the total weight
    kUsual,
    kCentroidX = kUsual,
    kCentroidY,
    kSlopeError,   // from here on: York and the jackknife
    kHeightError,  // the standard error of the line's height at its waist
    kWaist,        // where slope and height are uncorrelated, as x less the anchor's
    kRootChi2,
    kFull,
  };
};

// Records of many fits. Strides count doubles.
struct Table {
  double* data = nullptr;
  Index fit_stride = 0;
  Index column_stride = 1;
  int columns = 0;

  [[nodiscard]] double& at(Index fit, int column) const {
    return data[fit * fit_stride + column * column_stride];
  }
};

// Saved moments are this many doubles, and then an origin for each axis.
constexpr int state_size(int dims) { return 4 + 4 * dims + dims * (dims - 1) / 2; }
constexpr int saved_size(int dims) { return state_size(dims) + dims; }

}  // namespace fitline
