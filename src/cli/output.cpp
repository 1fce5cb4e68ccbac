#include "cli/output.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "client/job_defaults.h"
#include "model/text.h"
#include "os/error_report.h"

namespace rota::cli {
namespace {

bool lacks_cluster_option(const client::Command& command) {
  for (const std::string_view local :
       {"rota up", "rota down", "rota init", "rota join", "rota clusters"}) {
    if (command.name == local) return false;
  }
  return client::find_option(command, "cluster") == nullptr;
}

tl::expected<client::Arguments, int> read_as_written(const client::Command& command,
                                                     const std::vector<std::string>& arguments) {
  Result<client::Arguments> line = client::apply_arguments(command, arguments);
  if (!line) return tl::unexpected{report(line.error(), kBadUsage)};
  if (!line->help) return std::move(*line);
  print(client::help_text(command));
  return tl::unexpected{0};
}

void tell_web_server(ErrorKind kind, const std::string& message) {
  std::array<char, 64> target{};
  const std::string link = compose("/proc/self/fd/{}", os::kErrorReportDescriptor);
  if (::readlink(link.c_str(), target.data(), target.size() - 1) < 0 ||
      target.data() != compose("/memfd:{} (deleted)", os::kErrorReportName) ||
      ::lseek(os::kErrorReportDescriptor, 0, SEEK_END) != 0) {
    return;
  }
  const std::string record = compose("{}{}", static_cast<int>(kind), message);
  [[maybe_unused]] const ssize_t written =
      ::write(os::kErrorReportDescriptor, record.data(), record.size());
}

}  // namespace

// The stream keeps its error flag, which flush_output() reads.
void print(std::string_view text) {
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stdout));
}

void print_line(std::string_view text) {
  print(text);
  print("\n");
}

bool flush_output() { return std::fflush(stdout) == 0 && std::ferror(stdout) == 0; }

void remark(std::string_view text) {
  flush_output();
  std::string lines;
  for (const std::string_view line : split(text, '\n')) lines += printable(line) + '\n';
  static_cast<void>(std::fwrite(lines.data(), 1, lines.size(), stderr));
}

bool stderr_is_terminal() { return ::isatty(STDERR_FILENO) == 1; }

int report(const Error& error, int status) {
  // A message quotes its input, which may be megabytes; the cure is at its end.
  constexpr std::size_t kKept = 1000;
  std::string message = error.message;
  if (message.size() > 2 * kKept) message.replace(kKept, message.size() - 2 * kKept, " ... ");
  remark(compose("rota: {}", message));
  tell_web_server(error.kind, message);
  return status;
}

void report_notes(const std::vector<std::string>& warnings, const std::vector<std::string>& remarks,
                  std::string_view program) {
  for (const std::string& text : warnings)
    remark(compose("{}: warning: {}", program, printable(text)));
  for (const std::string& text : remarks) remark(compose("{}: {}", program, printable(text)));
}

int finish_output(int status) {
  errno = 0;
  if (flush_output()) return status;
  const char* cause = errno == 0 ? "a write failed" : std::strerror(errno);
  return report({compose("the output is incomplete: {}", cause)}, status == 0 ? kFailure : status);
}

tl::expected<client::Arguments, int> read_command_line(const client::Command& command,
                                                       const std::vector<std::string>& arguments) {
  if (!lacks_cluster_option(command)) return read_as_written(command, arguments);
  client::Command wider = command;
  wider.options = client::with_cluster_options(std::move(wider.options), client::ClusterUse::One);
  auto line = read_as_written(wider, arguments);
  if (!line) return line;
  // The caller sees only its own options, in its own table.
  std::vector<client::Setting> own;
  for (client::Setting& setting : line->settings) {
    const auto index = static_cast<std::size_t>(setting.option - wider.options.data());
    if (index < command.options.size())
      own.push_back({&command.options[index], std::move(setting.value)});
  }
  line->settings = std::move(own);
  return line;
}

}  // namespace rota::cli
