#include "config/config.h"
#include "config/findings.h"
#include "refusal.h"

namespace rota::config {
namespace {

using namespace std::chrono_literals;
using Names = std::vector<std::string>;

Result<Settings> parse_rules(std::string_view text) { return parse_settings(text, "f"); }

std::string findings_in(const std::string& text) {
  const Result<Settings> settings = parse_rules(text);
  if (!settings) return "refused: " + settings.error().message;
  std::string all;
  for (const Finding& finding : review(*settings)) all += format_finding("f", finding) + "\n";
  return all;
}

#define CHECK_FINDS(text, words) \
  CHECK(doctest::String{findings_in(text).c_str()} == doctest::Contains(words))

constexpr std::string_view kEveryRule = R"([[rights]]
who = "students"
during = ["off_peak", "Wed 12:00-13:00"]
cluster = ["rota", "other"]
max_nodes = 0
reserve = { max_nodes = 8, max_time = "3h" }
[[rights]]
who = "*"
max_time = "15m"
reserve = true
max_running = 1
max_queued = 2
max_reservations = 3
[queues.night]
nodes = "n[1-2]"
who = ["students", "@staff"]
hours = "off_peak"
default_nodes = 1
default_memory = "1G"
max_cpus = 2
max_queued = 9
max_running_per_user = 3
max_queued_per_user = 4
max_running_nodes = 5
whole_nodes = true
priority = -6
urgent = true
preemptible = false
[groups]
students = ["lisa", "@unix"]
[periods]
off_peak = ["Mon-Fri 00:00-08:00", "Sat-Sun"]
[priority]
size = 1
age = 2
fair_share = 3
half_life = "1d"
users = { lisa = -1000000 }
groups = { students = 5 }
applications = { "a.out" = 6 }
[projects.p1]
members = "students"
description = "Tides"
grant = { cpu_hours = 0.001, per = "week" }
quota = { soft = 2, hard = 3 }
[projects.p2]
members = "*"
quota = { hard = 1 }
[accounting]
require_project = true
soft_signal = "sigusr1"
hard_signal = 40
hard_interval = "1s"
[notices]
terminal = false
mail = false
mail_domain = "example.org"
script = "/bin/tell"
)";

TEST_CASE("every rule reaches its setting") {
  const Settings settings = parse_rules(kEveryRule).value();
  const Right& first = settings.rights.at(0);
  CHECK(first.during == "off_peak; Wed 12:00-13:00");
  CHECK(first.hours == parse_week_hours("Mon-Fri 0-8; Sat-Sun; Wed 12-13").value());
  CHECK((first.clusters == Names{"rota", "other"} && first.jobs == Allowance{0, {}}));
  CHECK((first.reserve == Allowance{8, 3h}));
  const Right& all = settings.rights.at(1);
  CHECK((all.jobs == Allowance{{}, 15min} && all.reserve == Allowance{}));
  CHECK((all.max_running == 1 && all.max_queued == 2 && all.max_reservations == 3));
  const QueueSettings& queue = settings.queues.at(1);
  CHECK((queue.nodes == Names{"n1", "n2"} && queue.who == Names{"students", "@staff"}));
  CHECK(queue.hours == settings.periods.at(0).hours);
  CHECK((queue.default_nodes == 1 && queue.default_memory == 1024 && queue.max_cpus == 2));
  CHECK((queue.max_queued == 9 && queue.max_running_per_user == 3));
  CHECK((queue.max_queued_per_user == 4 && queue.max_running_nodes == 5 && queue.whole_nodes));
  CHECK((queue.priority == -6 && queue.urgent && queue.preemptible == false));
  CHECK(settings.groups.at(0).members == Names{"lisa", "@unix"});
  const PrioritySettings& terms = settings.priority;
  CHECK((terms.size == 1 && terms.age == 2 && terms.fair_share == 3 && terms.half_life == 24h));
  CHECK((terms.users.at(0).points == -1'000'000 && terms.groups.at(0).points == 5));
  CHECK(terms.applications.at(0).name == "a.out");
  const Project& project = settings.projects.at(0);
  CHECK((project.name == "p1" && project.description == "Tides"));
  CHECK((project.grant == 3600ms && project.per == GrantPeriod::Week));
  CHECK((project.soft_quota == 2h && project.hard_quota == 3h));
  CHECK((!settings.projects.at(1).grant && settings.projects.at(1).per == GrantPeriod::Month));
  const AccountingSettings& books = settings.accounting;
  CHECK((books.require_project && books.soft_signal == 10 && books.hard_signal == 40));
  CHECK(books.hard_interval == 1s);
  CHECK((!settings.notices.terminal && !settings.notices.mail));
  CHECK((settings.notices.mail_domain == "example.org" && settings.notices.script == "/bin/tell"));
  CHECK(findings_in(std::string{kEveryRule}).empty());
}

TEST_CASE("every key and heading has its line") {
  const Settings settings = parse_rules(kEveryRule).value();
  CHECK(line_of(settings, "rights.0") == 1);
  CHECK(line_of(settings, "rights.0.reserve.max_nodes") == 6);
  CHECK(line_of(settings, "rights.1.max_nodes") == 7);
  CHECK(line_of(settings, "queues.night") == 14);
  CHECK(line_of(settings, "queues.night.hours") == 17);
  CHECK(line_of(settings, "projects.p1.quota.hard") == 45);
}

TEST_CASE("main goes when another queue is the default, unless the file names it") {
  const Settings settings = parse_rules("[queues.a]\n[queues.b]\ndefault = true").value();
  CHECK((settings.queues.size() == 2 && settings.queues.at(0).name == "a"));
}

TEST_CASE("a wrong rule gets its line and its cure") {
  CHECK_REFUSED(parse_rules("[[rights]]\nmax_nodes = 1"), "f:1: these rights are nobody's");
  CHECK_REFUSED(parse_rules("[[rights]]\nwho = ['a', 'b']"), "make a group");
  CHECK_REFUSED(parse_rules("[[rights]]\nwho = 'a'\nreserve = { max_node = 1 }"),
                "3: reserve: it has no key 'max_node'; did you mean max_nodes?");
  CHECK_REFUSED(parse_rules("periods.night = '22-6'\n[[rights]]\nwho = 'a'\nduring = 'nigth'"),
                "4: during: there is no period 'nigth'; did you mean night?");
  CHECK_REFUSED(parse_rules("[queues.a]\nhours = 'weekend'"), "add it under [periods]");
  CHECK_REFUSED(parse_rules("[queues.a]\nhours = 'Mon-Fry'"), "'Fry' is not a day");
  CHECK_REFUSED(parse_rules("[queues.a]\nhours = []"), "it is empty");
  CHECK_REFUSED(parse_rules("[queues.a]\nwho = []"), "names nobody");
  CHECK_REFUSED(parse_rules("[priority.users]\nann = 1000001"), "for ann, it must be");
  CHECK_REFUSED(parse_rules("[priority.applications]\na.out = 1"), "in quotes");
  CHECK_REFUSED(parse_rules("[projects.p]\ngrant = 15"), "cpu_hours = 1500");
  CHECK_REFUSED(parse_rules("[projects.p]\ngrant.cpu_hours = nan"), "number of CPU-hours");
  CHECK_REFUSED(parse_rules("[projects.p]\ngrant.per = 'monthly'"), "did you mean month?");
  CHECK_REFUSED(parse_rules("[accounting]\nsoft_signal = 'USR9'"), "a signal's name");
  CHECK_REFUSED(parse_rules("[notices]\nmail_domain = \"a\\nBcc: b\""), "not a domain");
}

TEST_CASE("rules that contradict each other are refused") {
  const std::string ann = "[[rights]]\nwho = 'ann'\n";
  CHECK_REFUSED(parse_rules(ann + ann), "3: these rights of ann contradict those on line 1");
  CHECK_REFUSED(parse_rules(ann + "cluster = 'a'\n" + ann + "cluster = ['a', 'b']"), "contradict");
  CHECK(findings_in(ann + ann + "cluster = 'rota'").empty());
  CHECK(parse_rules(ann + "cluster = 'a'\n" + ann + "cluster = 'b'"));
  CHECK_REFUSED(
      parse_rules(ann + "during = 'Fri-Sat'\nmax_nodes = 1\n" + ann + "during = 'Sat-Sun'"),
      "on line 1 during Sat;");
  CHECK(parse_rules(ann + "during = 'Fri-Sat'\n" + ann + "during = 'Sat-Sun'"));
  CHECK_REFUSED(parse_rules(ann + "during = 'Sat'\nmax_running = 1"),
                "4: max_running holds all week");
  CHECK_REFUSED(parse_rules("[projects.p]\nquota = { soft = 2, hard = 1 }"), "2: the soft quota");
  CHECK_REFUSED(parse_rules("[projects.p]\ngrant.per = 'day'\nquota.per = 'week'"), "one period");
  CHECK_REFUSED(parse_rules("[queues.a]\nmax_nodes = 1\ndefault_nodes = 2"), "3: default_nodes");
  CHECK_REFUSED(parse_rules("[queues.a]\nmax_memory = '1G'\ndefault_memory = '2G'"),
                "at most \"1G\"");
  CHECK_REFUSED(parse_rules("[queues.a]\nmax_queued = 1\nmax_queued_per_user = 2"), "at most 1");
  CHECK_REFUSED(parse_rules("[queues.a]\nurgent = true\npreemptible = true"), "both urgent");
  CHECK_REFUSED(parse_rules("[groups]\nall = ['some']\nsome = ['a']"), "2: the group all holds");
}

TEST_CASE("rights that never hold are found") {
  const std::string ann = "[[rights]]\nwho = 'ann'\n";
  CHECK_FINDS("[[nodes]]\nnames = 'n1'\ncpus = 8\n[queues.w]\nwhole_nodes = true\nmax_cpus = 2",
              "f:6: warning: w gives whole nodes");
  CHECK_FINDS(ann + ann + "during = 'Mon-Sun'", "f:1: warning: these rights of ann never hold");
  CHECK_FINDS(ann + "during = 'Sat-Sun'\n" + ann + "during = 'Sat'", "f:4: warning: these rights");
  const std::string staff = "[[rights]]\nwho = 'staff'\n";
  CHECK_FINDS("groups.staff = ['ann']\n" + staff + ann, "f:2: warning: these rights of staff");
  CHECK(findings_in("groups.staff = ['ann', 'bob']\n" + staff + ann).empty());
  CHECK(findings_in("groups.staff = ['ann']\n" + staff + ann + "during = 'Sat'").empty());
  CHECK_FINDS(
      "groups = { staff = ['ann'], all = ['ann', 'bob'] }\n[[rights]]\nwho = 'all'\n" + staff,
      "rights of staff never hold");
  CHECK_FINDS(ann + "cluster = 'other'", "f:3: note: these rights are for other");
}

TEST_CASE("a time longer than its period is fine only if the adjoining hours allow it") {
  const std::string night = "[[rights]]\nwho = 'ann'\nduring = '22:00-06:00'\nmax_time = '12h'\n";
  CHECK_FINDS(night + "[[rights]]\nwho = '*'\nmax_time = '1h'",
              "f:4: warning: no job of ann can last 12h, since the hours that allow it last 8h");
  CHECK(findings_in(night + "[[rights]]\nwho = '*'\nmax_time = '12h'\nmax_nodes = 1").empty());
  CHECK_FINDS(night, "f:1: note: no rights hold for ann during Mon-Sun 06:00-22:00");
  CHECK_FINDS(night + "reserve = { max_time = '9h' }", "f:5: warning: no reservation of ann");
}

TEST_CASE("other rules that can never match are found") {
  CHECK_FINDS("[queues.a]\nhours = '12:00-12:30'", "f:1: warning: a job of 1h, the default_time");
  CHECK_FINDS("[[nodes]]\nnames = 'n[1-2]'\n[queues.a]\nnodes = 'n[2-4]'",
              "f:4: warning: no [[nodes]] names n[3-4]");
  CHECK(findings_in("[queues.a]\nnodes = 'n[2-4]'").empty());
  CHECK_FINDS("[groups]\na = []", "f:2: warning: the group a is empty");
  CHECK_FINDS("[projects.p]", "nobody can use the project p");
  const std::string group = "groups.students = ['lisa']\n[[rights]]\n";
  for (const std::string slip : {"student", "studnets", "Students", "studants"}) {
    CHECK_FINDS(compose("{}who = '{}'", group, slip), "did you mean students?");
  }
  CHECK(findings_in(group + "who = 'student1'").find("warning") == std::string::npos);
  CHECK_FINDS("planner.policy = 'easy'\n[priority]\nage = 1", "f:2: warning: the policy easy");
  CHECK_FINDS("[priority.groups]\nstaff = 1", "f:2: warning: there is no group staff");
  CHECK_FINDS("[periods]\nnight = '22-6'", "f:2: warning: nothing uses the period night");
  CHECK(findings_in("queues.a.hours = 'b'\n[periods]\na = 'Sat'\nb = ['a', 'Sun']").empty());
  CHECK_FINDS("accounting.require_project = true", "there is none");
}

}  // namespace
}  // namespace rota::config
