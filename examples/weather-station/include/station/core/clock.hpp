/// @file
/// @brief The time base of all readings.

#pragma once

#include <chrono>

namespace station {

using Clock = std::chrono::system_clock;
using Instant = Clock::time_point;

}  // namespace station
