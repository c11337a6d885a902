#include "fitline/meeting.hpp"

#include "input/checks.hpp"
#include "kernels/kernels.hpp"

namespace fitline {

Many<Meeting> meet_many(std::span<const RecordsView> parts, const Selection& by,
                        const Execution& execution) {
  require(!parts.empty(), "meet needs some lines");
  require(std::holds_alternative<Sets>(by) || std::holds_alternative<Segments>(by),
          "meet takes only whole sets and segments");
  const RecordsView& first = parts.front();
  for (const RecordsView& part : parts) {
    require(part.form.is_line() && part.form.dims == first.form.dims,
            "lines must all be lines, with the same number of coordinates");
    require(part.size == first.size && std::ranges::equal(part.stack, first.stack),
            "lines must all have the same shape");
  }

  // To a selection, each line is a row.
  Points rows;
  rows.coordinates[rows.dims++] = first.first;
  rows.rows = first.size;
  rows.stack = first.stack;
  const Source source(rows);
  const Plan plan(by, source, nullptr);
  Records meetings(derived_form(Figure::crossing, first.form), plan.fits);
  Team team(execution, 30.0 * static_cast<double>(parts.size()) * plan.work_before(plan.fits));
  kernels().meet_lines({{source, plan, team}, nullptr, meetings}, parts);
  return Many<Meeting>(std::move(meetings));
}

}  // namespace fitline
