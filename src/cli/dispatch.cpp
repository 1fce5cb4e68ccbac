#include "cli/dispatch.h"

#include <unistd.h>

#include <array>

#include "cli/commands.h"
#include "cli/complete/complete.h"
#include "cli/output.h"
#include "cli/run.h"
#include "cli/session/commands.h"
#include "client/locate.h"
#include "model/text.h"
#include "model/version.h"

namespace rota::cli {
namespace {

struct Subcommand {
  std::string_view name;
  // Null for one in `program`, which holds what would slow this program's start.
  int (*main)(const std::vector<std::string>&) = nullptr;
  std::string_view help;
  std::string_view other_words;  // What people who know other tools may try, between spaces.
  std::string_view heading;      // Of the group that it opens.
  std::string_view program = "rota-tools";
};

constexpr Subcommand in_admin(std::string_view name, std::string_view help,
                              std::string_view other_words) {
  return {name, nullptr, help, other_words, "", "rota-admin"};
}

constexpr auto kSubcommands = std::to_array<Subcommand>({
    {"submit", submit, "queue a script or a command, and get a promise", " sbatch qsub batch ",
     "Start jobs"},
    {"run", run, "run a program on the cluster, here in the terminal", " srun "},
    {"build", build, "compile in the build queue, and then queue the run", " make "},
    {"shell", shell, "get a shell in a new job, or in one that runs",
     " salloc interactive login ssh "},
    {"when", when, "ask when a job would start, without submitting it", " quote estimate "},
    {"cc", nullptr, "compile a program for an MPI or a numerical library", " mpicc gcc compile "},
    {"queue", queue, "list the jobs that wait or run", " squeue qstat list ls jobs ps status ",
     "Watch jobs"},
    {"show", show, "print everything about a job", " info describe scontrol "},
    {"why", why, "say what a job waits for", " explain "},
    {"logs", logs, "print a job's output", " tail output cat "},
    {"wait", wait, "wait for jobs to end", ""},
    {"history", history, "list the jobs that have ended", " sacct "},
    {"cancel", cancel, "stop jobs", " scancel qdel kill rm delete ", "Change jobs"},
    {"hold", hold, "keep waiting jobs from starting", " pause qhold "},
    {"release", release, "let held jobs start", " resume qrls "},
    {"requeue", requeue, "run jobs again from the start", " rerun restart retry "},
    {"signal", signal, "send a signal to running jobs", ""},
    {"update", update, "change a job's request", " edit alter modify qalter "},
    {"preempt", preempt, "have running jobs save their state and wait again",
     " checkpoint suspend "},
    {"op", op, "run one of the site's operations on your nodes", " operation operations "},
    {"rights", rights, "show what the site allows you", " crinfo limits qos ", "Your share"},
    {"reserve", reserve, "book nodes for a set time, or list the bookings",
     " reservation reservations book maintenance "},
    {"usage", usage, "show what projects were granted and have used",
     " projinfo sreport sshare quota "},
    {"message", message, "write to the admins or to users, or read your messages",
     " messages mail write wall "},
    {"defaults", defaults, "keep your usual options", " crsetdef default "},
    {"cp", nullptr, "copy files between a laptop and your folder", " upload download ", "",
     "rota-web"},
    {"up", nullptr, "start a personal cluster on this machine", " start ", "The cluster"},
    {"down", nullptr, "stop it", " stop "},
    {"nodes", nodes, "list the nodes", " sinfo pbsnodes hosts "},
    {"clusters", clusters, "list the clusters that this host reaches", " cluster "},
    {"device", device, "show and control GPUs and other coprocessors", " gpu gpus devices "},
    {"web", nullptr, "serve the cluster to browsers, or sign in to it",
     " gui portal browser token ", "", "rota-web"},
    {"simulate", nullptr, "replay a workload through the planner", " replay "},
    {"init", nullptr, "make this host the head of a new cluster", " install setup ", "For admins"},
    {"join", nullptr, "make this host a part of a cluster", ""},
    {"node", node, "add, list, change, drain or remove hosts", " drain undrain offline "},
    {"project", project, "list the projects", " projects account accounts sacctmgr "},
    {"config", nullptr, "check, reload or import the configuration", " reload reconfigure import "},
    {"failover", nullptr, "run standby controllers, on etcd", " etcd standby heads "},
    {"backup", nullptr, "save or restore the controller's state", " restore "},
    {"exec", exec, "run a command on many hosts at once", " pdsh clush dsh ", "The machines"},
    {"sync", sync, "copy files to many hosts at once", " pdcp rsync scp "},
    in_admin("check", "test the cluster against a profile", " verify conformance "),
    in_admin("image", "build the nodes' system, and layer files over it", " images overlay "),
    in_admin("boot", "serve images to machines that boot from the network", " pxe provision "),
    in_admin("reimage", "boot nodes afresh as their jobs end", " reinstall reprovision "),
    in_admin("power", "switch machines on and off", " ipmi reboot shutdown "),
    in_admin("console", "watch or use a machine's serial console", " sol conman "),
    in_admin("sensors", "show temperatures, fans and power supplies", " sensor temperature "),
});

void print_overview() {
  print(
      "Rota runs jobs on a cluster, and promises when each will start.\n\n"
      "Usage: rota COMMAND [OPTIONS]\n");
  for (const Subcommand& subcommand : kSubcommands) {
    if (!subcommand.heading.empty()) print(compose("\n{}:\n", subcommand.heading));
    print(compose("  {:<10}{}\n", subcommand.name, subcommand.help));
  }
  print(
      "\nTo begin:\n  rota up\n  rota submit -t 5m -- hostname\n  rota logs -f 1\n\n"
      "`rota COMMAND --help` lists a command's options. `rota --version` names the release.\n");
}

int unknown_subcommand(const std::string& typed) {
  std::vector<std::string> names;
  std::optional<std::string> nearest;
  for (const Subcommand& subcommand : kSubcommands) {
    names.emplace_back(subcommand.name);
    if (subcommand.other_words.find(compose(" {} ", typed)) != std::string_view::npos)
      nearest = subcommand.name;
  }
  if (!nearest) nearest = nearest_word(typed, names);
  std::string cure =
      nearest ? compose("did you mean `rota {}`?", *nearest) : "`rota help` lists them";
  if (typed.starts_with('-'))
    cure = "options go after the command, and `rota help` lists the commands";
  return report({compose("{} is not a command; {}", in_quotes(typed), cure)}, kBadUsage);
}

}  // namespace

int start_satellite(std::string_view name, std::vector<std::string> arguments) {
  const Result<std::string> folder = client::program_directory();
  if (!folder) return report(folder.error());
  std::string program = compose("{}/{}", *folder, name);
  std::vector<char*> words = {program.data()};
  for (std::string& argument : arguments) words.push_back(argument.data());
  words.push_back(nullptr);
  ::execv(program.c_str(), words.data());
  return report(fail_errno("cannot start " + program).value());
}

int dispatch(std::vector<std::string> arguments) {
  const auto asks_for_help = [](const std::string& word) {
    return word == "help" || word == "--help" || word == "-h";
  };
  if (arguments.size() > 1 && asks_for_help(arguments[0])) arguments = {arguments[1], "--help"};
  if (arguments.empty() || asks_for_help(arguments[0])) {
    print_overview();
    return 0;
  }
  const std::string& name = arguments[0];
  if (name == "--version" || name == "-V" || name == "version") {
    print_line(compose("rota {}", version()));
    return 0;
  }
  if (name == "complete") return complete({arguments.begin() + 1, arguments.end()});
  for (const Subcommand& subcommand : kSubcommands) {
    if (subcommand.name != name) continue;
    if (subcommand.main == nullptr)
      return start_satellite(subcommand.program, std::move(arguments));
    arguments.erase(arguments.begin());
    return subcommand.main(arguments);
  }
  return unknown_subcommand(name);
}

}  // namespace rota::cli
