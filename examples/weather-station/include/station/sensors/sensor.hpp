/// @file
/// @brief What every sensor driver implements.

#pragma once

#include <station/core/reading.hpp>
#include <station/sensors/bus.hpp>

namespace station {

class Bus;

class Sensor {
public:
    virtual ~Sensor() = default;
    virtual void sample(Bus& bus, Reading& into) = 0;
};

}  // namespace station
