#include "fitline/moments.hpp"

#include <cmath>

#include "api/fitting.hpp"
#include "input/checks.hpp"
#include "moments/saved_layout.hpp"

namespace fitline {
namespace {

using Part = std::vector<double>;

constexpr SavedColumns kAnyDims(2);

double usable_rows(const Part& part) { return part[kAnyDims.count]; }

bool is_whole(double value) { return value >= 0 && value < 0x1p62 && value == std::floor(value); }

}  // namespace

bool is_sound(std::span<const double> saved, int dims) {
  const SavedColumns columns(dims);
  return std::ssize(saved) == columns.end && is_whole(saved[columns.count]) &&
         is_whole(saved[columns.flaws]) &&
         std::all_of(&saved[columns.unit], &saved[columns.origin], is_positive);
}

Vector saved_centroid(const double* saved, int dims, const TimeScale& scale) {
  const SavedColumns columns(dims);
  const bool known = saved[columns.count] > 0 && saved[columns.flaws] == 0;
  Vector centre = {};
  for (int j = 0; j < dims; ++j)
    centre[j] =
        known ? saved[columns.centre + j] * saved[columns.unit + j] + saved[columns.origin + j]
              : kNaN;
  centre[0] /= scale.ticks();
  return centre;
}

Moments::Moments(const Points& points, const Execution& execution)
    : dims_(points.dims), weighted_(has_weights(points)) {
  require(dims_ == 2 || dims_ == 3, "points must have 2 or 3 coordinates");
  require(points.stack.empty(), "Moments takes one set of points, and not a stack");
  Fitting fitting(points, Sets(), std::nullopt);
  double* saved = parts_.emplace_back(SavedColumns(dims_).end).data();
  fitting.work(execution, 1, [&](const Job& job) { kernels().measure_and_save(job, saved); });
}

Moments& Moments::operator+=(const Moments& other) {
  if (other.dims_ == 0) return *this;
  if (dims_ != 0 && other.dims_ != dims_) {
    throw std::invalid_argument("these Moments are of " + std::to_string(dims_) + "D points; got " +
                                std::to_string(other.dims_) + "D points");
  }
  const KeepSubnormals subnormals;
  // Nothing is changed until nothing more can fail.
  Parts theirs = other.parts_;
  Parts all(parts_.size() + theirs.size());
  parts_.reserve(all.size());
  std::ranges::merge(std::move_iterator(parts_.begin()), std::move_iterator(parts_.end()),
                     std::move_iterator(theirs.begin()), std::move_iterator(theirs.end()),
                     all.begin(), std::greater(), usable_rows, usable_rows);
  dims_ = other.dims_;
  weighted_ = weighted_ || other.weighted_;
  parts_.clear();
  for (Part& part : all) {
    for (; !parts_.empty() && usable_rows(parts_.back()) <= 2 * usable_rows(part);
         parts_.pop_back())
      kernels().merge_saved(dims_, parts_.back().data(), part.data(), nullptr, part.data());
    parts_.push_back(std::move(part));
  }
  return *this;
}

Index Moments::count() const {
  double rows = 0;
  for (const Part& part : parts_) rows += usable_rows(part) + part[kAnyDims.flaws];
  return static_cast<Index>(rows);
}

Vector Moments::centroid(const TimeScale& scale) const {
  return saved_centroid(total().data(), dims_, scale);
}

Matrix Moments::q() const {
  // One point makes no line, but its scatter is known.
  return count() == 1 && !std::isnan(centroid()[0]) ? Matrix() : fit().q();
}

Line Moments::fit(const LineOptions& options) const {
  const Part sum = total();
  Fitting fitting(without_rows(dims_), Sets(), options.through, sum.data());
  return only<Line>(fit_lines(fitting, options));
}

Regression Moments::regress(const RegressionOptions& options) const {
  const Part sum = total();
  Fitting fitting(without_rows(dims_), Sets(), options.through, sum.data());
  return only<Regression>(fit_regressions(fitting, options, weighted_));
}

Moments Moments::restore(int dims, Parts parts, bool weighted) {
  require(parts.empty() ? dims == 0 : dims == 2 || dims == 3,
          "saved moments are of 2D or 3D points");
  require(std::ranges::all_of(parts, [&](const Part& part) { return is_sound(part, dims); }) &&
              std::ranges::is_sorted(parts, std::greater(), usable_rows),
          "the saved moments are not ones that were written");
  Moments moments;
  moments.dims_ = dims;
  moments.weighted_ = weighted;
  moments.parts_ = std::move(parts);
  return moments;
}

Part Moments::total() const {
  require(!parts_.empty(), "too few points: these Moments are empty");
  const KeepSubnormals subnormals;
  Part sum = parts_.back();
  for (auto part = parts_.rbegin() + 1; part != parts_.rend(); ++part)
    kernels().merge_saved(dims_, part->data(), sum.data(), nullptr, sum.data());
  return sum;
}

}  // namespace fitline
