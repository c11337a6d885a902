#include "fitline/simd/york_points.hpp"

#include <stdexcept>

#include "fitline/simd/screened.hpp"

namespace fitline::FITLINE_ISA {
namespace {

// Larger sets are read again on each pass, which keeps the memory under 16 MB.
constexpr Index kMostCachedBlocks = 64;

struct Overview {
  Moments<double, 2> moments = Moments<double, 2>::empty();
  Vec<double, 2> least_error = {kInfinity, kInfinity};

  void add(const Overview& other) {
    merge(moments, other.moments);
    for (int j = 0; j < 2; ++j) least_error[j] = min(least_error[j], other.least_error[j]);
  }
};

void refuse_bad_errors(const Source& source, const Rows& rows, const Block<5>& block) {
  for (Index i = 0; i < rows.count; ++i) {
    for (int j = 2; j < 5; ++j) {
      if (j < 4 ? block.high[j][i] >= 0 : abs(block.high[j][i]) <= 1) continue;
      throw std::invalid_argument(std::string(source.names[j]) +
                                  (j < 4 ? " must not be negative, but is in "
                                         : " must lie between -1 and 1, but does not in ") +
                                  describe_row(source, rows.set, row_number(source, rows, i)));
    }
  }
}

Overview overview_of_block(const Source& source, const Rows& rows) {
  Block<5> block;
  const Survey<5> survey = block.load(source, rows);
  Vec<Pack, 2> least = filled<2>(Pack(kInfinity));
  PackMask bad = survey.largest[4] > 1.0;
  for (Index row = 0; row < block.size; row += kLanes) {
    for (int j = 0; j < 2; ++j) {
      const Pack error = load_pack(&block.high[2 + j][row]);
      least[j] = select(error > 0.0, min(least[j], error), least[j]);
      bad = bad || error < 0.0;
    }
  }
  if (any(bad)) refuse_bad_errors(source, rows, block);
  return {measure_screened<2>(block, survey),
          {xsimd::reduce_min(least[0]), xsimd::reduce_min(least[1])}};
}

}  // namespace

YorkPoints::YorkPoints(const Source& source, const Rows& rows, Team& team)
    : source_(source), rows_(rows), team_(team) {
  const auto of_chunk = [&](Index first, Index count) {
    Overview overview = overview_of_block(source, rows.part(first, std::min(count, kBlockRows)));
    for (Index row = first + kBlockRows; row < first + count; row += kBlockRows) {
      team.checkpoint();
      overview.add(overview_of_block(source, rows.part(row, kBlockRows)));
    }
    return overview;
  };
  const Overview overview =
      fold_chunks(rows.count, team, 10, of_chunk, std::mem_fn(&Overview::add));
  moments_ = overview.moments;
  least_error_ = overview.least_error;
}

void YorkPoints::place(const Moments<double, 2>& about) {
  double least = kInfinity;
  for (int j = 0; j < 2; ++j) {
    origin_.high[j] = about.centroid(j);
    origin_.low[j] = about.centre_low[j] * about.unit[j];
    const double spread = sqrt(about.squares(j) / about.weight) * about.unit[j];
    const bool exact = least_error_[j] == kInfinity;
    unit_[j] = binade(spread > 0 ? spread : (exact ? 1 : least_error_[j]));
    least = min(least, least_error_[j] / unit_[j]);
  }
  if (min(least_error_[0], least_error_[1]) == kInfinity) {
    throw std::invalid_argument(
        "sx and sy are zero in every row of a fit; use regress for points without errors");
  }
  error_unit_ = binade(least);

  const Index blocks = ceil_div(rows_.count, kBlockRows);
  if (blocks > kMostCachedBlocks) return;
  cache_ = std::make_unique_for_overwrite<Block<5>[]>(blocks);
  for (Index i = 0; i < blocks; ++i) prepare(cache_[i], i * kBlockRows);
}

void YorkPoints::prepare(Block<5>& block, Index first) const {
  block.load(source_, rows_.part(first, kBlockRows));
  const double per_error_unit = invert_binade(error_unit_);
  const Vec<double, 2> per_unit = {invert_binade(unit_[0]), invert_binade(unit_[1])};
  const SplitPoint<double, 2> origin = origin_;
  for (Index row = 0, size = block.size; row < size; row += kLanes) {
    const PackMask used = load_pack(&block.weight[row]) > 0.0;
    const Vec<Pack, 5> low = block.low_parts(row);
    for (int j = 0; j < 2; ++j) {
      double* value = &block.high[j][row];
      double* error = &block.high[2 + j][row];
      const Pack offset = (load_pack(value) - origin.high[j]) + (low[j] - origin.low[j]);
      select(used, offset * per_unit[j], 0.0).store_aligned(value);
      const Pack scaled = min(load_pack(error) * per_unit[j] * per_error_unit, Pack(0x1p200));
      scaled.store_aligned(error);
    }
  }
}

}  // namespace fitline::FITLINE_ISA
