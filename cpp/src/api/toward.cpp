#include "api/toward.hpp"

#include "input/checks.hpp"
#include "selections/chords.hpp"
#include "solvers/layouts.hpp"

namespace fitline {
namespace {

using Components = std::array<double, 3>;

Components row_of(const Source& vectors, Index row) {
  Components vector = {};
  for (int j = 0; j < vectors.dims; ++j) vector[j] = vectors.read(j, 0, row).high;
  return vector;
}

void turn(Records& lines, Index fit, const Components& vector) {
  const int dims = lines.form().dims;
  const auto direction = [&](int j) -> double& {
    return lines.data()[fit * lines.fit_stride() +
                        (LineColumns(dims).direction + j) * lines.column_stride()];
  };
  double agreement = 0;
  for (int j = 0; j < dims; ++j) agreement += direction(j) * vector[j];
  const double sign = agreement < 0 ? -1 : 1;
  for (int j = 0; j < dims; ++j) direction(j) = direction(j) * sign + 0.0;  // + 0 clears a -0
}

bool is_shared(const Source& vectors) {
  return std::ranges::all_of(vectors.values,
                             [](const Column& column) { return column.stride == 0; });
}

}  // namespace

Orientation::Orientation(const LineOptions& options, Fitting& fitting)
    : last_(options.toward_last) {
  require(!last_ || fitting.has_rows(),
          "toward='last' needs points in order, which neighbourhoods and Moments do not keep; pass "
          "a vector");
  if (!options.toward) return;
  require(!last_, "give toward or toward_last, and not both");
  const Source& vectors =
      vectors_.emplace(*options.toward, "toward", fitting.source().dims, fitting.plan().fits);
  for (Index row = 0; row < options.toward->rows(); ++row)
    require(row_of(vectors, row) != Components{}, "toward must be finite and not zero");
}

void Orientation::apply(Records& lines, Index line, Index set, const Chord& chord) const {
  if (vectors_ || last_) turn(lines, line, vectors_ ? row_of(*vectors_, set) : chord);
}

void Orientation::apply(const Call& call, const Column& used) const {
  const Job& job = call.job;
  if (vectors_ && job.plan.fits > 0) {
    const bool shared = is_shared(*vectors_);
    const Components first = row_of(*vectors_, 0);
    for (Index fit = 0; fit < job.plan.fits; ++fit)
      turn(call.records, fit, shared ? first : row_of(*vectors_, fit));
  }
  if (!last_) return;
  Source source = job.source;
  std::vector<Index> strides(source.stack.size());
  if (used) {
    Index stride = used.stride * source.rows;
    for (std::size_t axis = strides.size(); axis-- > 0; stride *= source.stack[axis])
      strides[axis] = stride;
    source.weights = used;
    source.weights.stack_strides = strides.data();
  }
  for_each_chord({source, job.plan, job.team},
                 [&](Index fit, const Chord& chord) { turn(call.records, fit, chord); });
}

}  // namespace fitline
