#include "selections/chords.hpp"

namespace fitline {
namespace {

class ChordFinder {
 public:
  ChordFinder(const Source& source, bool sliding, Team& team)
      : source_(source), sliding_(sliding), team_(team) {}

  Chord find(const Rows& rows) {
    // A sliding window's ends only move forward, so what the last window scanned still holds.
    const Index end = rows.first + rows.count;
    if (!sliding_ || rows.set != set_) {
      set_ = rows.set;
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

    Chord chord = {};
    if (last_ <= first_) return chord;
    const Index from = row_number(source_, rows, first_ - rows.first);
    const Index to = row_number(source_, rows, last_ - rows.first);
    for (int j = 0; j < source_.dims; ++j) {
      const Split a = source_.read(j, rows.set, from);
      const Split b = source_.read(j, rows.set, to);
      chord[j] = (b.high - a.high) + (b.low - a.low);
    }
    return chord;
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
  Index set_ = -1;
  Index first_ = 0;
  Index last_ = -1;
  Index scanned_ = -1;
  Index looks_ = 0;
};

}  // namespace

void for_each_chord(const Job& job, const std::function<void(Index, const Chord&)>& use) {
  const Plan& plan = job.plan;
  const bool sliding = plan.slides();
  const Index share = std::max<Index>(4096, sliding ? std::min(plan.length, job.source.rows) : 0);
  job.team.run(ceil_div(plan.fits, share), 200.0 * static_cast<double>(plan.fits), [&](Index task) {
    ChordFinder finder(job.source, sliding, job.team);
    for (Index fit = task * share; fit < std::min(plan.fits, (task + 1) * share); ++fit)
      use(plan.result_of(fit), finder.find(plan.rows_of(fit)));
  });
}

}  // namespace fitline
