/// @file
/// @brief Takes one reading and prints the forecast.

#include <iostream>

#include <station/report/forecast.hpp>
#include <station/sensors/barometer.hpp>
#include <station/storage/history.hpp>
#include <station/report/forecast.hpp>

int main() {
    station::Bus bus;
    station::Barometer barometer;
    bus.attach(barometer);

    station::Reading reading{station::Clock::now(), {}, {}};
    for (auto* sensor : bus.sensors()) sensor->sample(bus, reading);

    station::History history;
    history.add(reading);
    std::cout << station::forecast(history) << '\n';
}
