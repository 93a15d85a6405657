/// @file
/// @brief Drops readings once they are a day old.

#include <station/storage/history.hpp>

#include <station/core/clock.hpp>
#include <station/report/forecast.hpp>

namespace station {

void History::add(const Reading& reading) {
    readings_.push_back(reading);
    while (reading.taken - readings_.front().taken > std::chrono::hours(24)) readings_.pop_front();
}

}  // namespace station
