/// @file
/// @brief One set of measurements at one instant.

#pragma once

#include <station/core/clock.hpp>
#include <station/core/units.hpp>

namespace station {

struct Reading {
    Instant taken;
    Celsius temperature;
    Hectopascal pressure;
};

}  // namespace station
