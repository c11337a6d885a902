// How a fit turned out. Data that determines no line gives a status. A call that is wrong in
// itself throws std::invalid_argument.
#pragma once

#include <stdexcept>

#include "fitline/enums.hpp"

namespace fitline {

// Stored results hold these numbers, so new members go at the end.
FITLINE_ENUM(Status,
             ok,             // one line is the best
             disc,           // many lines in a plane fit equally well; this is one of them
             ball,           // the same, in space
             coincident,     // all points are the same
             too_few,        // under two points, or under a window's min_count
             vertical,       // the line has no slope
             nonfinite,      // a NaN or an infinity, under NanPolicy::propagate
             not_converged,  // an iteration reached its limit; this is the best line found
             no_errors,      // no point has an error, in a fit that is given them
             parallel)       // lines, or a line and a plane, have no one point in common

// The fit's kind or method has no such figure.
class NoMeaning : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

}  // namespace fitline
