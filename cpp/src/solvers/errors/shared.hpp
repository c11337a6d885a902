// The most likely line where all points have the same errors: a closed form on the moments.
//
// In coordinates that make the errors round, it is the least-squares line. With the covariance
// factored as RᵀR, each of those coordinates has an image under R. The line follows the images'
// principal axis, and chi² is what is left of their squares.
#pragma once

#include "solvers/cholesky.hpp"
#include "solvers/decomposition.hpp"
#include "solvers/errors/deviations.hpp"
#include "solvers/errors/solution.hpp"

namespace fitline::FITLINE_ISA {

template <int D>
class SharedErrorsFormula {
 public:
  SharedErrorsFormula(const Form& form, const Deviations<double, D>& errors)
      : form_(form), root_(errors.root({})) {
    for (int j = 0; j < D; ++j) {
      whitening_[j][j] = 1;
      for (int k = 0; k < j; ++k) {
        for (int i = 0; i <= k; ++i) whitening_[j][i] -= root_[lower(j, k)] * whitening_[k][i];
      }
      exact_[j] = root_[lower(j, j)] == 0;
      for (double& entry : whitening_[j]) entry /= exact_[j] ? 1 : root_[lower(j, j)];
      per_sigma_[j] = min(1 / errors.sigma[j], std::numeric_limits<double>::max());
    }
  }

  template <class V>
  FITLINE_INLINE ErrorRecord<V, D> operator()(const Problem<V, D>& problem) const {
    const Moments<V, D>& moments = problem.moments;
    const auto r = moments.factor();
    Square<V> images;
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      images[j] = filled<D>(V(0));
      UNROLLED_FOR (int i = 0; i <= j; ++i) {
        UNROLLED_FOR (int k = 0; k <= i; ++k)
          images[j][k] = mul_add(r[lower(i, k)], V(whitening_[j][i]), images[j][k]);
      }
    }
    const Principal<V> principal = principal_axis(images, r);

