// Newton's method for the least chi², and a test that the minimum which it finds is the global one.
//
// Each point's covariance is at most its trace times the identity. So the least-squares cost with
// the traces' reciprocals as weights bounds chi² from below, and every better line lies in a cone
// about that least-squares line. If no point's weight changes much over the cone, chi² is nearly
// quadratic there, and has one minimum.
#pragma once

#include "solvers/decomposition.hpp"
#include "solvers/errors/residuals.hpp"

namespace fitline::FITLINE_ISA {

// `Hits` has sum<N>(add), which gives the N sums that add(sums, Hit) builds: as doubles for one
// set, or as packs for a set in each lane. A line that is not `free` passes through their origin.
template <class V, int D, class Hits>
class Descent {
  static constexpr int kAcross = D - 1;
  static constexpr int kUnknowns = 2 * kAcross;

 public:
  using Line = ChartLine<V, D>;

  static constexpr int kEquations = lower(kUnknowns + 1, 0);
  // The most that (a change in slope × the error of t / that of a residual)² may be for a point's
  // weight to count as nearly constant.
  static constexpr double kSmooth = 0.05;

  struct Start {
    Line line;
    V gap;  // between the bound's two largest eigenvalues
  };

  struct Minimum {
    Line line;
    V chi2 = kInfinity;
    Mask<V> converged = Mask<V>(false);
    Mask<V> flat = Mask<V>(false);  // chi² does not rise in some direction
  };

  struct Outcome {
    Solution<V, D> solution;  // with its point as an offset from the origin
    Mask<V> global;
  };

  Descent(const Hits& hits, bool free) : hits_(hits), free_(free) {}

  [[nodiscard]] Start start() const {
    const auto sums = hits_.template sum<lower(D + 1, 0)>([](auto& into, const Hit<D>& hit) {
      Vec<Pack, D + 1> row = filled<D + 1>(Pack(1.0));
      std::ranges::copy(hit.place, row.begin());
      add_square(into, hit.used / dot(hit.root, hit.root), row);
    });
    const V per_weight = V(free_ ? 1 : 0) / sums.back();
    Vec<V, D> centre;
    Vec<V, lower(D, 0)> scatter;
    V rounding(0);
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      centre[j] = sums[lower(D, j)] * per_weight;
      rounding = mul_add(sums[lower(j, j)], V(1e-13), rounding);
      UNROLLED_FOR (int k = 0; k <= j; ++k)
        scatter[lower(j, k)] = mul_sub(centre[j], sums[lower(D, k)], sums[lower(j, k)]);
    }
    const Decomposition<V, D> eigen = decompose<D>(scatter);
    Vec<V, D> direction;
    UNROLLED_FOR (int j = 0; j < D; ++j) direction[j] = eigen.vectors[j * D + D - 1];
    return {Line::along(centre, direction), eigen.values[D - 1] - eigen.values[D - 2] - rounding};
  }

  // A step that raises chi² is taken again, shorter. It does not wait for the lanes of `skipped`.
  [[nodiscard]] Minimum descend(const Line& from, int most_steps,
                                Mask<V> skipped = Mask<V>(false)) const {
    Minimum best{from, kInfinity, skipped};
    Line trial = from;
    Vec<V, kUnknowns> change = filled<kUnknowns>(V(0));
    V share(1);
    V allowance(0);
    for (int count = 0; count < most_steps && !all(best.converged); ++count) {
      const Step next = newton_step(trial);
      const auto better = !best.converged && next.chi2 <= best.chi2 + allowance;
      best.line = choose(better, trial, best.line);
      best.chi2 = select(better, next.chi2, best.chi2);
      best.flat = (better && next.flat) || (!better && best.flat);
      change = select(better, next.change, change);
      allowance = select(better, next.fuzz + V(2) * sqrt(next.fuzz * next.chi2), allowance);
      share = select(better, V(1), share * V(0.25));

      trial = best.line.moved(change, share);
      trial.point = step(trial.point, select(better, next.waist, V(0)), trial.direction);
      const auto arrived = better && next.gain <= mul_add(next.chi2, V(1e-15), next.fuzz);
      best.line = choose(arrived, trial, best.line);
      best.converged = best.converged || arrived;
    }
    return best;
  }

