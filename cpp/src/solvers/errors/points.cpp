#include "solvers/errors/points.hpp"

#include <stdexcept>

#include "input/magnitudes.hpp"
#include "moments/screened.hpp"

namespace fitline::FITLINE_ISA {
namespace {

// Larger sets are read again on each pass, which keeps the memory under 16 MB.
template <int D>
constexpr Index kMostCachedBlocks = D == 2 ? 64 : 32;

// A row whose error is this far above the usual one may lie anywhere.
constexpr double kUneven = 1024;

constexpr double kVastError = 0x1p200;

// In 3D, an error counts as at least this share of the usual one. That moves the line by 2⁻⁴⁰ of
// an error, and leaves the normal equations four digits.
constexpr double kLeastError = 0x1p-20;

template <int D>
struct Overview {
  Moments<double, D> moments = Moments<double, D>::empty();
  Vec<double, D> least_error = filled<D>(kInfinity);  // that is not zero
  Vec<double, D> greatest_error = {};
  std::array<bool, D> any_exact = {};

  void add(const Overview& other) {
    merge(moments, other.moments);
    for (int j = 0; j < D; ++j) {
      least_error[j] = min(least_error[j], other.least_error[j]);
      greatest_error[j] = max(greatest_error[j], other.greatest_error[j]);
      any_exact[j] = any_exact[j] || other.any_exact[j];
    }
  }
};

template <int D>
[[noreturn]] void refuse_errors(const Source& source, Index set, Index row) {
  const std::string place = describe_row(source, set, row);
  if (source.width == kCovarianceWidth<D>) {
    throw std::invalid_argument(
        "covariance must be symmetric and positive semi-definite, but is not in " + place);
  }
  for (int j = D; j < 2 * D; ++j) {
    if (source.read(j, set, row).high < 0)
      throw std::invalid_argument(std::string(source.names[j]) +
                                  " must not be negative, but is in " + place);
  }
  throw std::invalid_argument("rho must lie between -1 and 1, but does not in " + place);
}

// Checks the errors of `given`, and writes them to `block` as deviations and correlations.
template <int D, int N>
void convert(const Source& source, const Rows& rows, const Block<N>& given,
             Block<kDeviationsWidth<D>>& block) {
  for (Index row = 0; row < given.size; row += kLanes) {
    PackMask valid(true);
    const Deviations<Pack, D> errors = read_deviations<D>(given.reader().load(row), valid);
    if (!all(valid)) {
      refuse_errors<D>(source, rows.set,
                       row_number(source, rows, row + std::countr_one(valid.mask())));
    }
    UNROLLED_FOR (int j = 0; j < kDeviationsWidth<D> - D; ++j)
      (j < D ? errors.sigma[j] : errors.rho[j - D]).store_aligned(&block.high[D + j][row]);
  }
}

template <int D, int N = kDeviationsWidth<D>>
Survey<N> load(Block<N>& block, const Source& source, const Rows& rows) {
  if (source.width == N) {
    const Survey<N> survey = block.load(source, rows);
    convert<D>(source, rows, block, block);
    return survey;
  }
  const auto given = make_scratch<Block<kCovarianceWidth<D>>>();
  const Pack flaws = given->load(source, rows).flaws;
  convert<D>(source, rows, *given, block);
  block.size = given->size;
  block.wide = {};
  std::copy_n(given->weight.begin(), block.size, block.weight.begin());
  for (int j = 0; j < D; ++j) {
    block.wide[j] = given->wide[j];
    std::copy_n(given->high[j].begin(), block.size, block.high[j].begin());
    std::copy_n(given->low[j].begin(), block.wide[j] ? block.size : 0, block.low[j].begin());
  }
  Survey<N> survey = block.screen_again();
  survey.flaws = flaws;
  return survey;
}

template <int D>
Overview<D> overview_of_block(const Source& source, const Rows& rows) {
  const auto block = make_scratch<Block<kDeviationsWidth<D>>>();
  const auto survey = load<D>(*block, source, rows);
  Overview<D> overview;
  for (int j = 0; j < D; ++j) {
    Pack least = kInfinity;
    PackMask exact(false);
    for (Index row = 0; row < block->size; row += kLanes) {
      const Pack error = load_pack(&block->high[D + j][row]);
      least = select(error > 0.0, min(least, error), least);
      exact = exact || (error == 0.0 && load_pack(&block->weight[row]) > 0.0);
    }
    overview.least_error[j] = xsimd::reduce_min(least);
    overview.greatest_error[j] = xsimd::reduce_max(survey.largest[D + j]);
    overview.any_exact[j] = any(exact);
  }
  overview.moments = measure_screened<D>(*block, survey);
  return overview;
}

}  // namespace

template <int D>
ErrorPoints<D>::ErrorPoints(const Source& source, const Rows& rows, Team& team)
    : source_(source), rows_(rows), team_(team) {
  const auto of_chunk = [&](Index first, Index count) {
    Overview<D> overview =
        overview_of_block<D>(source, rows.part(first, std::min(count, kBlockRows)));
    for (Index row = first + kBlockRows; row < first + count; row += kBlockRows) {
      team.checkpoint();
      overview.add(overview_of_block<D>(source, rows.part(row, kBlockRows)));
    }
    return overview;
  };
  const Overview<D> overview =
      fold_chunks(rows.count, team, 10, of_chunk, std::mem_fn(&Overview<D>::add));
  moments_ = overview.moments;
  least_error_ = overview.least_error;
  for (int j = 0; j < D; ++j) {
    uneven_ = uneven_ ||
              overview.greatest_error[j] > kUneven * (overview.any_exact[j] ? 0 : least_error_[j]);
  }
}

template <int D>
template <class Visit>
void ErrorPoints<D>::for_each_block(const Visit& visit) const {
  const auto block = make_scratch<Copy>();
  for (Index first = 0; first < rows_.count; first += kBlockRows) {
    if (first > 0) team_.checkpoint();
    load<D>(*block, source_, rows_.part(first, kBlockRows));
    visit(*block);
  }
}

template <int D>
Vec<double, D> ErrorPoints<D>::median_errors() const {
  // In 3D, errors that dwarf the spread are left out: they mark a coordinate that was not measured.
  Vec<double, D> limit = filled<D>(kInfinity);
  for (int j = 0; j < D && D == 3; ++j)
    limit[j] = max(4 * sqrt(moments_.squares(j) / moments_.weight) * moments_.unit[j],
                   kUneven * least_error_[j]);
  std::array<Magnitudes, D> errors;
  for_each_block([&](const Copy& block) {
    for (Index row = 0; row < block.size; ++row) {
      for (int j = 0; j < D && block.weight[row] > 0; ++j) {
        if (block.high[D + j][row] <= limit[j]) errors[j].add(block.high[D + j][row]);
      }
    }
  });
  Vec<double, D> medians;
  std::ranges::transform(errors, medians.begin(), &Magnitudes::median);
  return medians;
}

template <int D>
Moments<double, D> ErrorPoints<D>::moments_of_bulk(const Vec<double, D>& typical) const {
  auto bulk = Moments<double, D>::empty();
  for_each_block([&](Copy& block) {
    for (Index row = 0; row < block.size; ++row) {
      for (int j = 0; j < D; ++j) {
        if (block.high[D + j][row] > kUneven * typical[j]) block.weight[row] = 0;
      }
    }
    merge(bulk, measure_screened<D>(block, block.screen_again()));
  });
  return bulk.count > 1 ? bulk : moments_;
}

template <int D>
void ErrorPoints<D>::place(const SplitPoint<double, D>* through) {
  Vec<double, D> typical = uneven_ ? median_errors() : least_error_;
  for (int j = 0; j < D; ++j)
    typical[j] = least_error_[j] == kInfinity ? 0 : max(typical[j], least_error_[j]);
  Moments<double, D> frame = uneven_ ? moments_of_bulk(typical) : moments_;
  if (through != nullptr) frame = about(frame, through->high, through->low);

  origin_ = frame.split_centroid();
  Vec<double, D> spread;
  for (int j = 0; j < D; ++j) {
    const auto spread_of = [&](const Moments<double, D>& m) {
      return sqrt(m.squares(j) / m.weight) * m.unit[j];
    };
    const bool exact = least_error_[j] == kInfinity;
    spread[j] = spread_of(frame) > 0 ? spread_of(frame) : spread_of(moments_);
    if (!(spread[j] > 0)) spread[j] = exact ? 1 : least_error_[j];
  }
  choose_units(typical, spread);

  const Index blocks = ceil_div(rows_.count, kBlockRows);
  if (blocks > kMostCachedBlocks<D>) return;
  cache_ = std::make_unique_for_overwrite<Copy[]>(blocks);
  for (Index i = 0; i < blocks; ++i) prepare(cache_[i], i * kBlockRows);
}

template <int D>
void ErrorPoints<D>::choose_units(const Vec<double, D>& typical, const Vec<double, D>& spread) {
  if constexpr (D == 3) {
    const ErrorUnits<double, 3> units(typical, spread);
    unit_ = units.unit;
    error_unit_ = units.error;
    for (int j = 0; j < D; ++j) floors_[j] = typical[j] > 0 ? kLeastError : 1;
  } else {
    double least = kInfinity;
    double usual = 0;
    for (int j = 0; j < D; ++j) {
      unit_[j] = binade(spread[j]);
      least = min(least, least_error_[j] / unit_[j]);
      usual = max(usual, typical[j] / unit_[j]);
    }
    error_unit_ = binade(max(least, usual * 0x1p-100));  // a smaller error is as good as none
  }
}

template <int D>
void ErrorPoints<D>::prepare(Copy& block, Index first) const {
  load<D>(block, source_, rows_.part(first, kBlockRows));
  const double per_error_unit = invert_binade(error_unit_);
  const SplitPoint<double, D> origin = origin_;
  for (Index row = 0, size = block.size; row < size; row += kLanes) {
    const PackMask used = load_pack(&block.weight[row]) > 0.0;
    const Vec<Pack, kWidth> low = block.low_parts(row);
    Vec<Pack, kWidth> scaled = block.reader().load(row);
    Pack error = 0.0;
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      const Pack offset = (scaled[j] - origin.high[j]) + (low[j] - origin.low[j]);
      scaled[j] = select(used, offset * invert_binade(unit_[j]), 0.0);
      scaled[D + j] = scaled[D + j] * invert_binade(unit_[j]) * per_error_unit;
      error = max(error, scaled[D + j]);
    }
    // A row with vast errors is drawn in whole, which keeps its share of chi² and its squares in
    // range.
    if (any(error > kVastError)) {
      const Pack shrink = min(kVastError / error, Pack(1.0));
      for (Pack& value : std::span(scaled).first(2 * D))
        value = select(abs(value) < kInfinity, value * shrink, kVastError);
    }
    if constexpr (D == 3) {
      PackMask valid(true);
      const Deviations<Pack, 3> errors = read_deviations<3>(scaled, valid);
      Vec<Pack, 3> least;
      for (int j = 0; j < 3; ++j) least[j] = max(errors.sigma[j] * kLeastError, Pack(floors_[j]));
      std::ranges::copy(errors.root(least), &scaled[3]);
    }
    UNROLLED_FOR (int j = 0; j < kWidth; ++j) scaled[j].store_aligned(&block.high[j][row]);
  }
}

template class ErrorPoints<2>;
template class ErrorPoints<3>;

}  // namespace fitline::FITLINE_ISA
