#include "client/bidding.h"
#include "client/job_defaults.h"
#include "client/submitting.h"

namespace rota::client {
namespace {

// "CLUSTER/NAME=VALUE;" for each option, or the error.
std::string defaults_in(std::string_view text) {
  Result<DefaultsFile> file = parse_defaults(text, "f");
  if (!file) return file.error().message;
  DefaultOptions options;
  options.rename(*file);
  if (const Result<void> sound = options.check(*file); !sound) return sound.error().message;
  std::string all;
  for (const DefaultsLine& line : file->lines) {
    if (!line.name.empty()) all += compose("{}/{}={};", line.cluster, line.name, line.value);
  }
  return all;
}

TEST_CASE("a default may be written in several ways") {
  for (const char* text : {"time = 2h\n", "time=2h", "--time=2h", "-t 2h", "-t2h", "Time\t'2h' # x",
                           "\xEF\xBB\xBF# Mine\r\n\r\n  time = \"2h\"  \r\n", "#\rtime 2h\r"}) {
    CHECK(defaults_in(text) == "/time=2h;");
  }
  CHECK(defaults_in("queue = a\nexclusive\n[ b ] # x\nshared") ==
        "/partition=a;/exclusive=;b/shared=;");
}

TEST_CASE("a mistake among the defaults is named with its line") {
  CHECK(has(defaults_in("\n-p batch -t 2h"), "f:2: 'batch -t 2h' has a space"));
  CHECK(has(defaults_in("time = \"2h"), "f:1: the quote is not closed"));
  CHECK(has(defaults_in("time"), "f:1: --time needs a value"));
  CHECK(has(defaults_in("shared = no"), "f:1: --shared takes no value"));
  CHECK(has(defaults_in("shared\nexclusive"), "f:2: --exclusive: it contradicts --shared"));
  CHECK(has(defaults_in("[a]\ncluster = b"), "f:2: the default cluster"));
  CHECK(has(defaults_in("[a"), "f:1: a heading"));
  CHECK(has(defaults_in("partition = \u201Cbatch\u201D"), "word processor"));
  CHECK(has(defaults_in(std::string_view{"t\0i\0", 4}), "UTF-8"));
}

TEST_CASE("a stored default reads back as it was") {
  for (const char* value : {"a", " a", "a b", "#a", "a#b", "\"", "'a'", "a\\", "a \\\" b", "=a"}) {
    const Result<DefaultsLine> line = make_defaults_line("", "comment", value);
    REQUIRE(line);
    CHECK(defaults_in(line->text) == compose("/comment={};", value));
  }
  CHECK_FALSE(make_defaults_line("", "comment", "a\ntime = 1"));
}

TEST_CASE("a start now beats a promise, which beats a forecast") {
  const auto at = [](int hour) { return Time{} + std::chrono::hours{hour}; };
  const std::vector<Quote> best_first = {{.starts_now = true},
                                         {.promised = at(5), .expected = at(4)},
                                         {.promised = at(6), .expected = at(3)},
                                         {.expected = at(1)},
                                         {.expected = at(2)},
                                         {}};
  for (std::size_t one = 0; one < best_first.size(); ++one) {
    for (std::size_t other = 0; other < best_first.size(); ++other) {
      CHECK(starts_sooner(best_first[one], best_first[other]) == (one < other));
    }
  }
}

}  // namespace
}  // namespace rota::client
