#include "fitline/queries.hpp"

#include "input/checks.hpp"
#include "kernels/kernels.hpp"

namespace fitline {
namespace {

bool is_about_new_points(Query query) {
  return query == Query::prediction_band || query == Query::predict_x;
}

bool suits(Query query, const Form& form, int dims) {
  using enum Query;
  if (is_about_new_points(query)) return dims <= 2;
  return dims == (query == at || query == predict || query == confidence_band || query == bias
                      ? 1
                      : form.dims);
}

void require_meaning(Query query, const Form& form) {
  if (!(query < Query::predict ? form.is_line() : form.is_regression()) ||
      (form.is_ranked() && query > Query::residual)) {
    throw NoMeaning(std::string(name_of(query)) + " has no meaning for a fit of kind " +
                    std::string(name_of(form.kind)));
  }
  if (query == Query::signed_distance && form.dims != 2)
    throw NoMeaning("signed_distance has no meaning in 3D, where a line has no sides");
  if (is_about_new_points(query) &&
      (form.kind == Kind::york || form.model.method != Method::y_on_x)) {
    throw NoMeaning(
        std::string(name_of(query)) + " has no meaning for method='" +
        std::string(method_name(form)) +
        "', whose x has errors too; to predict from an observed value, use method='y_on_x'");
  }
}

}  // namespace

Index answer_count(Query query, const RecordsView& fits, const Points& points,
                   const QueryOptions& options) {
  const Index sets = count_sets(points.stack, points.rows);
  if (query != Query::endpoints) return sets * points.rows;
  return 2 * (options.owners ? fits.size : sets);
}

void answer(Query query, const RecordsView& fits, const Points& points, std::span<double> out,
            const QueryOptions& options) {
  require_meaning(query, fits.form);
  const Source source(points);
  require(suits(query, fits.form, source.dims), "the points have the wrong number of coordinates");
  if (is_about_new_points(query) && fits.form.weighted && source.dims != 2) {
    throw std::invalid_argument(
        "after a weighted fit, " + std::string(name_of(query)) +
        " needs the new points' weights, on the scale of the fit's; pass weights");
  }
  require(is_positive(options.replicates), "replicates must be positive and finite");
  require(!source.weights, "the points of a query have no weights");
  if (options.owners) {
    require(
        source.stack.empty() && fits.stack.empty() && std::ssize(*options.owners) == source.rows,
        "owners must name a fit for each row of one set");
  } else {
    require(fits.size == 1 && (fits.stack.empty() || std::ranges::equal(fits.stack, source.stack)),
            "without owners, there must be one fit for each set of the points");
  }
  require(std::ssize(out) ==
              answer_count(query, fits, points, options) * answer_size(query, fits.form.dims),
          "out has the wrong size for the answers");
  if (out.empty()) return;
  require(
      query < Query::confidence_band || (options.quantile && holds(options.quantile, Type::f64)),
      "a band needs a quantile, as a double");
  Team team(options.execution,
            static_cast<double>(std::max<Index>(source.sets * source.rows, std::ssize(out) / 3)));
  kernels().answer_query(query, fits, source, options, team, out.data());
}

}  // namespace fitline
