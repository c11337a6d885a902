// Computes a figure of one fit, or of many side by side in the lanes.
#include "figures/catalog.hpp"
#include "kernels/entry_points.hpp"
#include "kernels/stretches.hpp"

namespace fitline::FITLINE_ISA {
namespace {

template <class V>
using Numbers = std::array<V, kMostFigureSize>;

template <class V>
FITLINE_INLINE void fill(Numbers<V>& numbers, int size, Figure figure, const Subject<V>& subject) {
  if (write_figure(figure, subject, numbers.data()) < numbers.data() + size)
    throw std::logic_error("a figure has no formula of its shape");
}

void compute_stretch(Figure figure, Subject<Pack> subject, int size, double* out) {
  Numbers<Pack> numbers;
  for (Index left = subject.count; left > 0; left -= kLanes, subject.first += kLanes) {
    subject.count = std::min<Index>(left, kLanes);
    fill(numbers, size, figure, subject);
    if (size == 1 && left >= kLanes) {
      numbers[0].store_unaligned(out);
    } else {
      for (int j = 0; j < size; ++j) {
        const auto lanes = to_lanes(numbers[j]);
        for (Index lane = 0; lane < subject.count; ++lane) out[lane * size + j] = lanes[lane];
      }
    }
    out += subject.count * size;
  }
}

}  // namespace

void compute_figure(Figure figure, const RecordsView& fits, const FigureArguments& arguments,
                    int size, Team& team, double* out) {
  if (fits.size == 1 && fits.stack.empty()) {
    Numbers<double> numbers;
    fill(numbers, size, figure, Subject<double>{fits, arguments, 0, 0, 1});
    for (int j = 0; j < size; ++j) out[j] = numbers[j];
    return;
  }
  for_each_stretch(count_sets(fits.stack, fits.size), fits.size, 2048, 4.0 * size, team,
                   [&](const Rows& rows, Index done) {
                     compute_stretch(figure, {fits, arguments, rows.set, rows.first, rows.count},
                                     size, out + done * size);
                   });
}

}  // namespace fitline::FITLINE_ISA
