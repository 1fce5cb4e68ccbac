// `rota console`: a machine's serial console, live or from its log.
#include <poll.h>

#include <array>

#include "cli/admin_commands.h"
#include "cli/file_tail.h"
#include "cli/json_values.h"
#include "cli/output.h"
#include "cli/power/attachment.h"
#include "cli/selection.h"
#include "model/text.h"
#include "provision/power/console_log.h"
#include "provision/power/power.h"
#include "provision/site.h"

namespace rota::cli::admin {
namespace {

struct ConsoleChoices {
  bool log = false;
  bool follow = false;
  bool json = false;
  std::optional<std::uint32_t> lines;
  ConsoleWishes wishes;
};

Result<char> parse_escape_key(std::string_view text) {
  const std::string key = upper_case(text);
  if (key.size() == 2 && key[0] == '^' && key[1] >= 'A' && key[1] <= '_') {
    return static_cast<char>(key[1] - '@');
  }
  return fail("{} is not a control key; write one such as ^] or ^E", in_quotes(text));
}

Result<void> print_console_log(const provision::ConsoleFiles& files,
                               const ConsoleChoices& choices) {
  std::string text;
  const FileTail::Sink sink = [&](std::string_view part) {
    choices.json ? void(text += part) : print(part);
  };
  if (!choices.lines) (void)FileTail{}.drain(files.older_log(), std::nullopt, sink);
  FileTail tail{{.last_lines = choices.lines}};
  while (true) {
    pollfd changes{.fd = choices.follow ? tail.watch(files.log()) : -1, .events = POLLIN};
    Result<void> drained = tail.drain(files.log(), std::nullopt, sink);
    if (!drained && drained.error().kind != ErrorKind::NotFound) return drained;
    if (!drained && !choices.follow) {
      return fail("there is no {}; `rota boot serve` keeps it, on the head", files.log());
    }
    if (!choices.follow || !flush_output()) break;
    ::poll(&changes, 1, 500);
  }
  if (choices.json) {
    print_line(text_of({{"node", files.machine}, {"path", files.log()}, {"text", text}}));
  }
  return {};
}

}  // namespace

int console(const std::vector<std::string>& arguments) {
  using client::set_flag;
  ConsoleChoices choices;
  const client::Command command{
      .name = "rota console",
      .usage = "[OPTIONS] NODE",
      .summary =
          "Joins this terminal to a machine's serial console; Ctrl-] leaves. Several admins can\n"
          "share it while `rota boot serve` runs, which also keeps its log.",
      .options = {
          {"log", 'l', "", "print the log instead", set_flag(choices.log)},
          {"follow", 'f', "", "print the log, and then what is added", set_flag(choices.follow)},
          {"lines", 'n', "COUNT", "print only the log's last lines",
           client::set_parsed(choices.lines,
                              [](std::string_view text) { return client::parse_count(text, 0); })},
          {"escape", 'e', "KEY", "leave with another key, such as ^E",
           client::set_parsed(choices.wishes.escape, parse_escape_key)},
          {"force", 0, "", "take the console from another program", set_flag(choices.wishes.seize)},
          json_option(choices.json)}};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  const Error one_machine{"name one machine, as in `rota console n1`"};
  if (line->operands.size() != 1) return report(one_machine, kBadUsage);
  if (choices.json && choices.follow) {
    return report({"--json prints the log so far; leave out --follow"}, kBadUsage);
  }
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  const Result<provision::Site> site = provision::read_site(*cluster);
  if (!site) return report(site.error());
  const Result<std::vector<Machine>> machines = site->select(line->operands);
  if (!machines) return report(machines.error());
  if (machines->size() != 1) return report(one_machine, kBadUsage);

  const Machine& machine = machines->front();
  const PowerSettings& power = provision::power_settings(site->settings);
  const bool from_log = choices.log || choices.follow || choices.json || choices.lines;
  const Result<void> done =
      from_log ? print_console_log({power.console_folder, machine.name}, choices)
               : cluster->note_in_admin_log("console " + machine.name).and_then([&] {
                   return attach_console(machine, power, choices.wishes);
                 });
  return done ? 0 : report({compose("{}: {}", machine.name, done.error().message)});
}

}  // namespace rota::cli::admin
