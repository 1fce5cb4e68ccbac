// LocalZone: the process's time zone, for as long as the object lives.
#pragma once

#include <cstdlib>
#include <ctime>
#include <optional>
#include <string>

namespace rota::test {

// As rules, so that no zone database is needed. In 2026 Stockholm skips 02:00-03:00 on 29 March
// and repeats it on 25 October.
inline constexpr const char* kStockholm = "CET-1CEST,M3.5.0,M10.5.0/3";
inline constexpr const char* kNewYork = "EST5EDT,M3.2.0,M11.1.0";

class LocalZone {
 public:
  explicit LocalZone(const char* rules) {
    if (const char* previous = std::getenv("TZ")) previous_ = previous;
    setenv("TZ", rules, 1);
    tzset();
  }
  LocalZone(const LocalZone&) = delete;
  LocalZone& operator=(const LocalZone&) = delete;
  ~LocalZone() {
    previous_ ? setenv("TZ", previous_->c_str(), 1) : unsetenv("TZ");
    tzset();
  }

 private:
  std::optional<std::string> previous_;
};

}  // namespace rota::test
