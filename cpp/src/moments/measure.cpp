#include "moments/measure.hpp"

#include "moments/screened.hpp"
#include "moments/unscreened.hpp"
#include "platform/fold.hpp"

namespace fitline::FITLINE_ISA {
namespace {

// Points in C order are widened as one long column, which the compiler can vectorise.
template <int D, class Sum>
FITLINE_NOINLINE bool try_packed_copy(const Source& source, const Rows& rows, const Sum& sum,
                                      Moments<double, D>& m) {
  const auto copy = make_scratch<PlaneOf<D * kUnscreenedRows>>();
  const auto low = make_scratch<Plane>();
  Column values = source.values[0];
  values.stride /= D;
  const Rows all{rows.set, rows.first * D, rows.count * D};
  for (Index done = 0; done < all.count; done += kBlockRows) {
    const Gather gather(source, all.part(done, kBlockRows));
    if (gather.column(values, source.origins[0], copy->data() + done, *low)) return false;
  }
  return sum(Interleaved<double, D>{copy->data()}, rows.count, m);
}

template <int D>
bool is_packed(const Source& source, const Rows& rows) {
  const Column& first = source.values[0];
  for (int j = 1; j < D; ++j) {
    const Column& column = source.values[j];
    const bool alike = column.type == first.type && column.swapped == first.swapped &&
                       column.stride == first.stride && source.origins[j] == source.origins[0];
    if (!alike ||
        (source.start(column, rows.set) - source.start(first, rows.set)) * D != j * first.stride)
      return false;
  }
  return rows.index == nullptr;
}

template <int D, class Sum>
FITLINE_NOINLINE bool try_copy(const Source& source, const Rows& rows, const Sum& sum,
                               Moments<double, D>& m) {
  const auto copy = make_scratch<std::array<PlaneOf<kUnscreenedRows>, D>>();
  const auto low = make_scratch<Plane>();
  Planes<double, D> reader;
  for (int j = 0; j < D; ++j) reader.plane[j] = (*copy)[j].data();
  for (Index done = 0; done < rows.count; done += kBlockRows) {
    const Gather gather(source, rows.part(done, kBlockRows));
    for (int j = 0; j < D; ++j) {
      if (gather.column(source.values[j], source.origins[j], (*copy)[j].data() + done, *low))
        return false;
    }
  }
  return sum(reader, rows.count, m);
}

template <int D, class Sum>
FITLINE_INLINE bool try_unscreened(const Source& source, const Rows& rows, const Sum& sum,
                                   Moments<double, D>& m) {
  bool sound = false;
  const auto use = [&](const auto& reader) { sound = sum(reader, rows.count, m); };
  if (read_directly<D>(source, rows, use)) return sound;
  return is_packed<D>(source, rows) ? try_packed_copy(source, rows, sum, m)
                                    : try_copy(source, rows, sum, m);
}

template <int D>
FITLINE_NOINLINE Moments<double, D> screen_and_measure(const Source& source, const Rows& rows) {
  const auto scratch = make_scratch<Block<D>>();
  Block<D>& block = *scratch;
  Moments<double, D> m = measure_screened<D>(block, block.load(source, rows.part(0, kBlockRows)));
  for (Index done = kBlockRows; done < rows.count; done += kBlockRows) {
    merge(m, measure_screened<D>(block, block.load(source, rows.part(done, kBlockRows))));
  }
  return m;
}

// The ways to sum rows, from the quickest. After a part that needed one, the next starts there.
enum class Way : std::uint8_t { all, chosen, screened };

template <int D>
FITLINE_NOINLINE Moments<double, D> measure_chosen(const Source& source, const Rows& rows,
                                                   Way& way) {
  Moments<double, D> m;
  const bool tries = std::exchange(way, Way::chosen) != Way::screened;
  if (tries && source.weighted()) {
    const SumWeighted sum(source, rows);
    if (sum.are_moderate() && try_unscreened(source, rows, sum, m)) return m;
  } else if (tries && source.nan_policy == NanPolicy::omit) {
    if (try_unscreened(source, rows, SumFinite(), m)) return m;
  }
  way = Way::screened;
  return screen_and_measure<D>(source, rows);
}

// For up to kUnscreenedRows.
template <int D>
FITLINE_INLINE Moments<double, D> measure_part(const Source& source, const Rows& rows, Way& way) {
  Moments<double, D> m;
  if (way != Way::all || source.weighted() || !try_unscreened(source, rows, SumAll(), m))
    m = measure_chosen<D>(source, rows, way);
  return m;
}

template <int D>
FITLINE_NOINLINE Moments<double, D> measure_chunk(const Source& source, const Rows& rows,
                                                  Team& team) {
  Cascade<D> cascade;
  Way way = Way::all;
  for (Index done = 0; done < rows.count; done += kUnscreenedRows) {
    if (done > 0 && done % kChunkRows == 0) team.checkpoint();
    const Rows part = rows.part(done, kUnscreenedRows);
    const Moments<double, D> m = measure_part<D>(source, part, way);
    if (m.count == static_cast<double>(part.count)) way = Way::all;
    cascade.add(m);
  }
  return cascade.total();
}

}  // namespace

template <int D>
Moments<double, D> measure(const Source& source, const Rows& rows, Team& team) {
  if (Way way = Way::all; rows.count > 0 && rows.count <= kUnscreenedRows)
    return measure_part<D>(source, rows, way);
  const bool direct = !source.weighted() && read_directly<D>(source, rows, [](const auto&) {});
  return fold_chunks(
      rows.count, team, direct ? 1 : 2,
      [&](Index first, Index count) {
        return measure_chunk<D>(source, rows.part(first, count), team);
      },
      [](Moments<double, D>& into, const Moments<double, D>& other) { merge(into, other); });
}

template <int D>
Moments<Pack, D> measure_lanes(const Source& source, std::span<const Rows> sets) {
  Index longest = 0;
  for (const Rows& rows : sets) longest = std::max(longest, rows.count);
  const auto scratch = make_scratch<Block<D>>();
  Block<D>& block = *scratch;
  block.fill(source, sets, longest);
  if (!source.weighted() && !block.any_wide() && longest > 0) {
    const LanePoints<D> points{block.reader(), each_lane(sets, &Rows::count), block.size};
    const auto first = select(points.lengths > 0.0, points.reader.load(0), filled<D>(Pack(0.0)));
    Scatter<Pack, D> s = settle_lanes(points, Scatter<Pack, D>::empty(first));
    s.count = points.lengths;
    const auto any_nonzero = [&](int j) {
      PackMask nonzero(false);
      for (Index row = 0; row < longest; ++row) {
        nonzero = nonzero || (load_pack(&block.high[j][row * kLanes]) != 0.0 &&
                              points.lengths > static_cast<double>(row));
      }
      return nonzero;
    };
    if (is_sound(s, any_nonzero)) return Moments<Pack, D>::plain(s);
  }
  const Survey<D> survey = block.screen(source, sets);
  Moments<Pack, D> m = settle_in_units<Pack, D>(block, survey.heaviest, survey.heaviest_point,
                                                survey.largest, settle_lanes<WeightedPoints<D>>);
  m.count = survey.count;
  m.flaws = survey.flaws;
  return m;
}

template Moments<double, 2> measure<2>(const Source&, const Rows&, Team&);
template Moments<double, 3> measure<3>(const Source&, const Rows&, Team&);
template Moments<Pack, 2> measure_lanes<2>(const Source&, std::span<const Rows>);
template Moments<Pack, 3> measure_lanes<3>(const Source&, std::span<const Rows>);

}  // namespace fitline::FITLINE_ISA
