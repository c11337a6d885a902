// Saves the moments of each set of a selection.
#include "kernels/entry_points.hpp"
#include "moments/saved.hpp"
#include "selections/routes.hpp"

namespace fitline::FITLINE_ISA {
namespace {

template <int D>
class SavingSink final : public Sink<D> {
 public:
  SavingSink(const Source& source, double* saved)
      : origins_(source.origins.data()), saved_(saved) {}

  void take(const Moments<double, D>& moments, Index fit) const override {
    save(moments, origins_, row(fit));
  }

  void take(const Moments<Pack, D>& moments, const Places& places) const override {
    int column = 0;
    const auto store = [&](Pack field, Pack) {
      const auto lanes = to_lanes(field);
      for (int lane = 0; lane < places.count; ++lane) row(places.fit(lane))[column] = lanes[lane];
      ++column;
    };
    zip_moments(moments, moments, store);
    for (int j = 0; j < D; ++j) store(origins_[j], origins_[j]);
  }

 private:
  [[nodiscard]] double* row(Index fit) const { return saved_ + fit * SavedColumns(D).end; }

  const double* origins_;
  double* saved_;
};

}  // namespace

void measure_and_save(const Job& job, double* saved) {
  job.source.dims == 2 ? measure_sets<2>(job, SavingSink<2>(job.source, saved))
                       : measure_sets<3>(job, SavingSink<3>(job.source, saved));
}

}  // namespace fitline::FITLINE_ISA
