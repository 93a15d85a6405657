/// @file
/// @brief Turns the chip's registers into a reading.

#include <station/sensors/barometer.hpp>

#include <station/core/units.hpp>
#include <station/sensors/bus.hpp>

namespace station {

void Barometer::sample(Bus& bus, Reading& into) {
    into.pressure = Hectopascal{bus.read(0x76) / 10.0};
    into.temperature = Celsius{bus.read(0x77) / 10.0};
}

}  // namespace station
