#include "fitline/records.hpp"

#include <cmath>

#include "api/fitting.hpp"
#include "input/checks.hpp"
#include "platform/memory.hpp"
#include "solvers/layouts.hpp"

namespace fitline {

Records::Records(const Form& form, Index size, Order order)
    : form_(form),
      size_(size),
      fit_stride_(order == Order::by_fit ? form.columns() : 1),
      column_stride_(order == Order::by_fit ? 1 : size) {
  if (size > 1)
    many_.reset(static_cast<double*>(allocate_large(size, form.columns() * Index{sizeof(double)})));
}

void check_records(const RecordsView& records) {
  const Form& form = records.form;
  require(form.dims == 2 || (form.dims == 3 && !form.is_regression()),
          "the fits have no such dimension");
  check_model(form.kind, form.model);
  require(!form.brief || (!form.through && (form.is_line() || (form.kind == Kind::regression &&
                                                               !stores_errors(form)))),
          "fits of this form have no brief records");
  for (Index set = 0, sets = count_sets(records.stack, records.size); set < sets; ++set) {
    const std::byte* first = start_of_set(records.first, records.stack, set);
    for (Index fit = 0; fit < records.size; ++fit) {
      const double tally = Decoder<double>::raw(first + fit * records.first.stride);
      require(tally >= 0 && tally < 0x1p63 && tally == std::floor(tally) &&
                  static_cast<int>(status_of(tally)) < kMemberCount<Status>,
              "a record has no valid count and status");
    }
  }
}

}  // namespace fitline
