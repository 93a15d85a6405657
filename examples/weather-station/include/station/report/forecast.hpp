/// @file
/// @brief A short forecast from the pressure trend.

#pragma once

#include <string>

#include <station/storage/history.hpp>

namespace station {

std::string forecast(const History& history);

}  // namespace station
