// This instruction set's side of `Kernels`.
#pragma once

#include "kernels/kernels.hpp"

namespace fitline::FITLINE_ISA {

void fit_lines(const Call& call);
void fit_robust_lines(const Call& call, const RobustOptions& options, double* weights);
void fit_ransac_lines(const Call& call, const RansacOptions& options, bool* inliers);
void fit_one_line(const Source& source, Team& team, double* record);
void fit_lines_with_errors(const Call& call);
void meet_lines(const Call& call, std::span<const RecordsView> parts);
void find_lines(const Job& job, const FindOptions& options, Finds& finds, Index* labels);
void split_lines(const Job& job, const SplitOptions& options, Finds& finds, Index* labels);
void fit_regressions(const Call& call);
void fit_rank_regressions(const Call& call, double quantile);
void measure_and_save(const Job& job, double* saved);
void compute_figure(Figure figure, const RecordsView& fits, const FigureArguments& arguments,
                    int size, Team& team, double* out);
void answer_query(Query query, const RecordsView& fits, const Source& points,
                  const QueryOptions& options, Team& team, double* out);
void decompose_all(const Source& matrices, int dims, Team& team, double* values, double* vectors);

}  // namespace fitline::FITLINE_ISA
