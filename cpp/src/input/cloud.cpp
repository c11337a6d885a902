#include "input/cloud.hpp"

#include "input/block.hpp"
#include "input/magnitudes.hpp"
#include "input/units.hpp"

namespace fitline::FITLINE_ISA {
namespace {

// The median of a few evenly spaced values.
double middle_value(const double* values, Index count) {
  std::array<double, 63> sample = {};
  const Index taken = std::min<Index>(count, sample.size());
  for (Index i = 0; i < taken; ++i) sample[i] = values[i * count / taken];
  std::nth_element(sample.begin(), sample.begin() + taken / 2, sample.begin() + taken);
  return sample[taken / 2];
}

// Huge values beside ordinary ones are sentinels, even where they are the majority.
template <int D>
double unit_of_bulk(const Cloud<D>& cloud, double largest) {
  Magnitudes sizes;
  for (Index i = 0; i < cloud.count; ++i) {
    if (const double size = largest_magnitude(cloud.point(i)); size > 0) sizes.add(size);
  }
  if (10 * sizes.count_between(kLeastPlain, kMostPlain) > cloud.count) return 1;
  return unit_for(sizes.median() > 0 ? sizes.median() : largest);
}

template <int D>
using LowParts = std::array<std::vector<double>, D>;  // empty where there are none

template <int D>
Placement<D> placement_for(const Cloud<D>& cloud, const LowParts<D>& low, double largest) {
  Placement<D> placement;
  for (int j = 0; j < D; ++j) {
    if (!low[j].empty()) placement.anchor[j] = middle_value(cloud.plane[j], cloud.count);
  }
  if (!is_plain(largest)) placement.unit = unit_of_bulk(cloud, largest);
  return placement;
}

// Appends the block's kept rows.
template <int D>
void append(Cloud<D>& cloud, LowParts<D>& low, const Block<D>& block, Index first, Index kept,
            Index capacity) {
  const auto copy = [&](const auto& value, auto* out) {
    if (kept == block.size) {
      for (Index row = 0; row < kept; ++row) out[row] = value(row);
      return;
    }
    for (Index row = 0; row < block.size; ++row) {
      *out = value(row);
      out += block.weight[row] > 0 ? 1 : 0;
    }
  };
  for (int j = 0; j < D; ++j) {
    copy([&](Index row) { return block.high[j][row]; }, cloud.plane[j] + cloud.count);
    if (!block.wide[j]) continue;
    low[j].resize(capacity + 1);
    copy([&](Index row) { return block.low[j][row]; }, low[j].data() + cloud.count);
  }
  if (cloud.prior != nullptr)
    copy([&](Index row) { return block.weight[row]; }, cloud.prior + cloud.count);
  copy([&](Index row) { return static_cast<std::uint32_t>(first + row); },
       cloud.place + cloud.count);
  cloud.count += kept;
}

template <int D>
void divide_by_mean_weight(Cloud<D>& cloud, double heaviest) {
  const double factor = invert_binade(binade(heaviest));
  double sum = 0;
  for (Index i = 0; i < cloud.count; ++i) sum += cloud.prior[i] * factor;
  const double mean = sum / static_cast<double>(cloud.count);
  for (Index i = 0; i < cloud.count; ++i) cloud.prior[i] = cloud.prior[i] * factor / mean;
  cloud.mean_weight = mean / factor;
}

}  // namespace

template <int D>
Cloud<D>::Cloud(Index capacity, bool with_weights) {
  const Index stride = (capacity / kLanes + 2) * kLanes;
  values = std::make_unique_for_overwrite<double[]>(stride * (with_weights ? D + 2 : D) + kLanes);
  places = std::make_unique_for_overwrite<std::uint32_t[]>(stride);
  const auto misalignment =
      reinterpret_cast<std::uintptr_t>(values.get()) / sizeof(double) % kLanes;
  double* start = values.get() + (kLanes - misalignment) % kLanes;
  for (int j = 0; j < D; ++j) plane[j] = start + j * stride;
  if (with_weights) {
    prior = start + D * stride;
    weight = prior + stride;
  }
  place = places.get();
}

template <int D>
void Cloud<D>::pad() {
  for (Index i = count; i < count + kLanes; ++i) {
    for (int j = 0; j < D; ++j) plane[j][i] = count > 0 ? plane[j][count - 1] : 0;
    if (prior != nullptr) prior[i] = 0;
  }
}

template <int D>
Cloud<D> Cloud<D>::load(const Source& source, const Rows& rows, Team& team, bool with_weights,
                        const Placement<D>* given) {
  refuse_vast_cloud(rows.count);
  Cloud cloud(rows.count, with_weights);
  LowParts<D> low;
  const auto block = make_scratch<Block<D>>();
  double largest = 0;
  double heaviest = 0;
  for (Index done = 0; done < rows.count; done += kBlockRows) {
    if (done > 0) team.checkpoint();
    const Survey<D> survey = block->load(source, rows.part(done, kBlockRows));
    append<D>(cloud, low, *block, done, static_cast<Index>(xsimd::reduce_add(survey.count)),
              rows.count);
    cloud.flaws += xsimd::reduce_add(survey.flaws);
    largest = max(largest, xsimd::reduce_max(largest_magnitude(survey.largest)));
    heaviest = max(heaviest, xsimd::reduce_max(survey.heaviest));
  }
  if (with_weights && source.weights && cloud.count > 0) divide_by_mean_weight(cloud, heaviest);

  const Placement<D> placement = given != nullptr ? *given : placement_for<D>(cloud, low, largest);
  cloud.placement = placement;
  for (int j = 0; j < D; ++j) {
    if (low[j].empty() && placement.anchor[j] == 0 && placement.unit == 1 && is_plain(largest))
      continue;
    for (Index i = 0; i < cloud.count; ++i) {
      cloud.plane[j][i] = placement.place(j, cloud.plane[j][i], low[j].empty() ? 0 : low[j][i]);
    }
  }
  cloud.pad();
  return cloud;
}

template struct Cloud<2>;
template struct Cloud<3>;

}  // namespace fitline::FITLINE_ISA
