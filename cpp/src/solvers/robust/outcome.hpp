// From the final weights of a cloud's points back to the terms of the input.
#pragma once

#include "moments/of_cloud.hpp"
#include "solvers/line.hpp"

namespace fitline::FITLINE_ISA {

// The line of a scatter that was taken in the cloud's placement.
template <int D>
LineRecord<D> line_record(const Set<D>& set, const Cloud<D>& cloud,
                          const Scatter<double, D>& scatter, bool converged) {
  LineRecord<D> record = solve_line(restored(cloud, scatter), set.conditions);
  if (status_of(record[kTally]) == Status::ok && !converged)
    set_status(record, Status::not_converged);
  return record;
}

// Writes convert(weight) of each point to out[its row].
template <int D, class T, class Convert>
void export_weights(const Set<D>& set, const Cloud<D>& cloud, T* out, const Convert& convert) {
  const Rows rows = set.rows;
  for (Index i = 0; i < cloud.count; ++i) {
    const Index place = cloud.place[i];
    out[rows.index != nullptr ? row_number(set.source, rows, place) : rows.first + place] =
        convert(cloud.weight[i]);
  }
}

}  // namespace fitline::FITLINE_ISA
