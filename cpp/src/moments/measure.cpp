#include "moments/measure.hpp"

#include "moments/screened.hpp"
#include "platform/fold.hpp"

namespace fitline::FITLINE_ISA {
namespace {

// Whether a scatter summed from unscreened values can be trusted: no NaN, overflow or underflow.
// any_nonzero(j) looks at the values, to tell a column of zeros from one whose squares vanished.
template <class V, int D, class AnyNonzero>
FITLINE_INLINE bool is_sound(const Scatter<V, D>& s, const AnyNonzero& any_nonzero) {
  UNROLLED_FOR (int j = 0; j < D; ++j) {
    const V size = s.centre[j] * s.centre[j] * s.weight + s.squares(j);
    if (!all(size <= V(kMostPlain * kMostPlain) * s.weight)) return false;
    const auto small = size < V(kLeastPlain * kLeastPlain) * s.weight;
    if (any(small) && any(small && any_nonzero(j))) return false;
  }
  return true;
}

// Nearly always the values can be summed as they are. That is tried first, on longer blocks.
constexpr Index kUnscreenedRows = 4 * kBlockRows;

template <class Reader, int D>
FITLINE_INLINE bool try_reader(const Reader& reader, Index count, Moments<double, D>& m) {
  // The chord from first to last is often frame enough for a few points.
  Scatter<double, D> guess = Scatter<double, D>::empty();
  Vec<double, D> chord;
  for (int j = 0; j < D; ++j) {
    const double first = reader.at(0, j);
    chord[j] = reader.at(count - 1, j) - first;
    guess.centre[j] = mul_add(chord[j], 0.5, first);
    if (j > 0 && chord[0] != 0) guess.shear[below(j, 0)] = chord[j] / chord[0];
  }
  m = Moments<double, D>::plain(settle(EvenPoints<Reader>{reader, count}, guess));
  m.count = m.weight;
  return is_sound(m, [&](int j) {
    PackMask nonzero(false);
    for_each_pack(reader, count, [&](Index, const Vec<Pack, D>& point, PackMask) {
      nonzero = nonzero || point[j] != 0.0;
    });
    return any(nonzero);
  });
}

// Points in C order are widened as one long column, which the compiler can vectorise.
template <int D>
FITLINE_NOINLINE bool try_packed_copy(const Source& source, const Rows& rows,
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
  return try_reader(Interleaved<double, D>{copy->data()}, rows.count, m);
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

template <int D>
FITLINE_NOINLINE bool try_copy(const Source& source, const Rows& rows, Moments<double, D>& m) {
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
  return try_reader(reader, rows.count, m);
}

template <int D>
FITLINE_INLINE bool try_unscreened(const Source& source, const Rows& rows, Moments<double, D>& m) {
  if (source.weighted()) return false;
  bool sound = false;
  const auto use = [&](const auto& reader) { sound = try_reader(reader, rows.count, m); };
  if (read_directly<D>(source, rows, use)) return sound;
  return is_packed<D>(source, rows) ? try_packed_copy(source, rows, m) : try_copy(source, rows, m);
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

template <int D>
FITLINE_NOINLINE Moments<double, D> measure_chunk(const Source& source, const Rows& rows,
                                                  Team& team) {
  Cascade<D> cascade;
  bool gappy = false;  // after a block with gaps, expect another
  for (Index done = 0; done < rows.count; done += kUnscreenedRows) {
    if (done > 0 && done % kChunkRows == 0) team.checkpoint();
    const Rows part = rows.part(done, kUnscreenedRows);
    Moments<double, D> m;
    if (gappy || !try_unscreened(source, part, m)) m = screen_and_measure<D>(source, part);
    gappy = m.count < static_cast<double>(part.count);
    cascade.add(m);
  }
  return cascade.total();
}

}  // namespace

template <int D>
Moments<double, D> measure(const Source& source, const Rows& rows, Team& team) {
  if (rows.count > 0 && rows.count <= kUnscreenedRows) {
    Moments<double, D> m;
    if (!try_unscreened(source, rows, m)) m = screen_and_measure<D>(source, rows);
    return m;
  }
  const bool direct = !source.weighted() && read_directly<D>(source, rows, [](const auto&) {});
  return fold_chunks(
      rows.count, team, direct ? 1 : 4,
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
