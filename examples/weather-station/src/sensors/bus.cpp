/// @file
/// @brief A simulated bus, for running without hardware.

#include <station/sensors/bus.hpp>

namespace station {

std::uint16_t Bus::read(std::uint8_t address) const { return address == 0x76 ? 10132 : 215; }

}  // namespace station
