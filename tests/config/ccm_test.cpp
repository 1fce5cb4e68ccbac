#include <doctest/doctest.h>

#include "config/config.h"

namespace rota::config {
namespace {

Result<Settings> with_ccm_hosts(std::string_view value) {
  return parse_settings(compose("[ccm]\nhosts = {}\n", value), "rota.toml");
}

TEST_CASE("the hosts of compatibility mode are single lines with an address first") {
  CHECK(with_ccm_hosts(R"([" 192.0.2.7\tflex  flex.example.org", "fd00::7 six"])")
            ->site.jobs.ccm.hosts ==
        std::vector<std::string>{"192.0.2.7 flex flex.example.org", "fd00::7 six"});
  for (const char* bad : {R"("flex 192.0.2.7")", R"("192.0.2.7")", R"("192.0.2.7 a\n1.1.1.1 b")"}) {
    const Result<Settings> settings = with_ccm_hosts(bad);
    REQUIRE(!settings);
    CHECK(settings.error().message.find("write an address and then names") != std::string::npos);
  }
}

}  // namespace
}  // namespace rota::config
