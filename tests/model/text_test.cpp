#include "model/text.h"

#include <algorithm>

#include "model/job.h"
#include "model/resources.h"
#include "model/settings.h"
#include "model/views.h"
#include "property.h"
#include "refusal.h"

namespace rota {
namespace {

TEST_CASE("splitting keeps empty pieces, and joining undoes it") {
  CHECK(split("", ',').size() == 1);
  CHECK(split("a,,b,", ',') == std::vector<std::string_view>{"a", "", "b", ""});
  CHECK(join({"", "a", ""}, ", ") == ", a, ");
  CHECK(trim(" \t a b\r\n") == "a b");
  CHECK(lower_case("ÅbC") + upper_case("åbC") == "ÅbcåBC");
  CHECK(counted(1, "node") + counted(0, "job") == "1 node0 jobs");
}

TEST_CASE("an unsigned number is digits only, and does not wrap") {
  CHECK(parse_unsigned("007") == 7);
  CHECK(parse_unsigned("18446744073709551615") == UINT64_MAX);
  for (const char* text : {"", "-1", "+1", " 1", "1 ", "1e3", "0x1", "18446744073709551616"}) {
    CHECK_FALSE(parse_unsigned(text));
  }
}

TEST_CASE("decimals are scaled exactly, rounded up, and saturate") {
  CHECK(parse_scaled("1.1", 3'600'000) == 3'960'000);
  CHECK(parse_scaled(".5", 3) == 2);
  CHECK(parse_scaled("1.0000000000000000000000001", 10) == 11);
  CHECK(parse_scaled("99999999999999999999999", 1) == UINT64_MAX);
  CHECK(parse_scaled("9999999999999999999", 1000) == UINT64_MAX);
  for (const char* text : {"", ".", "1.2.3", "-1", "1e3"}) CHECK_FALSE(parse_scaled(text, 1));
}

TEST_CASE("a misspelling finds its word, and a stranger finds none") {
  const std::vector<std::string> words{"time", "nodes", "ntasks", "dependency", "a"};
  CHECK(nearest_word("tiem", words) == "time");
  CHECK(nearest_word("NODE", words) == "nodes");
  CHECK(nearest_word("dependancy", words) == "dependency");
  CHECK(nearest_word("dep", words) == "dependency");
  CHECK_FALSE(nearest_word("banana", words));
  CHECK_FALSE(nearest_word("b", words));
  CHECK_FALSE(nearest_word(std::string(1'000'000, 'x'), words));
}

TEST_CASE("printable text keeps letters of any script and escapes what steers a terminal") {
  CHECK(printable("naïve 作业 🙂") == "naïve 作业 🙂");
  CHECK(printable("a\nb\t\x1b[2J\x7f") == R"(a\nb\t\x1b[2J\x7f)");
  CHECK(printable("\xc2\x9b") == R"(\xc2\x9b)");
  CHECK(printable("\xe9t\xe4\xbd") == R"(\xe9t\xe4\xbd)");
  test::check_property([](const std::string& text) {
    const std::string shown = printable(text);
    RC_ASSERT(std::none_of(shown.begin(), shown.end(),
                           [](unsigned char byte) { return byte < 0x20 || byte == 0x7f; }));
    RC_ASSERT(printable(shown) == shown);
  });
}

TEST_CASE("a quoted input is cut between characters") {
  CHECK(in_quotes("a b") == "'a b'");
  const std::string start = std::string(79, 'x') + "é";
  CHECK(in_quotes(start + std::string(1000, 'y')) == "'" + start + "...'");
}

TEST_CASE("memory takes the sizes that people type") {
  for (const char* text : {"4G", "4g", "4GB", "4gb", "4GiB", "4096", "4096M", " 4 GB"}) {
    CHECK(parse_memory(text) == 4096);
  }
  CHECK(parse_memory("1.5G") == 1536);
  CHECK(parse_memory("512K") == 1);
  CHECK(parse_memory("0") == 0);
  for (const char* text : {"", "G", "-4G", "4X", "4GG", "4,5G"}) {
    CHECK_REFUSED(parse_memory(text), "write it as 500M");
  }
  CHECK_REFUSED(parse_memory("99999999999999999999T"), "the most is 4096T");
}

TEST_CASE("printed memory reads back exactly") {
  CHECK(format_memory(4096) + format_memory(1500) == "4G1500M");
  test::check_property([] {
    const Mebibytes memory = test::any_between<Mebibytes>(0, 4096) << test::any_between(0, 20);
    RC_ASSERT(parse_memory(format_memory(memory)).value() == memory);
  });
}

TEST_CASE("states and policies are read by name, and states by Slurm's code too") {
  for (int value = 0; value <= static_cast<int>(JobState::NodeFail); ++value) {
    const auto state = static_cast<JobState>(value);
    CHECK(parse_state(upper_case(state_name(state))) == state);
  }
  CHECK(parse_state("PD") == JobState::Pending);
  CHECK_REFUSED(parse_state("canceled"), "did you mean cancelled?");
  CHECK(parse_policy("FIFO") == Policy::Fifo);
  CHECK_REFUSED(parse_policy("backfill"), "use one of promise, fifo, easy");
  CHECK(cause_name(PromiseCause::OwnerChange) == "owner_change");
  CHECK(node_state_name(NodeState::Mixed) == "mixed");
}

}  // namespace
}  // namespace rota
