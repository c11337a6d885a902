// The C interface, with its failures and with threads.
#include <fitline/fitline.h>

#include <thread>

#include "checks.hpp"

namespace checks {

void c_interface() {
  const fitline_api& api = *fitline_get_api();
  fitline_result result = {};
  std::array<double, 2> out = {};
  const auto field = [&](const char* name) {
    return api.get(&result, name, out.data(), 2) > 0 ? out[0] : std::nan("");
  };
  const auto refused = [&](int code, const char* words) {
    expect(code == FITLINE_INVALID && std::strstr(api.error(), words) != nullptr, words);
  };
  refused(api.get(&result, "rms", out.data(), 2), "holds no fit");

  // The residuals from y = 1 + 2x are 1, -1, -1 and 1.
  std::array<double, 8> values = {0, 2, 1, 2, 2, 4, 3, 8};
  fitline_points points = fitline_interleaved(values.data(), 4, 2);
  expect(api.regress(&points, &result) == FITLINE_OK, "regress from C");
  expect_near(field("slope"), 2, 8 * kEpsilon, "slope from C");
  expect_near(field("intercept"), 1, 16 * kEpsilon, "intercept from C");
  expect_near(field("slope_stderr"), std::sqrt(0.4), 8 * kEpsilon, "slope_stderr from C");
  refused(api.get(&result, "direction", out.data(), 2), "no meaning");
  refused(api.get(&result, "slop", out.data(), 2), "no field slop");
  refused(api.get(&result, "covariance", out.data(), 2), "too little room");
  refused(api.fit(nullptr, &result), "2 or 3 coordinates");
  refused(api.fit(&points, nullptr), "null");

  fitline_moments* moments = api.moments_new();
  refused(api.moments_fit(moments, &result), "empty");
  const auto feed = [&] {
    for (int i = 0; i < 500; ++i) api.moments_update(moments, &points);
  };
  std::thread other(feed);
  feed();
  other.join();
  expect(api.moments_add(moments, moments) == FITLINE_OK && api.moments_count(moments) == 8000 &&
             api.moments_regress(moments, &result) == FITLINE_OK,
         "shared moments from C");
  expect_near(field("rss"), 8000, 1e-10 * 8000, "rss of moments from C");
  expect(api.moments_centroid(moments, out.data()) == 2, "the centroid's size from C");
  expect_near(out[1], 4, 8 * kEpsilon, "the centroid from C");
  api.moments_free(moments);

  std::array<std::int16_t, 4> weights = {1, 0, 0, 3};
  points.weights = {weights.data(), 2, 'i', 2};
  expect(api.fit(&points, &result) == FITLINE_OK && field("count") == 2, "weights from C");
  expect_near(field("direction"), std::sqrt(0.2), 8 * kEpsilon, "direction from C");
  values[0] = std::nan("");
  expect(api.fit(&points, &result) == FITLINE_NONFINITE, "a NaN from C");
  points.omit = 1;
  expect(api.fit(&points, &result) == FITLINE_TOO_FEW, "an omitted NaN from C");
  weights[1] = -1;
  refused(api.fit(&points, &result), "must not be negative");
  points.weights.size = 3;
  refused(api.fit(&points, &result), "kind and size");
}

}  // namespace checks
