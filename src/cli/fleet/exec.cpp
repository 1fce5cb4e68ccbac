// `rota exec`: runs a command on many hosts at once.
#include <algorithm>

#include "cli/commands.h"
#include "cli/fleet/fleet_json.h"
#include "cli/fleet/folding.h"
#include "cli/fleet/spooled_input.h"
#include "cli/fleet/targets.h"
#include "cli/json_list.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "client/typing_slips.h"
#include "model/host_list.h"
#include "model/text.h"
#include "os/descriptor.h"

namespace rota::cli {
namespace {

struct ExecStyle {
  bool json = false;
  bool unfolded = false;
  bool raw = false;
};

// `rota exec reboot -w n1` would hand -w to the command, on every node.
Result<void> refuse_late_choice(const std::vector<std::string>& words,
                                const std::vector<std::string>& hosts) {
  const auto is_host = [&hosts](const std::string& name) {
    return std::ranges::find(hosts, name) != hosts.end();
  };
  for (std::size_t i = 1; i < words.size(); ++i) {
    for (const std::string_view option : {"-w", "-x", "--nodelist", "--exclude"}) {
      if (!words[i].starts_with(option)) continue;
      std::string_view value = std::string_view{words[i]}.substr(option.size());
      if (value.starts_with('=')) value.remove_prefix(1);
      if (value.empty() && i + 1 < words.size()) value = words[i + 1];
      const Result<std::vector<std::string>> names = parse_host_list(value);
      if (!names || std::ranges::none_of(*names, is_host)) continue;
      return fail(
          "{0} comes after the command, so it would choose no hosts; put it before {1}, or if it "
          "is the command's own, put -- there",
          option, in_quotes(words[0]));
    }
  }
  return {};
}

void print_outputs(std::vector<client::HostOutcome>& outcomes, const ExecStyle& style) {
  Folding out;
  Folding err;
  const auto print_both = [&] {
    std::exchange(out, {}).print(Folding::Stream::Out);
    std::exchange(err, {}).print(Folding::Stream::Err);
  };
  for (client::HostOutcome& outcome : outcomes) {
    if (style.raw) {
      print(outcome.out);
    } else {
      out.add(outcome.host, std::move(outcome.out));
    }
    err.add(outcome.host, std::move(outcome.err));
    if (style.unfolded) print_both();
  }
  print_both();
}

int report_failures(const std::vector<client::HostOutcome>& outcomes) {
  Folding failures;
  int status = 0;
  for (const client::HostOutcome& outcome : outcomes) {
    std::string why = why_it_failed(outcome);
    if (!why.empty()) status = kFailure;
    failures.add(outcome.host, std::move(why));
  }
  remark_on_ssh(outcomes);
  failures.print(Folding::Stream::Err, "rota: ");
  return status;
}

}  // namespace

int exec(const std::vector<std::string>& arguments) {
  os::fill_standard_descriptors();
  Targets targets{std::chrono::minutes{10}};
  ExecStyle style;
  bool no_input = false;
  const client::Command command{
      .name = "rota exec",
      .usage = "[OPTIONS] -- COMMAND [ARGUMENT...]",
      .summary =
          "Runs a command as root on many hosts at once, and names those on which it failed. Each\n"
          "gets a copy of the input, unless that is a terminal. Equal outputs are printed once.\n"
          "There is no shell but one that you name: rota exec -- sh -c 'df / | tail -1'. After\n"
          "10 minutes, or --timeout, the command is killed with all that it started. For admins.",
      .options = targets.with_options(
          {{"no-input", 'n', "", "leave the input unread", client::set_flag(no_input)},
           {"no-fold", 0, "", "print each host's output by itself",
            client::set_flag(style.unfolded)},
           {"raw", 0, "", "print each host's stdout as it is, with no names",
            client::set_flag(style.raw)},
           json_option(style.json)}),
      .operands = client::Operands::EndOptions};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  const std::vector<std::string>& words = line->operands;
  if (words.empty()) return report({"name a command, as in `rota exec -- uptime`"}, kBadUsage);
  if (style.raw && style.json) return report({"give --raw or --json, not both"}, kBadUsage);

  Result<std::vector<std::string>> hosts = targets.find();
  if (!hosts) return report(hosts.error());
  const Result<void> meant = line->separated ? Result<void>{} : refuse_late_choice(words, *hosts);
  if (!meant) return report(meant.error(), kBadUsage);
  Result<std::vector<client::HostOutcome>> outcomes = targets.run(
      {.hosts = std::move(*hosts), .words = words, .source = no_input ? nullptr : spooled_input()});
  if (!outcomes) return report(outcomes.error());
  if (style.json) {
    JsonList list;
    for (const client::HostOutcome& outcome : *outcomes) list.add(exec_json(outcome));
    list.finish();
  } else {
    print_outputs(*outcomes, style);
  }
  const int status = report_failures(*outcomes);
  if (status != 0 && words.size() == 1 && words[0].find_first_of(" |;") != std::string::npos)
    report({"a line for a shell needs one: rota exec -- sh -c " + client::shell_quoted(words[0])});
  return status;
}

}  // namespace rota::cli
