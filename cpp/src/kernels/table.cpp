// The one symbol of an instruction set that other code can reach: see cmake/isolate.cmake.
#include "kernels/entry_points.hpp"
#include "moments/saved.hpp"

namespace fitline::FITLINE_ISA {

extern const Kernels kKernels;
constexpr Kernels kKernels = {.name = FITLINE_ISA_NAME,
                              .fit_lines = fit_lines,
                              .fit_one_line = fit_one_line,
                              .fit_robust_lines = fit_robust_lines,
                              .fit_ransac_lines = fit_ransac_lines,
                              .fit_lines_with_errors = fit_lines_with_errors,
                              .meet_lines = meet_lines,
                              .find_lines = find_lines,
                              .split_lines = split_lines,
                              .fit_regressions = fit_regressions,
                              .fit_rank_regressions = fit_rank_regressions,
                              .measure_and_save = measure_and_save,
                              .merge_saved = merge_saved,
                              .compute_figure = compute_figure,
                              .answer_query = answer_query,
                              .decompose_all = decompose_all};

}  // namespace fitline::FITLINE_ISA
