// A moment on the calendar and clock of this process's time zone.
#pragma once

#include <ctime>

#include "model/time.h"

namespace rota {

inline std::tm local_fields(Time time) {
  const std::time_t instant =
      std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  std::tm fields{};
  ::localtime_r(&instant, &fields);
  return fields;
}

}  // namespace rota
