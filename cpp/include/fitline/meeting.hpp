// Where a line crosses a plane or another line, and the point nearest to many lines.
#pragma once

#include "fitline/result.hpp"
#include "fitline/selection.hpp"

namespace fitline {

// Its status is `parallel` where there is no one point, and else that of its lines.
class Meeting : public Result {
 public:
  using Result::Result;

  [[nodiscard]] Vector point() const { return vector(Figure::point); }
  [[nodiscard]] Matrix covariance() const { return matrix(Figure::covariance); }
  // The RMS distance of the lines from the point.
  [[nodiscard]] double rms() const { return number(Figure::rms); }
};

// The point nearest to the lines of each set, or of each of its `Segments`. The lines are weighed
// by their covariances where all have one, and else equally. Failed fits are left out.
//
// Lines of several kinds come as several parts of one shape, which all add their lines to each set.
Many<Meeting> meet_many(std::span<const RecordsView> parts, const Selection& by = Sets(),
                        const Execution& execution = {});

inline Meeting meet(const Records& lines, const Execution& execution = {}) {
  const RecordsView all = lines.view();
  return meet_many({&all, 1}, Sets(), execution)[0];
}

}  // namespace fitline
