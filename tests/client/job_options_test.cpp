#include <sys/resource.h>

#include <algorithm>
#include <csignal>

#include "client/option_values.h"
#include "client/submitting.h"

namespace rota::client {
namespace {

using namespace std::chrono_literals;

Result<wire::SubmitRequest> with(std::string_view options) {
  std::vector<std::string> words;
  for (const std::string_view word : split(options, ' ')) words.emplace_back(word);
  words.emplace_back("job.sh");
  return prepare(words);
}
Shape shape(std::string_view options) { return accepted(with(options)).spec.shape; }
Payload payload(std::string_view options) { return accepted(with(options)).payload; }

TEST_CASE("options fill in the shape") {
  CHECK(shape("-N 2-8 -n 16 -c 4 --exclusive -L a,b:3") == Shape{.min_nodes = 2,
                                                                 .max_nodes = 8,
                                                                 .tasks = 16,
                                                                 .cpus_per_task = 4,
                                                                 .sharing = Sharing::Exclusive,
                                                                 .licenses = {{"a", 1}, {"b", 3}}});
  CHECK(shape("-s").sharing == Sharing::TimeShared);
  CHECK(shape("--mem-per-cpu=0").memory_per_node == 0);
  CHECK(shape("-N 4 -n 2").max_nodes == 2);
}

TEST_CASE("an option of Rota's own takes no abbreviation from one of Slurm's") {
  CHECK(accepted(with("--be now+1h")).spec.begin);
}

TEST_CASE("--begin takes Slurm's dates, which have the month first") {
  const auto begin = [](std::string_view when) {
    return accepted(with(compose("-b {}", when))).spec.begin;
  };
  for (const char* date : {"01/09/35", "01.09.35", "010935", "1/9/2035"}) {
    CHECK(begin(date) == begin("2035-01-09"));
  }
  CHECK(begin("01/09/35-10:30") == begin("2035-01-09T10:30"));
  CHECK(begin("01/31") > wall_clock() - 25h);
  CHECK(has(refusal(with("-b 13/01/35")), "'13/01/35' is not a valid time"));
}

TEST_CASE("scratch has two names") {
  CHECK(shape("--tmp=20G").scratch_per_node == 20480);
  CHECK(shape("--scratch 500").scratch_per_node == 500);
  CHECK(has(refusal(with("--tmp=lots")), "--tmp"));
}

TEST_CASE("--nice lowers the priority that --priority sets") {
  const auto priority = [](std::string_view options) {
    return accepted(with(options)).spec.priority;
  };
  CHECK(priority("--priority -7") == -7);
  CHECK(priority("--priority=+7") == 7);
  CHECK(priority("--priority=top") == kMaxPriority);
  CHECK(priority("--nice") == -100);
  CHECK(priority("--nice=-3") == 3);
  CHECK(priority("--nice=2147483645") == -kMaxPriority);
  CHECK(has(refusal(with("--priority=high")), "whole number"));
  CHECK(has(refusal(with("--priority=1 --nice=1")), "contradicts --priority"));
}

TEST_CASE("binds add up, and the last on a target wins") {
  const auto binds = [](std::string_view options) { return accepted(with(options)).spec.binds; };
  using Binds = std::vector<BindMount>;
  CHECK(binds("--bind /a:ro,/b//c/:./d --bind=/e:d:rw") ==
        Binds{{"/a", "/a", true}, {"/e", "d", false}});
  CHECK(binds("--bind /a --bind=").empty());
  CHECK(has(refusal(with("--bind data")), "relative"));
  CHECK(has(refusal(with("--bind /a:../b")), "'..'"));
  CHECK(has(refusal(with("--bind /a:.")), "hide everything"));
  CHECK(has(refusal(with("--bind /a:b:c")), "SOURCE[:TARGET][:ro]"));
  CHECK(has(refusal(with("--bind /a::ro")), "SOURCE[:TARGET][:ro]"));
}

TEST_CASE("staging implies that no files are shared") {
  const wire::SubmitRequest staged = accepted(with("--stage-in job.sh"));
  CHECK((staged.spec.no_shared_files && staged.payload.files.size() == 1));
  CHECK(accepted(with("--stage-out a,b --stage-out c")).spec.stage_out ==
        std::vector<std::string>{"a", "b", "c"});
  CHECK(accepted(with("--no-shared-files")).spec.no_shared_files);
}

TEST_CASE("a hook must be a program, unless it may be on the nodes alone") {
  CHECK(accepted(with("--before-job /bin/sh")).spec.warnings.empty());
  CHECK(has(accepted(with("--after-job /no/such/hook")).spec.warnings.at(0), "not on this host"));
  CHECK(has(refusal(with("--before-job absent")), "No such file"));
  CHECK(has(refusal(with("--before-job job.sh")), "chmod +x"));
  CHECK(has(refusal(with("--after-job /")), "not a file"));
}

TEST_CASE("an update checks only the paths that it changes") {
  const JobSpec earlier{.directory = "/no/such/folder", .output = "out", .before_hook = "/no/hook"};
  JobRequest request{.spec = earlier, .earlier = &earlier};
  CHECK(finish_spec(request).value().warnings.empty());
  request.spec.output = "other";
  CHECK_FALSE(finish_spec(request));
}

TEST_CASE("GPUs are spread evenly or refused") {
  CHECK(shape("--gres=gpu").gpus_per_node == 1);
  CHECK(shape("--gres=gpu:2") == Shape{.gpus_per_node = 2});
  CHECK(shape("-G 4") ==
        Shape{.min_nodes = 1, .max_nodes = 1, .gpus_per_node = 4, .gpus_to_spread = 4});
  CHECK(shape("--gres=FPGA:2") == Shape{.gpus_per_node = 2, .device_kind = "fpga"});
  CHECK(shape("-G 4 -N 2").gpus_per_node == 2);
  CHECK(shape("-G 4 --gpus-per-node=2").min_nodes == 2);
  CHECK(shape("--gpus-per-task=2 --gpus-per-node=4") ==
        Shape{.tasks_per_node = 2, .gpus_per_task = 2});
  CHECK(has(refusal(with("--gpus-per-task=2 --gpus-per-node=3")), "does not add up"));
  CHECK(has(refusal(with("-G 3 -N 2")), "-N 2 --gpus-per-node=2"));
  CHECK(shape("--gres=gpu:a100:2") == shape("--gres=gpu:2 -C a100"));
  CHECK(shape("-G a100:4 --gpus-per-node=2") == shape("-G 4 --gpus-per-node=2 -C a100"));
  CHECK(has(refusal(with("-G a100:1,v100:1")), "one type"));
  CHECK(accepted(prepare({"--gres=gpu:1", "job.sh"}, "#SBATCH -G a100:4\n")).spec.shape ==
        Shape{.gpus_per_node = 1});
}

TEST_CASE("a constraint is a conjunction of choices") {
  CHECK(format_constraint(shape("-C a,b").features) == "a&b");
  CHECK(shape("-C a|b").features == std::vector<std::vector<std::string>>{{"a", "b"}});
  CHECK(format_constraint(shape("-C (a|b)&c").features) == "(a|b)&c");
  for (const char* text : {"a|b&c", "[a|b]", "a*2", "a&", "(a&b)|c"}) {
    CHECK_FALSE(parse_constraint(text).has_value());
  }
}

TEST_CASE("a warning signal goes to the steps unless it says B") {
  CHECK(parse_warning_signal("USR1") == WarningSignal{SIGUSR1, 60s, SignalScope::Steps});
  CHECK(parse_warning_signal("B:sigusr2@30") == WarningSignal{SIGUSR2, 30s, SignalScope::Script});
  CHECK(parse_warning_signal("15@2m") == WarningSignal{SIGTERM, 2min, SignalScope::Steps});
  CHECK(accepted(with("--signal B:USR2@30")).spec.warning_signal.has_value());
  for (const char* text : {"", "0", "99", "USR3", "R:USR1", "USR1@"}) {
    CHECK_FALSE(parse_warning_signal(text).has_value());
  }
}

TEST_CASE("--export selects the environment") {
  ::setenv("KEPT", "old", 1);
  const auto count = [](const Payload& from, const char* entry) {
    return std::count(from.environment.begin(), from.environment.end(), entry);
  };
  CHECK(count(payload("-H"), "KEPT=old") == 1);
  CHECK_FALSE(payload("-H").login_environment);
  CHECK(count(payload("--export=ALL,KEPT=new"), "KEPT=old") == 0);
  CHECK(count(payload("--export=ALL,KEPT=new"), "KEPT=new") == 1);
  CHECK(payload("--export=KEPT,UNSET_HERE,B='x,y'").environment ==
        std::vector<std::string>{"KEPT=old", "B=x,y"});
  for (const char* option : {"--export=NONE", "--login"}) {
    CHECK(payload(option).environment.empty());
    CHECK(payload(option).login_environment);
  }
  CHECK_FALSE(payload("--export=NIL").login_environment);
  ::unsetenv("KEPT");
}

TEST_CASE("--propagate selects the resource limits") {
  rlimit stack{};
  ::getrlimit(RLIMIT_STACK, &stack);
  CHECK(payload("--propagate=stack").limits ==
        std::vector<ResourceLimit>{{RLIMIT_STACK, stack.rlim_cur}});
  CHECK(payload("--propagate=NONE").limits.empty());
  CHECK(payload("--propagate").limits.size() == payload("-H").limits.size());
  CHECK(has(refusal(with("--propagate=HEAP")), "STACK"));
}

TEST_CASE("a request that can never run is refused with one that could") {
  CHECK(refusal(with("-N 2 -n 9 --ntasks-per-node=4")).ends_with("write -N 3 or -n 8"));
  CHECK(refusal(with("-N 1 -w n[1-2]")).ends_with("write -N 2"));
  CHECK(has(refusal(with("-w n1 -x n[1-2]")), "excludes it"));
  CHECK(has(refusal(with("--exclusive --shared")), "contradicts"));
  CHECK(refusal(with("-D /no/such")).ends_with("mkdir -p /no/such"));
  CHECK(refusal(with("-e /no/such/%j.err")).ends_with("mkdir -p /no/such"));
  CHECK(has(refusal(with("-o .")), "is a folder"));
  CHECK(has(refusal(with("-n 99999999999999999999999")), "limit"));
  CHECK(has(refusal(with("-J " + std::string(2000, 'x'))), "1024"));
  CHECK(with("-o %j/made-later.out").has_value());
}

TEST_CASE("an option that would move the job is never ignored") {
  CHECK(refusal(with("--switches=2")).starts_with("--switches: Rota does not support"));
  CHECK(refusal(with("-m arbitrary")).starts_with("--distribution: "));
  CHECK(accepted(with("-m block")).spec.warnings.empty());
}

TEST_CASE("a command is quoted into a script") {
  const wire::SubmitRequest command = accepted(prepare({"--", "/bin/echo", "$(id); x"}));
  CHECK(command.payload.script == "#!/bin/sh\nexec /bin/echo '$(id); x'\n");
  CHECK(command.spec.name == "echo");
  CHECK(accepted(prepare({"--wrap", "a; b"})).payload.script == "#!/bin/sh\na; b\n");
  CHECK(has(refusal(prepare({"--wrap", "echo", "x"})), "in quotes"));
  CHECK(accepted(prepare({"--", "./job.sh"}, "#SBATCH -N2\n")).spec.warnings.size() == 1);
}

}  // namespace
}  // namespace rota::client
