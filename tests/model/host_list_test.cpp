#include "model/host_list.h"

#include <algorithm>

#include "model/text.h"
#include "property.h"
#include "refusal.h"

namespace rota {
namespace {

std::string expanded(std::string_view text) { return join(parse_host_list(text).value(), " "); }

TEST_CASE("a host list expands in the order written, without repeats") {
  CHECK(expanded("n[01-03,07],gpu1") == "n01 n02 n03 n07 gpu1");
  CHECK(expanded("rack[1-2]n[9-10].ib") == "rack1n9.ib rack1n10.ib rack2n9.ib rack2n10.ib");
  CHECK(expanded("b, a n[2,1-2],a,") == "b a n2 n1");
  CHECK(expanded("").empty());
}

TEST_CASE("a bad host list is refused with its cure") {
  CHECK_REFUSED(parse_host_list("n[4-1]"), "write 1-4");
  CHECK_REFUSED(parse_host_list("n[1-4"), "add the ]");
  CHECK_REFUSED(parse_host_list("n[]"), "n[1-4,7]");
  CHECK_REFUSED(parse_host_list("n[a-c]"), "'a-c'");
  CHECK_REFUSED(parse_host_list("n1;reboot"), "';reboot'");
  CHECK_REFUSED(parse_host_list(std::string(300, 'n')), "255 characters");
}

TEST_CASE("a huge host list is refused before it is expanded") {
  CHECK(parse_host_list("n[1-200000]").value().size() == 200'000);
  for (const char* text : {"n[0-200000]", "n[1-999999999999999999]",
                           "[1-65536][1-65536][1-65536][1-65536]", "a[1-150000],b[1-150000]"}) {
    CHECK_REFUSED(parse_host_list(text), "more than 200000 names");
  }
}

TEST_CASE("neighbours fold into ranges") {
  CHECK(format_host_list({"n1"}) == "n1");
  CHECK(format_host_list({"n8", "n9", "n10", "n12", "head", "g01", "g02"}) ==
        "n[8-10,12],head,g[01-02]");
  CHECK(format_host_list({"n2", "n1"}) == "n[2,1]");
}

TEST_CASE("any list of names reads back in its order") {
  test::check_property([] {
    std::vector<std::string> names;
    for (int left = test::any_between(0, 20); left > 0; --left) {
      const std::string prefix = *rc::gen::element<std::string>("n", "n0", "r1-n", "7");
      const int first = test::any_between(0, 101);
      const int width = test::any_between(1, 3);
      for (int last = first + test::any_between(0, 4), index = first; index <= last; ++index) {
        const std::string name = index == 0 ? prefix : compose("{}{:0{}}", prefix, index, width);
        if (std::count(names.begin(), names.end(), name) == 0) names.push_back(name);
      }
    }
    RC_ASSERT(parse_host_list(format_host_list(names)).value() == names);
  });
}

}  // namespace
}  // namespace rota
