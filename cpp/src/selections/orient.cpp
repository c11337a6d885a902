#include "selections/orient.hpp"

namespace fitline {
namespace {

void turn(const Job& job, Index fit, const double* vector) {
  const int dims = job.source.width;
  const auto direction = [&](int j) -> double& {
    return job.table.at(fit, LineColumns(dims).direction + j);
  };
  double agreement = 0;
  for (int j = 0; j < dims; ++j) agreement += direction(j) * vector[j];
  const double sign = agreement < 0 ? -1 : 1;
  for (int j = 0; j < dims; ++j) direction(j) = direction(j) * sign + 0.0;  // + 0 clears a -0
}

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

void orient_toward(const Job& job, const double* vectors, Index stride) {
  for (Index fit = 0; fit < job.selection.fits; ++fit) turn(job, fit, vectors + fit * stride);
}

void orient_by_chords(const Job& job) {
  const Selection& selection = job.selection;
  const bool sliding = selection.kind == Selection::Kind::windows;
  const Index share =
      std::max<Index>(4096, sliding ? std::min(selection.length, job.source.rows) : 0);
  job.team.run(ceil_div(selection.fits, share), 200.0 * static_cast<double>(selection.fits),
               [&](Index task) {
                 ChordFinder finder(job.source, sliding, job.team);
                 std::array<double, 3> chord;
                 for (Index fit = task * share; fit < std::min(selection.fits, (task + 1) * share);
                      ++fit) {
                   finder.find(selection.rows_of(fit), chord.data());
                   turn(job, fit, chord.data());
                 }
               });
}

}  // namespace fitline
