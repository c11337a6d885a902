// Where each number of a record lies. Pickles hold the columns' names, so a layout may change
// freely, but a new or renamed column needs a migration.
#pragma once

#include "fitline/records.hpp"
#include "fitline/status.hpp"
#include "platform/numbers.hpp"

namespace fitline {

// Column 0 of every record is the tally: count * kStatusCodes + status.
inline constexpr int kTally = 0;
inline constexpr int kStatusCodes = 16;

inline Status status_of(double tally) {
  return static_cast<Status>(static_cast<Index>(tally) % kStatusCodes);
}

struct LineColumns {
  constexpr explicit LineColumns(int dims)
      : spread(1 + dims),
        centroid(1 + 2 * dims),
        normal(1 + 3 * dims),
        point_low(normal + (dims == 3 ? 3 : 0)),
        point(point_low + dims),
        end(point + dims) {}

  int direction = 1;
  int spread;
  int centroid;
  int normal;     // in 3D only
  int point_low;  // what rounding took from the line's point; not in a brief record
  int point;      // with `through` only
  int end;
};

constexpr int line_end(const Form& form) {
  const LineColumns columns(form.dims);
  return form.through ? columns.end : (form.brief ? columns.point_low : columns.point);
}

// The lines of `fit_robust` and `ransac` have these after the line's own.
struct RobustColumns {
  constexpr explicit RobustColumns(const Form& form)
      : direction_error(line_end(form)),
        position_error(direction_error + form.dims - 1),
        waist(position_error + form.dims - 1),
        scale(waist + 1),
        end(scale + (form.kind == Kind::robust_line ? 1 : 0)) {}

  int direction_error;  // toward each of the other axes
  int position_error;   // the same, at the waist
  int waist;            // from the point, along the direction whose largest component is positive
  int scale;            // of `fit_robust` only
  int end;
};

// A line whose record holds its own errors has these after the line's columns.
struct ModeColumns {
  constexpr explicit ModeColumns(const Form& form)
      : axis(line_end(form)),
        modes(axis + 1),
        root_chi2(modes + lower(2 * (form.dims - 1), 0)),
        end(root_chi2 + (form.kind == Kind::line_with_errors ? 1 : 0)) {}

  int axis;  // the coordinate that the errors leave as it is
  // A triangle with a row for each independent error: how it moves the point's other coordinates,
  // in cyclic order, and then those of the direction that rises along the axis.
  int modes;
  int root_chi2;  // of `fit_with_errors` only
  int end;
};

struct MeetingColumns {
  constexpr explicit MeetingColumns(int dims)
      : covariance(1 + dims), rms(covariance + dims * dims), end(rms + 1) {}

  int point = 1;
  int covariance;
  int rms;
  int end;
};

constexpr int point_column(const Form& form) {
  return form.through ? LineColumns(form.dims).point : LineColumns(form.dims).centroid;
}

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
    kEffectiveDof = kRootChi2,  // in its place, with Errors::ar1
    kLean,                      // York's: these two as in SlopeTheory
    kBlur,
    kNoise,  // the RMS error of the adjusted points, over their spread
    kFull,
  };
};

// A regression by ranks has the slope, the anchor and kSpreadX where any other has them. Its anchor
// is a point on the line.
struct RankColumns {
  enum : std::uint8_t {
    kMeanX = RegressionColumns::kUnexplained,
    kLimits = RegressionColumns::kAnchorYLow + 1,  // low and high, of the slope and the intercept
    kS = kLimits + 4,
    kTau,
    kZ,
    kEnd,
  };
};

// Thrown where the slope may be out of range, so that the later columns would not follow from it.
using TooBrief = std::range_error;

constexpr bool stores_errors(const Form& form) { return form.model.errors != Errors::analytic; }

constexpr int regression_end(const Form& form) {
  using Columns = RegressionColumns;
  if (form.kind > Kind::york) return RankColumns::kEnd;
  if (stores_errors(form)) return Columns::kFull;
  return form.through ? Columns::kSlopeError : (form.brief ? Columns::kBrief : Columns::kUsual);
}

static_assert(ModeColumns({.kind = Kind::line_with_errors, .through = true, .dims = 3}).end <=
                  kMostColumns &&
              RegressionColumns::kFull <= kMostColumns);

}  // namespace fitline
