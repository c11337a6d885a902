// This instruction set's side of `Kernels`.
#pragma once

#include "kernels/kernels.hpp"

namespace fitline::FITLINE_ISA {

void fit_lines(const Job& job);
void regress(const Job& job, const RegressionOptions& options);
void york(const Job& job, double ticks);
void fit_robust(const Job& job, const RobustOptions& options, double* weights);
void ransac(const Job& job, const RansacOptions& options, bool* inliers);
void accumulate(const Source& source, Team& team, double* state);
void merge_states(int dims, const double* a, const double* b, double* state);
void evaluate(const Evaluation& evaluation, Team& team);
void eigh(const Source& matrices, Team& team, double* values, double* vectors);

}  // namespace fitline::FITLINE_ISA
