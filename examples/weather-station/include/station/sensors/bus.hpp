/// @file
/// @brief The two-wire bus that the sensors share.

#pragma once

#include <cstdint>
#include <vector>

#include <station/sensors/sensor.hpp>

namespace station {

class Sensor;

class Bus {
public:
    void attach(Sensor& sensor) { sensors_.push_back(&sensor); }
    std::uint16_t read(std::uint8_t address) const;
    const std::vector<Sensor*>& sensors() const { return sensors_; }

private:
    std::vector<Sensor*> sensors_;
};

}  // namespace station
