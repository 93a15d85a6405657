/// @file
/// @brief Driver for the pressure and temperature chip.

#pragma once

#include <station/sensors/sensor.hpp>

namespace station {

class Barometer : public Sensor {
public:
    void sample(Bus& bus, Reading& into) override;
};

}  // namespace station
