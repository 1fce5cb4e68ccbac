#include <doctest/doctest.h>

#include "launch/session/launcher_variables.h"
#include "launch/session/x11_protocol.h"

namespace rota::launch {
namespace {

using namespace std::string_literals;

const std::string kOffered = "0123456789abcdef";
const std::string kLittleSetup = "l\0\x0b\0\0\0\x12\0\x10\0\0\0MIT-MAGIC-COOKIE-1\0\0"s;
const std::string kBigSetup = "B\0\0\x0b\0\0\0\x12\0\x10\0\0MIT-MAGIC-COOKIE-1\0\0"s;

TEST_CASE("a display's name gives its host and number") {
  CHECK(parse_display("localhost:10.0")->host == "localhost");
  CHECK(parse_display("localhost:10.0")->number == 10);
  CHECK(parse_display("[::1]:3")->host == "::1");
  CHECK(parse_display("unix:3")->host.empty());
  for (const char* bad : {"", "0", ":", ":x", ":70000"}) CHECK(!parse_display(bad));
}

TEST_CASE("the real cookie takes the place of the offered one, in either byte order") {
  const std::string real = "REALREALREALREAL";
  for (const std::string& setup : {kLittleSetup, kBigSetup}) {
    const std::string whole = setup + kOffered;
    CHECK(exchange_cookie(whole + "more", kOffered, real).value() == setup + real + "more");
    for (std::size_t size = 0; size < whole.size(); ++size)
      CHECK(!exchange_cookie(whole.substr(0, size), kOffered, real).value());
  }
  CHECK(exchange_cookie(kLittleSetup + kOffered, kOffered, "").value() ==
        "l\0\x0b\0\0\0\0\0\0\0\0\0"s);
}

TEST_CASE("a connection with another cookie, or none, is refused") {
  CHECK(!exchange_cookie(kLittleSetup + "0123456789abcdeX", kOffered, "real"));
  CHECK(!exchange_cookie("l\0\x0b\0\0\0\0\0\0\0\0\0"s, kOffered, "real"));
  CHECK(!exchange_cookie("GET / HTTP/1.0\r\n", kOffered, "real"));
}

TEST_CASE("a cookie is found by host and display, and not in a file that is cut short") {
  const std::string desk = "\1\0\0\4desk\0\0017\0\x12MIT-MAGIC-COOKIE-1\0\2ab"s;
  const std::string file = desk + authority_file(8, "cd");
  CHECK(find_cookie(file, "desk", 7) == "ab");
  CHECK(find_cookie(file, "other", 7).empty());
  CHECK(find_cookie(file, "other", 8) == "cd");
  CHECK(find_cookie(desk.substr(0, desk.size() - 1), "desk", 7).empty());
}

TEST_CASE("a job does not inherit the ssh of the job that submitted it") {
  const Environment inherited = {"ROTA_JOB_CCM=/old", "PATH=/old/bin:/bin"};
  Environment plain = {"PATH=/old/bin:/bin"};
  add_launcher_variables(plain, inherited);
  CHECK(value_in(plain, "PATH") == "/bin");
  Environment compatible = {"PATH=/old/bin:/bin", "ROTA_JOB_CCM=/new"};
  add_launcher_variables(compatible, inherited);
  CHECK(value_in(compatible, "PATH") == "/new/bin:/bin");
}

}  // namespace
}  // namespace rota::launch
