/// @file
/// @brief Falling pressure means rain.

#include <station/report/forecast.hpp>

namespace station {

std::string forecast(const History& history) {
    const auto& readings = history.readings();
    if (readings.size() < 2) return "too early to say";
    return readings.back().pressure.value < readings.front().pressure.value - 3 ? "rain" : "fair";
}

}  // namespace station
