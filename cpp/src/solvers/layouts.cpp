#include "solvers/layouts.hpp"

namespace fitline {
namespace {

void name_line_columns(const Form& form, std::vector<std::string>& names) {
  const auto vector = [&](int first, const std::string& name) {
    for (int j = 0; j < form.dims; ++j) names[first + j] = name + '_' + std::to_string(j);
  };
  const LineColumns columns(form.dims);
  vector(columns.direction, "direction");
  vector(columns.spread, "spread");
  vector(columns.centroid, "centroid");
  if (form.dims == 3) vector(columns.normal, "normal");
  if (!form.brief) vector(columns.point_low, "point_low");
  if (form.through) vector(columns.point, "point");
  if (form.kind == Kind::line) return;
  if (stores_errors(form)) {
    const ModeColumns stored(form);
    names[stored.axis] = "mode_axis";
    for (int i = stored.modes; i < stored.root_chi2; ++i)
      names[i] = "mode_" + std::to_string(i - stored.modes);
    names[stored.root_chi2] = "root_chi2";
    return;
  }
  const RobustColumns robust(form);
  for (int j = 1; j < form.dims; ++j) {
    names[robust.direction_error + j - 1] = "direction_error_" + std::to_string(j);
    names[robust.position_error + j - 1] = "position_error_" + std::to_string(j);
  }
  names[robust.waist] = "waist";
  if (form.kind == Kind::robust_line) names[robust.scale] = "scale";
}

void name_meeting_columns(int dims, std::vector<std::string>& names) {
  const MeetingColumns columns(dims);
  for (int j = 0; j < dims; ++j) names[columns.point + j] = "point_" + std::to_string(j);
  for (int j = 0; j < dims * dims; ++j)
    names[columns.covariance + j] = "covariance_" + std::to_string(j);
  names[columns.rms] = "rms";
}

void name_regression_columns(const Form& form, std::vector<std::string>& names) {
  using Columns = RegressionColumns;
  names[Columns::kSlope] = "slope";
  names[Columns::kAnchorX] = "anchor_x";
  names[Columns::kAnchorXLow] = "anchor_x_low";
  names[Columns::kAnchorY] = "anchor_y";
  names[Columns::kSpreadX] = "spread_x";
  names[Columns::kUnexplained] = "unexplained";
  names[Columns::kAnchorYLow] = "anchor_y_low";
  names[Columns::kExplained] = "explained";
  names[Columns::kRootWeight] = "root_weight";
  names[Columns::kCentroidX] = "centroid_x";
  names[Columns::kCentroidY] = "centroid_y";
  names[Columns::kSlopeError] = "slope_error";
  names[Columns::kHeightError] = "height_error";
  names[Columns::kWaist] = "waist";
  names[Columns::kRootChi2] = form.model.errors == Errors::ar1 ? "effective_dof" : "root_chi2";
  names[Columns::kLean] = "lean";
  names[Columns::kBlur] = "blur";
  names[Columns::kNoise] = "noise";
  if (!form.is_ranked()) return;
  names[RankColumns::kMeanX] = "mean_x";
  std::ranges::copy(
      std::array{"slope_low", "slope_high", "intercept_low", "intercept_high", "s", "tau", "z"},
      &names[RankColumns::kLimits]);
}

}  // namespace

int Form::columns() const {
  if (is_regression()) return regression_end(*this);
  if (kind == Kind::meeting) return MeetingColumns(dims).end;
  if (stores_errors(*this)) return ModeColumns(*this).end;
  return kind == Kind::line ? line_end(*this) : RobustColumns(*this).end;
}

std::vector<std::string> Form::column_names() const {
  if (dims != 2 && dims != 3) throw std::invalid_argument("a fit is 2D or 3D");
  std::vector<std::string> names(kMostColumns);
  names[kTally] = "tally";
  if (is_line()) name_line_columns(*this, names);
  if (is_regression()) name_regression_columns(*this, names);
  if (kind == Kind::meeting) name_meeting_columns(dims, names);
  names.resize(columns());
  return names;
}

}  // namespace fitline
