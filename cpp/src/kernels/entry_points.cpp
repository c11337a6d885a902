#include "kernels/entry_points.hpp"

namespace fitline::FITLINE_ISA {

extern const Kernels kKernels;
constexpr Kernels kKernels = {FITLINE_ISA_NAME, fit_lines,  regress,      york,     fit_robust,
                              ransac,           accumulate, merge_states, evaluate, eigh};

}  // namespace fitline::FITLINE_ISA
