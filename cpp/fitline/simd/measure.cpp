#include "fitline/simd/measure.hpp"

#include "fitline/chunks.hpp"
#include "fitline/simd/screened.hpp"

namespace fitline::FITLINE_ISA {
namespace {

// Whether a scatter summed from unscreened values can be trusted: no NaN, overflow or underflow.
template <class Reader, int D>
bool is_sound(const Scatter<double, D>& s, const Reader& reader, Index count) {
  for (int j = 0; j < D; ++j) {
    const double size = s.centre[j] * s.centre[j] * s.weight + s.squares(j);
    if (!(size <= kMostPlain * kMostPlain * s.weight)) return false;
    if (size >= kLeastPlain * kLeastPlain * s.weight) continue;
    PackMask nonzero(false);
    for_each_pack(reader, count, [&](Index, const Vec<Pack, D>& point, PackMask) {
      nonzero = nonzero || point[j] != 0.0;
    });
    if (any(nonzero)) return false;
  }
  return true;
}

// Unless `screened`, first tries the values as they are, which nearly always holds.
template <int D>
Moments<double, D> measure_block(const Source& source, const Rows& rows, bool screened) {
  Block<D> block;
  Moments<double, D> m;
  block.read(source, rows, [&]<class Reader>(const Reader& reader) {
    if (!screened && !block.any_wide()) {
      Vec<double, D> guess;
      for (int j = 0; j < D; ++j) guess[j] = reader.at(rows.count / 2, j);
      m = Moments<double, D>::plain(settle(EvenPoints<Reader>{reader, rows.count}, Scatter<double, D>::empty(guess)));
      m.count = m.weight;
      if (is_sound(m, reader, rows.count)) return;
    }
    m = measure_screened<D>(block, block.screen(source, rows, reader));
  });
  return m;
}

template <int D>
Moments<double, D> measure_chunk(const Source& source, const Rows& rows, Team& team) {
  Cascade<D> cascade;
  bool gappy = false;  // after a block with gaps, expect another
  for (Index done = 0; done < rows.count; done += kBlockRows) {
    if (done > 0 && done % kChunkRows == 0) team.checkpoint();
    const Rows part = rows.part(done, kBlockRows);
    const Moments<double, D> m = measure_block<D>(source, part, gappy || source.weighted());
    gappy = m.count < static_cast<double>(part.count);
    cascade.add(m);
  }
  return cascade.total();
}

}  // namespace

template <int D>
Moments<double, D> measure(const Source& source, const Rows& rows, Team& team) {
  if (rows.count > 0 && rows.count <= kBlockRows) return measure_block<D>(source, rows, source.weighted());
  const bool direct = !source.weighted() && read_directly<D>(source, rows, [](const auto&) {});
  return fold_chunks(
      rows.count, team, direct ? 1 : 4,
      [&](Index first, Index count) { return measure_chunk<D>(source, rows.part(first, count), team); },
      [](Moments<double, D>& into, const Moments<double, D>& other) { merge(into, other); });
}

template <int D>
Moments<Pack, D> measure_lanes(const Source& source, std::span<const Rows> sets) {
  Index longest = 0;
  for (const Rows& rows : sets) longest = std::max(longest, rows.count);
  Block<D> block;
  const Survey<D> survey = block.load(source, sets, longest);
  Moments<Pack, D> m = settle_in_units<Pack, D>(block, survey.heaviest, survey.heaviest_point,
                                                 survey.largest, settle_lanes<D>);
  m.count = survey.count;
  m.flaws = survey.flaws;
  return m;
}

template Moments<double, 2> measure<2>(const Source&, const Rows&, Team&);
template Moments<double, 3> measure<3>(const Source&, const Rows&, Team&);
template Moments<Pack, 2> measure_lanes<2>(const Source&, std::span<const Rows>);
template Moments<Pack, 3> measure_lanes<3>(const Source&, std::span<const Rows>);

}  // namespace fitline::FITLINE_ISA
