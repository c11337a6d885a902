#include "api/fitting.hpp"

#include "input/checks.hpp"
#include "moments/saved_layout.hpp"
#include "solvers/layouts.hpp"

namespace fitline {

Fitting::Fitting(const Points& points, const Selection& by, const std::optional<PerFit>& through,
                 const double* saved)
    : source_(points),
      plan_(by, source_, queries_of(by) != nullptr ? &at_.emplace(*queries_of(by)) : nullptr),
      saved_(saved) {
  require(source_.dims >= 2, "points must have 2 or 3 coordinates");
  if (saved != nullptr) {
    if (source_.sets > 0)
      std::copy_n(saved + SavedColumns(source_.dims).origin, source_.dims, source_.origins.begin());
  } else if (!at_) {  // queries may be of a type that takes no origin
    source_.choose_origins();
  }
  if (through)
    through_.emplace(*through, "through", source_.dims, plan_.fits).origins = source_.origins;
}

bool Fitting::is_many_and_narrow() const {
  return saved_ == nullptr && (plan_.kind != Plan::Kind::stack || !source_.stack.empty()) &&
         std::none_of(source_.values.begin(), source_.values.begin() + source_.dims, is_wide);
}

// A row whose `on` is missing has an empty window, which is not to blame.
void Fitting::mark_missing(Records& records) const {
  if (source_.nan_policy != NanPolicy::propagate) return;
  for (Index set = 0; set < source_.sets; ++set) {
    for (const Index row : plan_.bounds.value().missing())
      records.data()[(set * source_.rows + row) * records.fit_stride() + kTally] =
          kStatusCodes + static_cast<double>(Status::nonfinite);
  }
}

void Fitting::require_rows(const char* what) const {
  if (saved_ != nullptr)
    throw std::invalid_argument(std::string(what) + " needs the points, which Moments do not keep");
  if (plan_.labels != nullptr)
    throw std::invalid_argument(std::string(what) + " does not work with Labels; pass Segments");
  if (plan_.searches()) {
    throw std::invalid_argument(
        std::string(what) +
        " does not work with Neighbors(k=) or Neighbors(radius=); pass indices");
  }
}

}  // namespace fitline
