// The weight, centre and scatter of 2D or 3D points: all that a least-squares line needs.
#pragma once

#include "fitline/line.hpp"
#include "fitline/regression.hpp"

namespace fitline {

// A value of a few kilobytes at most. Sums of them are as accurate as one call on all the points.
class Moments {
 public:
  Moments() = default;
  explicit Moments(const Points& points, const Execution& execution = {});

  Moments& operator+=(const Moments& other);
  friend Moments operator+(Moments a, const Moments& b) {
    a += b;
    return a;
  }

  // 0 until the first points arrive. Until then, only `count` and `save` can be asked.
  [[nodiscard]] int dims() const { return dims_; }
  [[nodiscard]] Index count() const;
  [[nodiscard]] bool weighted() const { return weighted_; }
  // With a time scale, x is in the unit `per`.
  [[nodiscard]] Vector centroid(const TimeScale& scale = {}) const;
  // tr(C) I - C, where C is the covariance.
  [[nodiscard]] Matrix q() const;

  // Moments keep no rows, so these refuse `toward_last` and the jackknife.
  [[nodiscard]] Line fit(const LineOptions& options = {}) const;
  [[nodiscard]] Regression regress(const RegressionOptions& options = {}) const;

  // Numbers to store, which every later release can restore. Damaged ones are refused.
  using Parts = std::vector<std::vector<double>>;
  [[nodiscard]] const Parts& save() const { return parts_; }
  static Moments restore(int dims, Parts parts, bool weighted);

 private:
  [[nodiscard]] std::vector<double> total() const;

  int dims_ = 0;
  bool weighted_ = false;
  // Each has more than twice the points of the next. Merging only parts of like size keeps the
  // rounding at log n, however small the chunks.
  Parts parts_;
};

// The moments of each of many sets, as rows of doubles that can be stored. It views those, and the
// functions that make one write them to memory of the caller's.
class MomentsTable {
 public:
  // The doubles in one row.
  static int width(int dims);

  // Throws for rows that could not have been written.
  MomentsTable(int dims, std::span<const double> rows, bool weighted);

  // A row for each fit that the selection would make.
  static MomentsTable measure(const Points& points, const Selection& by, std::span<double> out,
                              const Execution& execution = {});

  // Row i of `a` goes to row places_a[i] of the sum, or to row i if there are no places. Likewise
  // for `b`. Rounding grows with each sum in a chain, so add tables of like weight, in a tree.
  static MomentsTable sum(const MomentsTable& a, std::span<const Index> places_a,
                          const MomentsTable& b, std::span<const Index> places_b,
                          std::span<double> out, const Execution& execution = {});

  [[nodiscard]] int dims() const { return dims_; }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] bool weighted() const { return weighted_; }
  [[nodiscard]] Index count(Index set) const;
  [[nodiscard]] Vector centroid(Index set, const TimeScale& scale = {}) const;

  [[nodiscard]] Many<Line> fit(const LineOptions& options = {}) const;
  [[nodiscard]] Many<Regression> regress(const RegressionOptions& options = {}) const;

 private:
  MomentsTable(int dims, const double* rows, Index size, bool weighted)
      : dims_(dims), weighted_(weighted), size_(size), rows_(rows) {}

  [[nodiscard]] const double* row(Index set) const;

  int dims_;
  bool weighted_;
  Index size_;
  const double* rows_;
};

}  // namespace fitline
