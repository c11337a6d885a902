// All of the library.
#pragma once

#include "fitline/eigh.hpp"
#include "fitline/finding.hpp"
#include "fitline/labels.hpp"
#include "fitline/line.hpp"
#include "fitline/meeting.hpp"
#include "fitline/moments.hpp"
#include "fitline/ranks.hpp"