    Solution<V, D> line;
    line.point = moments.split_centroid();
    Vec<V, D> whitened;
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      line.direction[j] = dot(triangle_row<D>(r, j), principal.axis);
      whitened[j] = line.direction[j] * V(per_sigma_[j]);
    }
    const V root_count = sqrt(moments.count);
    line.axis = largest_axis(whitened);
    line.root_chi2 = principal.rest * root_count;
    line.noise = principal.noise * (problem.points - V(1)) / moments.count;
    line.status = principal.status;
    add_modes(line, V(1) / root_count);
    return error_record(form_, problem, line);
  }

 private:
  template <class V>
  using Square = std::array<Vec<V, D>, D>;

  template <class V>
  struct Principal {
    Vec<V, D> axis;
    V rest;   // the RMS of the whitened points about it
    V noise;  // the reciprocal of their variance along it
    V status;
  };

  template <class V>
  FITLINE_INLINE Principal<V> principal_axis(Square<V> images, const Vec<V, lower(D, 0)>& r) const {
    if (std::ranges::find(exact_, true) == exact_.end()) return general_axis(images);
    V noisy(1);
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      if (!exact_[j]) noisy = max(noisy, largest_magnitude(images[j]));
    }
    Vec<V, D> sizes = filled<D>(V(0));
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      if (!exact_[j]) continue;
      V rounding(0);
      UNROLLED_FOR (int i = 0; i <= j; ++i) {
        rounding = mul_add(largest_magnitude(triangle_row<D>(r, i)),
                           V(64 * kEpsilon * abs(whitening_[j][i])), rounding);
      }
      sizes[j] = length_of(images[j]);
      sizes[j] = select(sizes[j] > rounding, sizes[j], V(0));
      const V factor = inverse_or_zero(sizes[j]);
      for (V& entry : images[j]) entry *= factor;
      if (std::ranges::count(exact_, true) == 1 && all(sizes[j] > V(0)))
        return regression_on(j, images);
    }
    // An error of 2⁻²⁷ moves the line by 2⁻⁵⁴.
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      for (V& entry : images[j]) entry *= exact_[j] ? noisy * V(0x1p27) : V(1);
    }
    return general_axis(images);
  }

  template <class V>
  FITLINE_INLINE static Principal<V> regression_on(int exact, const Square<V>& images) {
    constexpr int kCross = below(D, 0);
    Vec<V, (D - 1) * kCross> rest;
    UNROLLED_FOR (int k = 1; k < D; ++k)
      std::ranges::copy(cross(images[(exact + k) % D], images[exact]), &rest[(k - 1) * kCross]);
    return {images[exact], length_of(rest), V(0), code<V>(Status::ok)};
  }

  // The small eigenvalues come from areas and a volume, which keep their digits however unequal
  // the images' lengths are.
  template <class V>
  FITLINE_NOINLINE static Principal<V> general_axis(Square<V> images) {
    auto all_entries = std::bit_cast<Vec<V, D * D>>(images);
    const V unit = normalise(all_entries);
    images = std::bit_cast<Square<V>>(all_entries);
    Vec<V, lower(D, 0)> gram = filled<lower(D, 0)>(V(0));
    for (const Vec<V, D>& image : images) add_square(gram, V(1), image);
    const Decomposition<V, D> eigen = decompose_normalised(gram);

    Principal<V> principal;
    UNROLLED_FOR (int j = 0; j < D; ++j) principal.axis[j] = eigen.vectors[j * D + D - 1];
    const V length = sqrt(eigen.values[D - 1]);
    V area = abs(cross(images[0], images[1])[0]);
    const V tied = eigen.values[D - 1] * V(1 - kAmbiguousGap);
    principal.status = select(eigen.values[D - 2] >= tied, code<V>(Status::disc), V(0));
    if constexpr (D == 3) {
      const Square<V> faces = {cross(images[0], images[1]), cross(images[1], images[2]),
                               cross(images[2], images[0])};
      area = length_of(std::bit_cast<Vec<V, 9>>(faces));
      const V flatness = dot(faces[0], images[2]) * inverse_or_zero(area * length);
      area *= sqrt(max(mul_sub(flatness, flatness, V(1)), V(0.5)));
      principal.status = select(eigen.values[0] >= tied, code<V>(Status::ball), principal.status);
    }
    principal.rest = area * inverse_or_zero(length) * unit;
    principal.noise = V(1) / (eigen.values[D - 1] * unit * unit);
    return principal;
  }

  // The residuals have one covariance. That of the offsets is it over n, and so is that of a
  // direction whose length is the adjusted points' spread.
  template <class V>
  FITLINE_INLINE void add_modes(Solution<V, D>& line, V per_root_count) const {
    constexpr int kAcross = D - 1;
    const V per_run = V(1) / in_chart(line.axis, 0, line.direction);
    std::array<Vec<V, D>, kAcross> residuals;
    UNROLLED_FOR (int i = 0; i < D; ++i) {
      Vec<V, D> column;
      UNROLLED_FOR (int j = 0; j < D; ++j) column[j] = V(j >= i ? root_[lower(j, i)] : 0);
      const V run = in_chart(line.axis, 0, column) * per_run;
      UNROLLED_FOR (int k = 0; k < kAcross; ++k) {
        residuals[k][i] = per_root_count * mul_sub(run, in_chart(line.axis, k + 1, line.direction),
                                                   in_chart(line.axis, k + 1, column));
      }
    }
    Vec<V, lower(kAcross, 0)> factor;
    factor.back() = length_of(residuals.back());
    if constexpr (D == 3) {
      Vec<V, 3> last = residuals[1];
      for (V& entry : last) entry *= inverse_or_zero(factor[2]);
      factor[1] = dot(residuals[0], last);
      factor[0] = length_of(step(residuals[0], -factor[1], last));
    }
    UNROLLED_FOR (int j = 0; j < kAcross; ++j) {
      UNROLLED_FOR (int k = 0; k <= j; ++k)
        line.modes[lower(j, k)] = line.modes[lower(j + kAcross, k + kAcross)] = factor[lower(j, k)];
    }
  }

  Form form_;
  Vec<double, lower(D, 0)> root_;
  Square<double> whitening_ = {};  // the rows of the root's inverse; of any size where exact
  std::array<bool, D> exact_;
  Vec<double, D> per_sigma_;
};

}  // namespace fitline::FITLINE_ISA
