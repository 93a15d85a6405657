/// @file
/// @brief Physical quantities as distinct types.

#pragma once

namespace station {

struct Celsius {
    double value;
};

struct Hectopascal {
    double value;
};

}  // namespace station
