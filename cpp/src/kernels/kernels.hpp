// The table through which the library reaches the code of one instruction set. Its arguments have
// been checked.
#pragma once

#include "fitline/figures.hpp"
#include "fitline/queries.hpp"
#include "selections/chords.hpp"
#include "solvers/layouts.hpp"

namespace fitline {

// One call of a fit.
struct Call {
  Job job;
  const Source* through;  // a row for each fit, with the origins of the job's source; or null
  Records& records;
  const double* saved = nullptr;  // for each fit, moments to take in place of its rows
};

// A line that a search found.
struct Find {
  std::array<double, LineColumns(3).end> record;
  std::array<std::array<double, 3>, 2> ends;
  Chord chord;  // from its first row to its last
};

using Finds = std::vector<std::vector<Find>>;  // set by set

struct Kernels {
  const char* name;
  void (*fit_lines)(const Call&);
  void (*fit_one_line)(const Source&, Team&, double* record);
  void (*fit_robust_lines)(const Call&, const RobustOptions&, double* weights);
  void (*fit_ransac_lines)(const Call&, const RansacOptions&, bool* inliers);
  void (*fit_lines_with_errors)(const Call&);
  void (*meet_lines)(const Call&, std::span<const RecordsView> parts);
  // Each labelled row receives its line's position within its own set.
  void (*find_lines)(const Job&, const FindOptions&, Finds&, Index* labels);
  void (*split_lines)(const Job&, const SplitOptions&, Finds&, Index* labels);
  void (*fit_regressions)(const Call&);
  void (*fit_rank_regressions)(const Call&, double quantile);
  void (*measure_and_save)(const Job&, double* saved);
  void (*merge_saved)(int dims, const double* a, const double* b, const double* origins,
                      double* sum);
  void (*compute_figure)(Figure, const RecordsView&, const FigureArguments&, int size, Team&,
                         double* out);
  void (*answer_query)(Query, const RecordsView&, const Source&, const QueryOptions&, Team&,
                       double* out);
  // `matrices` holds the lower triangles, row by row.
  void (*decompose_all)(const Source& matrices, int dims, Team&, double* values, double* vectors);
};

// The best that this CPU runs and FITLINE_SIMD allows.
const Kernels& kernels();

}  // namespace fitline