  // The errors are Fisher's, from the points' adjusted places on the line, as York's are.
  [[nodiscard]] Outcome describe(const Minimum& minimum, V gap) const {
    enum : std::uint8_t { kSize = kEquations, kWaist, kLevers, kBlur, kOwnBlur, kRough, kSums };
    const Line& line = minimum.line;
    const V secant2 = dot(line.direction, line.direction);
    const Pack reach2 = select(gap > V(0), minimum.chi2 / gap * secant2 * secant2, V(kInfinity));
    const Gauge<D> gauge(line);
    auto sums = hits_.template sum<kSums>([&](auto& into, const Hit<D>& hit) FITLINE_INLINE_LAMBDA {
      const Residual<D> at = gauge(hit);
      const Metric<kAcross> metric = at.metric();
      const Vec<Pack, kAcross> shared = at.covariances();
      const Pack adjusted = at.t - dot(shared, metric.times(at.r));
      const Pack size = metric.size();
      const Pack blur = size * (at.t_variance() - dot(shared, metric.times(shared)));
      metric.add_equations(into, diagonal<kAcross>(adjusted), at.r);
      into[kSize] += size;
      into[kWaist] += size * (D == 2 ? at.t : adjusted);
      into[kLevers] += size * adjusted * adjusted;
      into[kBlur] += blur;
      into[kOwnBlur] += blur * size;
      into[kRough] += select(reach2 * at.t_variance() * metric.trace() <= kSmooth, 0.0, at.used);
    });
    hold_point(sums);

    const V per_size = V(free_ ? 1 : 0) / sums[kSize];
    const V waist = sums[kWaist] * per_size;
    const Cholesky<V, kUnknowns> information(sums);
    Solution<V, D> solution;
    solution.point = {step(line.point, waist, line.direction), filled<D>(V(0))};
    solution.direction = line.direction;
    solution.axis = line.axis;
    solution.modes = information.inverse;
    UNROLLED_FOR (int mode = 0; mode < kUnknowns; ++mode) {
      UNROLLED_FOR (int k = 0; k < kAcross && k <= mode; ++k) {
        V& offset = solution.modes[lower(mode, k)];
        if (kAcross + k <= mode)
          offset = mul_add(waist, solution.modes[lower(mode, kAcross + k)], offset);
      }
    }
    solution.root_chi2 = sqrt(sums[kEquations - 1]);
    solution.noise = mul_sub(sums[kOwnBlur], per_size, sums[kBlur]) / sums[kLevers];
    solution.status = select(minimum.converged, select(minimum.flat, code<V>(Status::disc), V(0)),
                             code<V>(Status::not_converged));
    return {solution,
            minimum.converged && !minimum.flat && information.definite() && sums[kRough] == V(0)};
  }

  // Makes the equations leave the offsets alone, unless the line is free.
  template <std::size_t S>
  FITLINE_INLINE void hold_point(std::array<V, S>& sums) const {
    for (int k = 0; k < kAcross && !free_; ++k) {
      for (int j = k; j <= kUnknowns; ++j) sums[lower(j, k)] = V(j == k ? 1 : 0);
    }
  }

 private:
  struct Step {
    V chi2;
    V fuzz;  // what the rounding of the residuals alone adds to chi²
    Vec<V, kUnknowns> change;
    V gain;   // that the change should bring
    V waist;  // where the weight lies: from there, the sums cancel least
    Mask<V> flat;
  };

  FITLINE_INLINE static Line choose(Mask<V> first, const Line& a, const Line& b) {
    return {a.axis, select(first, a.point, b.point), select(first, a.direction, b.direction)};
  }

  // Where the Hessian is not definite, the step leaves out its one negative term.
  [[nodiscard]] Step newton_step(const Line& line) const {
    enum : std::uint8_t {
      kBend = kEquations,
      kSize = kBend + lower(kAcross, 0),
      kWaist,
      kFuzz,
      kSums
    };
    const Gauge<D> gauge(line);
    auto sums = hits_.template sum<kSums>([&](auto& into, const Hit<D>& hit) FITLINE_INLINE_LAMBDA {
      const Residual<D> at = gauge(hit);
      const Metric<kAcross> metric = at.metric();
      const Vec<Pack, kAcross> shared = at.covariances();
      const Vec<Pack, kAcross> pull = metric.times(at.r);
      auto lever = diagonal<kAcross>(at.t - dot(shared, pull));
      UNROLLED_FOR (int j = 0; j < kAcross; ++j) {
        lever[j] = step(lever[j], -shared[j], pull);
        UNROLLED_FOR (int k = 0; k <= j; ++k)
          into[kBend + lower(j, k)] += at.t_variance() * pull[j] * pull[k];
      }
      metric.add_equations(into, lever, at.r);
      // The slopes' gradient has the adjusted t alone as its lever.
      UNROLLED_FOR (int k = 0; k < kAcross; ++k)
        into[lower(kUnknowns, kAcross + k)] += dot(shared, pull) * pull[k];
      into[kSize] += metric.trace();
      into[kWaist] += metric.trace() * at.t;
      UNROLLED_FOR (int k = 0; k < kAcross; ++k) {
        const Pack size = gauge.magnitude(k, hit);
        into[kFuzz] += metric.weight[k] * size * size;
      }
    });
    hold_point(sums);
    auto hessian = sums;
    UNROLLED_FOR (int j = 0; j < kAcross; ++j) {
      UNROLLED_FOR (int k = 0; k <= j; ++k)
        hessian[lower(kAcross + j, kAcross + k)] -= sums[kBend + lower(j, k)];
    }
    const Vec<V, kUnknowns> gradient = right_side<kUnknowns>(sums);
    const Cholesky<V, kUnknowns> newton(hessian);
    Mask<V> curved(true);
    UNROLLED_FOR (int k = 0; k < kAcross; ++k)
      curved = curved && newton.pivot[kAcross + k] > V(1e-9) * sums[kBend + lower(k, k)];
    Vec<V, kUnknowns> change = newton.solve(gradient);
    if (!all(curved)) change = select(curved, change, Cholesky<V, kUnknowns>(sums).solve(gradient));

    return {sums[kEquations - 1],  sums[kFuzz] * V(16 * kEpsilon * kEpsilon),     change,
            dot(change, gradient), V(free_ ? 1 : 0) * sums[kWaist] / sums[kSize], !curved};
  }

  const Hits& hits_;
  bool free_;
};

}  // namespace fitline::FITLINE_ISA
