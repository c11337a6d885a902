// The weight ρ'(u) / u of each loss, as a function of u², where u = distance / scale.
// The constants give 95% efficiency for Gaussian residuals in one dimension.
#pragma once

#include "fitline/options.hpp"
#include "platform/lanes.hpp"

namespace fitline::FITLINE_ISA {

// "l1" has its own solver. Its standard error needs a derivative, so there its corner is rounded.
inline constexpr double kL1Bend = 0.5;

FITLINE_INLINE Pack huber_weight(Pack u2, double bend) { return bend / max(sqrt(u2), Pack(bend)); }

FITLINE_INLINE Pack loss_weight(Loss loss, Pack u2) {
  const auto over = [&](double c) { return u2 * (1 / (c * c)); };
  switch (loss) {
    case Loss::tukey: {
      const Pack room = max(1.0 - over(4.685), Pack(0.0));
      return room * room;
    }
    case Loss::huber:
      return huber_weight(u2, 1.345);
    case Loss::cauchy:
      return 1.0 / (1.0 + over(2.3849));
    case Loss::l12:
      return 1.0 / sqrt(mul_add(u2, Pack(0.5), Pack(1.0)));
    case Loss::fair:
      return 1.0 / (1.0 + sqrt(over(1.3998)));
    case Loss::welsch:
      return select(over(2.9846) < 300.0, xsimd::exp(-min(over(2.9846), Pack(300.0))), 0.0);
    case Loss::l1:
      break;
  }
  return huber_weight(u2, kL1Bend);
}

}  // namespace fitline::FITLINE_ISA
