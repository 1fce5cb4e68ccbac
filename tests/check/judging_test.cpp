// What the test cluster cannot show, since all of its hosts are one machine.
#include <doctest/doctest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "check/judges/icr.h"
#include "check/judges/speed.h"
#include "check/tests.h"
#include "check/versions.h"
#include "model/text.h"
#include "refusal.h"

namespace rota::check {
namespace {

// A line for each.
std::string findings_of(const Verdict& verdict) {
  Words lines;
  for (const Finding& finding : verdict.findings()) {
    lines.push_back(compose("{}: {}", named(finding.hosts), finding.evidence));
  }
  return join(lines, "\n");
}

Verdict run(std::string_view name, const Survey& survey, Rule rule = {}) {
  rule.test = &*std::ranges::find(all_tests(), name, &Test::name);
  return rule.test->run(rule, survey);
}

// n1, n2 and so on, at 10.0.0.1 and so on.
Survey equal_nodes(int count) {
  Survey survey;
  for (int i = 1; i <= count; ++i) {
    const std::string address = compose("10.0.0.{}", i);
    survey.hosts.push_back({.name = compose("n{}", i),
                            .compute = true,
                            .address = address,
                            .node = NodeView{.address = address + ":1"},
                            .system = {{"processor", "Able"},
                                       {"cores", "8"},
                                       {"memory", "16384"},
                                       {"cards", "15b3:1017 8086:1521"},
                                       {"addresses", address}}});
  }
  return survey;
}

TEST_CASE("a node with more of everything is fat, and one with less of anything is odd") {
  Survey survey = equal_nodes(8);
  survey.hosts[0].system["memory"] = "65536";
  survey.hosts[1].system["memory"] = "16300";
  survey.hosts[2].system["cards"] = "8086:1521";
  survey.hosts[3].system["memory"] = "65536";
  survey.hosts[3].system["cores"] = "4";
  const Verdict verdict = run("hardware", survey);
  CHECK(findings_of(verdict) ==
        "n3: it lacks the PCI device 15b3:1017 as on n[2,5-8]\n"
        "n4: it has 4 cores, not 8 as on n[2,5-8]");
  CHECK(verdict.note == "fat nodes: n1");
}

TEST_CASE("a fourth fat node is too many, unless it has a sub-cluster of its own") {
  Survey survey = equal_nodes(9);
  for (std::size_t i = 0; i < 4; ++i) survey.hosts[i].system["memory"] = "65536";
  const Rule rule{.keys = {{"most_fat", {"3"}}}};
  CHECK(findings_of(run("hardware", survey, rule)) ==
        "n[1-4]: the sub-cluster main has 4 fat nodes, and may have 3");
  survey.hosts[0].subcluster = "large";
  CHECK(findings_of(run("hardware", survey, rule)).empty());
}

TEST_CASE("two hosts that differ are both named") {
  Survey survey = equal_nodes(2);
  survey.hosts[0].system["kernel"] = "6.1";
  survey.hosts[1].system["kernel"] = "6.2";
  CHECK(findings_of(run("same", survey, {.keys = {{"facts", {"kernel"}}}})) ==
        "n1: kernel is 6.1, but on n2 it is 6.2 (there is no majority)\n"
        "n2: kernel is 6.2, but on n1 it is 6.1 (there is no majority)");
}

std::set<Words> blamed_for(const std::set<std::set<int>>& cuts) {
  Survey survey = equal_nodes(5);
  survey.asker = [&cuts](const Words& /*hosts*/, const Question& question) {
    std::vector<Result<Facts>> answers;
    for (int from = 1; from <= 5; ++from) {
      Facts facts;
      for (const int to : {from % 5 + 1, (from + 1) % 5 + 1}) {
        facts[question.words.at(static_cast<std::size_t>(to) - 1)] =
            cuts.contains({from, to}) ? "silence" : "";
      }
      answers.emplace_back(facts);
    }
    return answers;
  };
  const Verdict verdict = run("network", survey, {.keys = {{"network", {"management"}}}});
  std::set<Words> blamed;
  for (const Finding& finding : verdict.findings()) blamed.insert(finding.hosts);
  return blamed;
}

TEST_CASE("one bad link is told from a host that is cut off") {
  CHECK(blamed_for({}).empty());
  CHECK(blamed_for({{2, 3}}) == std::set{Words{"n2", "n3"}});
  CHECK(blamed_for({{3, 1}, {3, 2}, {3, 4}, {3, 5}}) == std::set{Words{"n3"}});
}

TEST_CASE("a network that could not be tried needs a person") {
  Survey survey = equal_nodes(2);
  for (Host& host : survey.hosts) host.address = "127.0.0.1";
  CHECK(run("network", survey, {.keys = {{"network", {"management"}}}}).open);
}

TEST_CASE("a trial folder that another host made may be closed to this one" *
          doctest::skip(::geteuid() == 0)) {
  std::string folder = "/tmp/rota-check-test-XXXXXX";
  REQUIRE(::mkdtemp(folder.data()) != nullptr);
  ::chmod(folder.c_str(), 0);
  const Result<Facts> marked = answer({.topic = Topic::Mark, .words = {folder}});
  ::rmdir(folder.c_str());
  REQUIRE_FALSE(marked.has_value());
  CHECK(marked.error().kind == ErrorKind::Denied);
}

TEST_CASE("a link in place of the trial folder is not followed") {
  std::string folder = "/tmp/rota-check-test-XXXXXX";
  REQUIRE(::mkdtemp(folder.data()) != nullptr);
  const std::string link = folder + "-link";
  REQUIRE(::symlink(folder.c_str(), link.c_str()) == 0);
  for (const Topic topic : {Topic::Mark, Topic::Marks, Topic::Semantics, Topic::Lock}) {
    CHECK_REFUSED(answer({.topic = topic, .words = {link}}), "is not its maker's alone");
  }
  ::unlink(link.c_str());
  CHECK(::rmdir(folder.c_str()) == 0);
}

TEST_CASE("a node is slow beside the median, and inefficient beside its peak") {
  std::vector<Measurement> speeds;
  for (const double value : {100, 90, 70, 140, 101}) {
    speeds.push_back({"linpack", {compose("n{}", speeds.size() + 1)}, value, "Gflop/s", 200});
  }
  Verdict slow;
  find_slow_nodes(speeds, {}, slow);
  CHECK(findings_of(slow) == "n3: it is slow: 70.0 Gflop/s, where 100.0 is typical");
  Verdict weak;
  find_inefficient(speeds, {.keys = {{"least_efficiency", {"0.4"}}}}, weak);
  CHECK(findings_of(weak) == "n3: 70.0 Gflop/s is 35% of the peak, and should be 40%");
  CHECK(peak_gigaflops({{"flags", "sse2 avx fma"}, {"megahertz", "2500"}}, 4) == 160);
  CHECK(peak_gigaflops({{"megahertz", "2500"}}, 4) == 0);
}

std::string slow_links_among(const std::vector<double>& values, const std::string& what) {
  std::vector<Measurement> links;
  for (int from = 1; from <= 4; ++from) {
    for (int to = from + 1; to <= 4; ++to) {
      links.push_back(
          {what, {compose("n{}", from), compose("n{}", to)}, values.at(links.size()), "u"});
    }
  }
  Verdict verdict;
  find_slow_links(links, {}, verdict);
  return findings_of(verdict);
}

TEST_CASE("a slow link is named, or its node if all of that one's links are slow") {
  CHECK(slow_links_among({90, 100, 100, 95, 100, 80}, "bandwidth").empty());
  CHECK(slow_links_among({100, 10, 100, 100, 100, 100}, "bandwidth") ==
        "n[1,3]: the link between n1 and n3 is slow: 10.0 u, where 100.0 is typical");
  CHECK(slow_links_among({50, 50, 50, 5, 5, 5}, "latency") ==
        "n1: all 3 of its links are slow, such as 50.0 u, where 5.0 is typical");
}

TEST_CASE("rounds hold each pair once, and no host twice at a time") {
  for (std::size_t hosts = 2; hosts <= 9; ++hosts) {
    std::multiset<std::set<std::size_t>> pairs;
    for (const Round& round : plan_rounds(hosts, 100)) {
      std::set<std::size_t> busy;
      for (const auto& [from, to] : round) {
        busy.insert({from, to});
        pairs.insert({from, to});
        CHECK(pairs.count({from, to}) == 1);
      }
      CHECK(busy.size() == 2 * round.size());
      CHECK(*busy.rbegin() < hosts);
    }
    CHECK(pairs.size() == hosts * (hosts - 1) / 2);
  }
  CHECK(plan_rounds(1000, 8).size() == 8);
}

TEST_CASE("a solution that HPL fails is wrong, whatever its residual reads as") {
  const std::string rate = "WR11C2R4  1000  192  2  2  0.05  1.336e+01";
  const std::string test = "||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)= ";
  const auto right = read_hpl_output({rate, test + "0.0072 ...... PASSED"}).value();
  CHECK(right.gigaflops == doctest::Approx{13.36});
  Verdict verdict;
  CHECK(accept_residual(right.residual, {"n1"}, verdict));
  for (const char* end : {"9120.5 ...... FAILED", "-nan ...... FAILED", "***** ...... FAILED"}) {
    CHECK_FALSE(accept_residual(read_hpl_output({rate, test + end}).value().residual, {}, verdict));
  }
  CHECK_FALSE(read_hpl_output({rate}).has_value());
}

TEST_CASE("a version joins those in /etc/intel/icr, and the rest of the file stays") {
  CHECK(with_version("", "1.3.1").value() == "CLUSTER_READY_VERSION=1.3.1\n");
  CHECK(with_version("# ours\nexport CLUSTER_READY_VERSION='1.2:1.3.1'\nSITE=\"a b\"", "1.3.1")
            .value() == "# ours\nSITE=\"a b\"\nCLUSTER_READY_VERSION=1.3.1:1.2\n");
  CHECK_REFUSED(with_version("A=1\r\n", "1.3.1"), "icr:1: the line ends in CR");
  CHECK_REFUSED(with_version("\nA = 1\n", "1.3.1"), "icr:2: 'A = 1' is not NAME=VALUE");
  CHECK_REFUSED(with_version("A=1; reboot\n", "1.3.1"), "is not NAME=VALUE");
}

TEST_CASE("versions compare number by number") {
  CHECK(first_version("openjdk version \"17.0.9\" 2023-10-17") == "17.0.9");
  CHECK(is_at_least("5.36.0", "5.8.8"));
  CHECK(is_at_least("4.1", "4.1.0"));
  CHECK_FALSE(is_at_least("2.6.9", "2.6.32"));
}

}  // namespace
}  // namespace rota::check
