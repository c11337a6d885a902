#include "solvers/york/points.hpp"

#include <stdexcept>

#include "input/magnitudes.hpp"
#include "moments/screened.hpp"

namespace fitline::FITLINE_ISA {
namespace {

// Larger sets are read again on each pass, which keeps the memory under 16 MB.
constexpr Index kMostCachedBlocks = 64;

// A row whose error is this far above the usual one may lie anywhere.
constexpr double kUneven = 1024;

constexpr double kVastError = 0x1p200;

struct Overview {
  Moments<double, 2> moments = Moments<double, 2>::empty();
  Vec<double, 2> least_error = {kInfinity, kInfinity};  // that is not zero
  Vec<double, 2> greatest_error = {};
  std::array<bool, 2> any_exact = {};

  void add(const Overview& other) {
    merge(moments, other.moments);
    for (int j = 0; j < 2; ++j) {
      least_error[j] = min(least_error[j], other.least_error[j]);
      greatest_error[j] = max(greatest_error[j], other.greatest_error[j]);
      any_exact[j] = any_exact[j] || other.any_exact[j];
    }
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
  const auto scratch = make_scratch<Block<5>>();
  Block<5>& block = *scratch;
  const Survey<5> survey = block.load(source, rows);
  Vec<Pack, 2> least = filled<2>(Pack(kInfinity));
  std::array<PackMask, 2> exact = {PackMask(false), PackMask(false)};
  PackMask bad = survey.largest[4] > 1.0;
  for (Index row = 0; row < block.size; row += kLanes) {
    for (int j = 0; j < 2; ++j) {
      const Pack error = load_pack(&block.high[2 + j][row]);
      least[j] = select(error > 0.0, min(least[j], error), least[j]);
      exact[j] = exact[j] || (error == 0.0 && load_pack(&block.weight[row]) > 0.0);
      bad = bad || error < 0.0;
    }
  }
  if (any(bad)) refuse_bad_errors(source, rows, block);
  return {measure_screened<2>(block, survey),
          {xsimd::reduce_min(least[0]), xsimd::reduce_min(least[1])},
          {xsimd::reduce_max(survey.largest[2]), xsimd::reduce_max(survey.largest[3])},
          {any(exact[0]), any(exact[1])}};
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
  for (int j = 0; j < 2; ++j) {
    uneven_ = uneven_ ||
              overview.greatest_error[j] > kUneven * (overview.any_exact[j] ? 0 : least_error_[j]);
  }
}

template <class Visit>
void YorkPoints::for_each_block(const Visit& visit) const {
  const auto scratch = make_scratch<Block<5>>();
  Block<5>& block = *scratch;
  for (Index first = 0; first < rows_.count; first += kBlockRows) {
    if (first > 0) team_.checkpoint();
    block.load(source_, rows_.part(first, kBlockRows));
    visit(block);
  }
}

Vec<double, 2> YorkPoints::median_errors() const {
  std::array<Magnitudes, 2> errors;
  for_each_block([&](const Block<5>& block) {
    for (Index row = 0; row < block.size; ++row) {
      for (int j = 0; j < 2 && block.weight[row] > 0; ++j) errors[j].add(block.high[2 + j][row]);
    }
  });
  return {errors[0].median(), errors[1].median()};
}

Moments<double, 2> YorkPoints::moments_of_bulk(const Vec<double, 2>& typical) const {
  auto bulk = Moments<double, 2>::empty();
  for_each_block([&](Block<5>& block) {
    for (Index row = 0; row < block.size; ++row) {
      if (block.high[2][row] > kUneven * typical[0] || block.high[3][row] > kUneven * typical[1])
        block.weight[row] = 0;
    }
    merge(bulk, measure_screened<2>(block, block.screen_again()));
  });
  return bulk.count > 1 ? bulk : moments_;
}

void YorkPoints::place(const SplitPoint<double, 2>* through) {
  const Vec<double, 2> typical = uneven_ ? median_errors() : least_error_;
  Moments<double, 2> frame = uneven_ ? moments_of_bulk(typical) : moments_;
  if (through != nullptr) frame = about(frame, through->high, through->low);

  double least = kInfinity;
  double usual = 0;
  for (int j = 0; j < 2; ++j) {
    origin_.high[j] = frame.centroid(j);
    origin_.low[j] = frame.centre_low[j] * frame.unit[j];
    const auto spread_of = [&](const Moments<double, 2>& m) {
      return sqrt(m.squares(j) / m.weight) * m.unit[j];
    };
    const bool exact = least_error_[j] == kInfinity;
    const double spread = spread_of(frame) > 0 ? spread_of(frame) : spread_of(moments_);
    unit_[j] = binade(spread > 0 ? spread : (exact ? 1 : least_error_[j]));
    least = min(least, least_error_[j] / unit_[j]);
    if (!exact) usual = max(usual, typical[j] / unit_[j]);
  }
  error_unit_ = binade(max(least, usual * 0x1p-100));  // a smaller error is as good as none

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
    Vec<Pack, 4> scaled;
    UNROLLED_FOR (int j = 0; j < 2; ++j) {
      const Pack offset =
          (load_pack(&block.high[j][row]) - origin.high[j]) + (low[j] - origin.low[j]);
      scaled[j] = select(used, offset * per_unit[j], 0.0);
      scaled[2 + j] = load_pack(&block.high[2 + j][row]) * per_unit[j] * per_error_unit;
    }
    // A row with vast errors is drawn in whole, which keeps its share of chi² and its squares in
    // range.
    const Pack error = max(scaled[2], scaled[3]);
    if (any(error > kVastError)) {
      const Pack shrink = min(kVastError / error, Pack(1.0));
      for (Pack& value : scaled) value = select(abs(value) < kInfinity, value * shrink, kVastError);
    }
    UNROLLED_FOR (int j = 0; j < 4; ++j) scaled[j].store_aligned(&block.high[j][row]);
  }
}

}  // namespace fitline::FITLINE_ISA
