/// @file
/// @brief The readings of the last day, oldest first.

#pragma once

#include <deque>

#include <station/core/reading.hpp>

namespace station {

class History {
public:
    void add(const Reading& reading);
    const std::deque<Reading>& readings() const { return readings_; }

private:
    std::deque<Reading> readings_;
};

}  // namespace station
