#include "fitline/chords.hpp"

namespace fitline {
namespace {

class ChordFinder {
 public:
  ChordFinder(const Source& source, bool sliding, Team& team)
      : source_(source), sliding_(sliding), team_(team) {}

  void find(const Rows& rows, double* chord) {
    // A sliding window's ends only move forward, so what the last window scanned still holds.
    const Index end = rows.first + rows.count;
    if (!sliding_ || scanned_ < 0) {
      first_ = rows.first;
      last_ = -1;
      scanned_ = rows.first;
    }
    first_ = std::max(first_, rows.first);
    while (first_ < end && !used(rows, first_)) ++first_;
    for (Index place = end - 1; place >= std::max(scanned_, first_); --place) {
      if (!used(rows, place)) continue;
      last_ = place;
      break;
    }
    scanned_ = end;

    std::fill_n(chord, source_.width, 0.0);
    if (last_ <= first_) return;
    const Index from = row_number(source_, rows, first_ - rows.first);
    const Index to = row_number(source_, rows, last_ - rows.first);
    for (int j = 0; j < source_.width; ++j) {
      const Split a = source_.read(source_.values[j], rows.set, from);
      const Split b = source_.read(source_.values[j], rows.set, to);
      chord[j] = (b.high - a.high) + (b.low - a.low);
    }
  }

 private:
  bool used(const Rows& rows, Index place) {
    if (++looks_ % 4096 == 0) team_.checkpoint();
    return row_state(source_, rows.set, row_number(source_, rows, place - rows.first)) ==
           RowState::used;
  }

  const Source& source_;
  bool sliding_;
  Team& team_;
  Index first_ = 0;
  Index last_ = -1;
  Index scanned_ = -1;
  Index looks_ = 0;
};

}  // namespace

void find_chords(const Source& source, const Selection& selection, Team& team, double* chords) {
  const bool sliding = selection.kind == Selection::Kind::windows;
  const Index share = std::max<Index>(4096, sliding ? std::min(selection.length, source.rows) : 0);
  team.run(ceil_div(selection.fits, share), 200.0 * static_cast<double>(selection.fits),
           [&](Index task) {
             ChordFinder finder(source, sliding, team);
             for (Index fit = task * share; fit < std::min(selection.fits, (task + 1) * share);
                  ++fit) {
               finder.find(selection.rows_of(fit), chords + fit * source.width);
             }
           });
}

}  // namespace fitline
