#include "config/config.h"
#include "model/bind_text.h"
#include "refusal.h"

namespace rota::config {
namespace {

using namespace std::chrono_literals;
using Words = std::vector<std::string>;

Result<Settings> parse_site(std::string_view text) { return parse_settings(text, "rota.toml"); }
SiteSettings site(std::string_view text) { return parse_site(text).value().site; }

TEST_CASE("the switches that a file leaves out stay undecided") {
  const SiteSettings empty = site("[containment]\n");
  CHECK_FALSE(empty.jobs.containment.cgroups.has_value());
  CHECK_FALSE(empty.reserved_memory.has_value());
}

TEST_CASE("the keys about jobs on nodes reach their settings") {
  const SiteSettings read = site(R"(
    [containment]
    cgroups = true
    bind_cpus = false
    private_tmp = true
    max_processes = 500
    scratch = "/local/"
    reserved_memory = 0
    binds = ["/data:/sets:ro", "/opt"]
    [hooks]
    before_job = "/etc/rota/before"
    after_job = ""
    timeout = "5s"
  )");
  const ContainmentSettings& limits = read.jobs.containment;
  CHECK((limits.cgroups == true && limits.bind_cpus == false && limits.private_tmp == true));
  CHECK((limits.max_processes == 500 && limits.scratch == "/local" && read.reserved_memory == 0));
  CHECK(limits.binds == std::vector<BindMount>{{"/data", "/sets", true}, {"/opt", "/opt", false}});
  const HookSettings& hooks = read.jobs.hooks;
  CHECK((hooks.before_job == "/etc/rota/before" && hooks.after_job.empty() && hooks.timeout == 5s));
}

TEST_CASE("the keys about health reach their settings") {
  const HealthSettings health = site(R"(
    [health]
    interval = "2m"
    timeout = "3s"
    after_jobs = false
    mounts = "/home"
    min_free = { "/tmp" = "1G" }
    max_clock_skew = "4s"
    scripts = ["/a", "/b c"]
    suspect_time = 0
    notify_mail = ["root", "ops+rota@example.org"]
    notify_script = "/tell"
  )")
                                    .health;
  CHECK((health.interval == 2min && health.timeout == 3s && health.max_clock_skew == 4s));
  CHECK((!health.after_jobs && health.suspect_time == 0s && health.notify_script == "/tell"));
  CHECK((health.mounts == Words{"/home"} && health.scripts == Words{"/a", "/b c"}));
  CHECK((health.min_free.at(0).path == "/tmp" && health.min_free.at(0).free == 1024));
  CHECK(health.notify_mail == Words{"root", "ops+rota@example.org"});
}

TEST_CASE("access, operations and networks reach their settings, in the order written") {
  const SiteSettings read = site(R"(
    [cluster]
    shared_files = false
    certificate_lifetime = "30d"
    [access]
    admins = ["ann", "@wheel"]
    public_jobs = true
    [operations.space]
    description = "free space"
    command = " df  -h /tmp"
    [operations.clear]
    command = ["/bin/sh", "-c", "kill -9 -1"]
    as_root = true
    timeout = "5s"
    [networks.ib]
    subnet = "fd00:1::/64"
    suffix = "-ib"
  )");
  CHECK((!read.shared_files && read.certificate_lifetime == 720h && read.public_jobs));
  CHECK(read.admins == Words{"ann", "@wheel"});
  const Operation& space = read.operations.at(0);
  CHECK((space.name == "space" && space.description == "free space" && !space.as_root));
  CHECK(space.command == Words{"df", "-h", "/tmp"});
  const Operation& clear = read.operations.at(1);
  CHECK((clear.command.at(2) == "kill -9 -1" && clear.as_root && clear.timeout == 5s));
  const Network& network = read.networks.at(0);
  CHECK((network.name == "ib" && network.subnet == "fd00:1::/64" && network.suffix == "-ib"));
}

TEST_CASE("the limits of queues and nodes reach their settings") {
  const Settings settings = parse_site(R"(
    [[nodes]]
    names = "n1"
    scratch = "1T"
    max_jobs = 2
    [queues.main]
    max_nodes = 3
    max_tasks = 4
    max_memory = "5G"
    max_running = 6
  )")
                                .value();
  CHECK((settings.nodes.at(0).scratch == 1 << 20 && settings.nodes.at(0).max_jobs == 2));
  const QueueSettings& queue = settings.queues.at(0);
  CHECK((queue.max_nodes == 3 && queue.max_tasks == 4));
  CHECK((queue.max_memory == 5120 && queue.max_running == 6));
}

TEST_CASE("paths must be absolute and plain") {
  CHECK_REFUSED(parse_site("[hooks]\nbefore_job = 'x.sh'"),
                "2: before_job: 'x.sh' is not an absolute");
  CHECK_REFUSED(parse_site("[health]\nscripts = ['/a', '~/b']"), "'~/b' is not an absolute");
  CHECK_REFUSED(parse_site("[health]\nmounts = [\"/a\\nb\"]"), "control characters");
  CHECK_REFUSED(parse_site("[health]\nmounts = [\"/a\\u0000b\"]"), "NUL");
  CHECK_REFUSED(parse_site("[health]\nmin_free = { tmp = '1G' }"), "not an absolute");
  CHECK_REFUSED(parse_site("[health]\nmin_free = { '/tmp' = 5 }"), "for /tmp, 5 has no unit");
  CHECK_REFUSED(parse_site("[health]\nmin_free = '1G'"), "each folder a size");
  CHECK_REFUSED(parse_site("[containment]\nbinds = ['/a:b']"), "not an absolute");
  CHECK_REFUSED(parse_site("[containment]\nbinds = ['/a:/']"), "hide everything");
}

TEST_CASE("a mail address cannot be an option, a file, a pipe or two addresses") {
  for (const char* text : {"-oQ/tmp", "/etc/passwd", "|cat", "a, b", "a@b@c", "@b", ""}) {
    CAPTURE(text);
    CHECK_REFUSED(parse_site(compose("[health]\nnotify_mail = '{}'", text)), "not a mail address");
  }
  CHECK_REFUSED(parse_site("[access]\nadmins = 'ann, bob'"), "write a list");
  CHECK_REFUSED(parse_site("[access]\nadmins = ['@']"), "not a user or a group");
}

TEST_CASE("a subnet is an address with a prefix, and no host's bits") {
  const auto subnet = [](const char* text) {
    return parse_site(compose("[networks.a]\nsubnet = '{}'", text));
  };
  CHECK(subnet("0.0.0.0/0"));
  CHECK(subnet("::1/128"));
  for (const char* text : {"10.1.0.0", "10.1/16", "10.1.0.0/33", "fd00::/129", "10.0.0.0/", "/8"}) {
    CAPTURE(text);
    CHECK_REFUSED(subnet(text), "is not a subnet");
  }
  CHECK_REFUSED(subnet("10.1.200.5/17"), "its subnet is \"10.1.128.0/17\"");
  CHECK_REFUSED(subnet("fd00:1::7/64"), "its subnet is \"fd00:1::/64\"");
  CHECK_REFUSED(parse_site("\n[networks.a]\nsuffix = '-a'"), "2: [networks.a] has no subnet");
  CHECK_REFUSED(parse_site("[networks.a]\nsuffix = ' a'"), "cannot end a host name");
}

TEST_CASE("a command that needs a shell must name one") {
  CHECK_REFUSED(parse_site("[operations.a]\ncommand = 'ps | wc'"), "'|' would not work");
  CHECK_REFUSED(parse_site("[operations.a]\ncommand = 'kill $PID'"), "write a list");
  CHECK_REFUSED(parse_site("[operations.a]\ncommand = ['./tool']"), "not an absolute");
  CHECK_REFUSED(parse_site("[operations.a]\ncommand = []"), "it is empty");
  CHECK_REFUSED(parse_site("[operations.a]\nas_root = true"), "1: [operations.a] has no command");
  CHECK_REFUSED(parse_site("[operations]\na = 'df'"),
                "2: write a heading such as [operations.NAME]");
  CHECK_REFUSED(parse_site("[operations.'a b']\ncommand = 'df'"), "cannot be a name");
}

TEST_CASE("a key under the wrong heading is sent to each that has it") {
  CHECK_REFUSED(parse_site("[access]\ntimeout = '1s'"),
                "under [hooks] or [health] or [operations.NAME]");
}

TEST_CASE("a bind reads back as it is printed") {
  for (const BindMount& bind : {BindMount{"/a", "/b", true}, BindMount{"/a", "ro", false}}) {
    CHECK(parse_bind(format_bind(bind)).value() == bind);
  }
}

}  // namespace
}  // namespace rota::config
