#include "config/config.h"

#include "refusal.h"

namespace rota::config {
namespace {

using namespace std::chrono_literals;
using Words = std::vector<std::string>;

Result<Settings> parse(std::string_view text) { return parse_settings(text, "rota.toml"); }

TEST_CASE("an empty file gives the defaults") {
  const Settings settings = parse("# Nothing yet.\n").value();
  CHECK(settings.default_queue == "main");
  CHECK(settings.queues.size() == 1);
  CHECK(settings.planner.policy == Policy::Promise);
}

TEST_CASE("every key reaches its setting") {
  const Settings settings = parse(R"(
    [cluster]
    name = "amazonia"
    timezone = "UTC"
    node_timeout = "2m"
    [planner]
    policy = "easy"
    slack = 1
    budget = "12h"
    window = 8
    [jobs]
    kill_grace = "3s"
    cleanup_time = 0
    default_memory_per_cpu = "2G"
    [[nodes]]
    names = ["n[1-2]", "big"]
    cpus = 16
    memory = "64G"
    gpus = 2
    features = "avx512, ssd"
    share = 4
    [licenses]
    matlab = 5
  )")
                                .value();
  CHECK(settings.cluster_name == "amazonia");
  CHECK(settings.timezone == "UTC");
  CHECK(settings.node_timeout == 2min);
  CHECK(settings.planner.policy == Policy::Easy);
  CHECK(settings.planner.slack == 1.0);
  CHECK(settings.planner.budget == 12h);
  CHECK(settings.planner.window == 8);
  CHECK(settings.kill_grace == 3s);
  CHECK(settings.cleanup_time == 0s);
  CHECK(settings.default_memory_per_cpu == 2048);
  const NodeSettings& nodes = settings.nodes.at(0);
  CHECK(nodes.names == Words{"n1", "n2", "big"});
  CHECK((nodes.cpus == 16 && nodes.memory == 65536 && nodes.gpus == 2 && nodes.share == 4));
  CHECK(nodes.features == Words{"avx512", "ssd"});
  CHECK(settings.licenses == std::vector<Counted>{{"matlab", 5}});
}

TEST_CASE("queues are added to main, in the order written") {
  const Settings settings = parse(R"(
    [queues.short]
    max_time = "10m"
    [queues.batch]
    default = true
    max_time = "unlimited"
    [queues.main]
    default_time = "5m"
  )")
                                .value();
  REQUIRE(settings.queues.size() == 3);
  CHECK(settings.default_queue == "batch");
  CHECK((settings.queues[0].name == "main" && settings.queues[0].default_time == 5min));
  CHECK((settings.queues[1].max_time == 10min && settings.queues[1].default_time == 10min));
  CHECK_FALSE(settings.queues[2].max_time);
}

TEST_CASE("a byte-order mark and any line ends are fine") {
  CHECK(parse("\xEF\xBB\xBF[planner]\r\nwindow = 3\r\n").value().planner.window == 3);
  CHECK(parse("[planner]\rwindow = 3\r").value().planner.window == 3);
  CHECK_REFUSED(parse("\r\n[planner]\r\nwindow = 0\r\n"), "rota.toml:3: ");
}

TEST_CASE("an unknown key gets its line and the nearest valid one") {
  CHECK(test::refusal(parse("[queues.batch]\n\nmax_tme = \"1h\"\naaa = 1")) ==
        "rota.toml:3: [queues.batch] has no key 'max_tme'; did you mean max_time?");
  CHECK_REFUSED(parse("[licences]"), "1: there is no section 'licences'; did you mean licenses?");
  CHECK_REFUSED(parse("[cluster]\nkill_grace = \"1s\""), "move it under [jobs]");
  CHECK_REFUSED(parse("policy = \"fifo\""), "move it under [planner]");
  CHECK_REFUSED(parse("[nodes]\nnames = \"n1\""), "two brackets");
  CHECK_REFUSED(parse("[queues]\nmax_time = \"1h\""), "[queues.batch]");
}

TEST_CASE("a wrong value gets its cure") {
  CHECK_REFUSED(parse("[jobs]\nkill_grace = 30"), "2: kill_grace: 30 has no unit; write \"30s\"");
  CHECK_REFUSED(parse("[[nodes]]\nmemory = \"64\""), "\"64G\"");
  CHECK_REFUSED(parse("[[nodes]]\ncpus = \"8\""), "without quotes");
  CHECK_REFUSED(parse("[[nodes]]\ncpus = 99999999999"), "from 1 to");
  CHECK_REFUSED(parse("[[nodes]]\ncpus = 8"), "1: these nodes have no names");
  CHECK_REFUSED(parse("[[nodes]]\nfeatures = [\"a&b\"]"), "cannot be a name");
  CHECK_REFUSED(parse("[planner]\nslack = 25"), "0.25");
  CHECK_REFUSED(parse("[planner]\nslack = nan"), "0.25");
  CHECK_REFUSED(parse("[planner]\npolicy = \"promis\""), "did you mean promise?");
  CHECK_REFUSED(parse("[cluster]\ntimezone = \"Mars/Olympus\""), "not a zone");
  CHECK_REFUSED(parse("[licenses]\nmatlab = -1"), "2: matlab");
}

TEST_CASE("settings that contradict each other are refused") {
  CHECK_REFUSED(parse("[queues.a]\ndefault = true\n[queues.b]\ndefault = true"), "3: both a and b");
  CHECK_REFUSED(parse("[queues.a]\ndefault_time = \"2h\"\nmax_time = \"1h\""), "at most \"1h\"");
  CHECK_REFUSED(parse("[planner]\nwindow = 1\nwindow = 2"), "keep only one");
}

TEST_CASE("text that is not TOML gets the line that was meant") {
  CHECK_REFUSED(parse("[jobs]\nkill_grace = 30s # long"), "write kill_grace = \"30s\"");
  CHECK_REFUSED(parse("[planner]\nwindow: 8"), "write window = 8");
  CHECK_REFUSED(parse("[queues.a]\ndefault = True"), "write default = true");
  CHECK_REFUSED(parse("[cluster]\nname = \u201Cx\u201D"), "curly quotes");
  CHECK_REFUSED(parse("```toml\n[jobs]\n```"), "remove the ``` lines");
  CHECK_REFUSED(parse("; a comment"), "with #");
  CHECK_REFUSED(parse(std::string_view{"\xFF\xFE[\0", 4}), "1: the file is in UTF-16");
  CHECK_REFUSED(parse("\n# Link\xF6ping"), "2: this line is not in UTF-8");
}

TEST_CASE("a file that cannot be read is named") {
  CHECK_REFUSED(read_settings("/nonexistent/rota.toml"), "/nonexistent/rota.toml: No such file");
  CHECK_REFUSED(read_settings("/"), "Is a directory");
  CHECK_REFUSED(read_settings("/dev/zero"), "larger than 4 MiB");
}

}  // namespace
}  // namespace rota::config
