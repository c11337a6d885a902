#include "selections/routes.hpp"

#include "selections/batcher.hpp"
#include "selections/sharing.hpp"

namespace fitline::FITLINE_ISA {

template <int D>
void measure_sets(const Job& job, const Sink<D>& sink) {
  const Plan& plan = job.plan;
  if (plan.kind == Plan::Kind::stack && plan.fits == 1) {
    sink.take(measure<D>(job.source, plan.rows_of(0), job.team), 0);
  } else if (plan.kind == Plan::Kind::windows) {
    measure_windows(job, sink);
  } else if (plan.kind == Plan::Kind::ranges) {
    measure_ranges(job, sink);
  } else if (plan.kind == Plan::Kind::labelled) {
    measure_interleaved(job, sink);
  } else if (is_cube(job)) {
    measure_cube(job, sink);
  } else if (plan.searches()) {
    measure_neighborhoods(job, sink);
  } else {
    share_fits(plan, job.team, plan.index ? 8 : 3, [&] { return Batcher<D>(job, sink); });
  }
}

template void measure_sets<2>(const Job&, const Sink<2>&);
template void measure_sets<3>(const Job&, const Sink<3>&);

}  // namespace fitline::FITLINE_ISA
