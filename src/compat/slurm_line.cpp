#include "compat/slurm_line.h"

#include <unistd.h>

#include "cli/output.h"
#include "model/version.h"

namespace rota::compat {
namespace {

int report_unparsed(const client::Command& command, const Error& error, int status) {
  const std::string_view message = error.message;
  if (error.kind != ErrorKind::NotFound) return report_as(command.name, message, status);
  const std::size_t option_end = message.find('\'', message.find('\'') + 1) + 1;
  cli::remark(compose("{}: {}", command.name, message.substr(0, option_end)));
  if (message.substr(option_end).starts_with(" (")) {
    cli::remark(compose("{}:{}", command.name, message.substr(option_end)));
  }
  cli::remark(compose("Try \"{} --help\" for more information", command.name));
  return status;
}

}  // namespace

std::string version_text() {
  // Programs choose their options by this line, and Open MPI 5 needs it to use srun at all.
  constexpr std::string_view kLine = "slurm 22.05.8\n";
  if (::isatty(STDOUT_FILENO) == 0) return std::string{kLine};
  return compose("{}This is Rota {}, which follows that release.\n", kLine, version());
}

int report_as(std::string_view program, std::string_view text, int status) {
  cli::remark(compose("{}: error: {}", program, text));
  return status;
}

std::vector<client::Option> with_common_options(std::vector<client::Option> own) {
  own.push_back({"version", 'V', "", "print the release", client::no_effect()});

  return own;
}

tl::expected<client::Arguments, int> read_slurm_line(const client::Command& command,
                                                     const std::vector<std::string>& arguments,
                                                     int bad_usage) {
  Result<client::Arguments> line = client::parse_arguments(command, arguments);
  if (!line) return tl::unexpected{report_unparsed(command, line.error(), bad_usage)};
  if (line->help) {
    cli::print(client::help_text(command));
    return tl::unexpected{0};
  }
  for (const client::Setting& setting : line->settings) {
    const std::string_view name = setting.option->name;
    if (name == "version") {
      cli::print(version_text());
      return tl::unexpected{0};
    }
    const Result<void> applied = setting.option->apply(setting.value);
    if (applied) continue;
    report_as(command.name, compose("--{}: {}", name, applied.error().message));
    // Slurm leaves an array's indices to its controller, so that mistake reads differently.
    return tl::unexpected{
        name == "array"
            ? report_as(command.name,
                        "Batch job submission failed: Invalid job array specification")
            : report_as(command.name, compose("Invalid --{} specification", name), bad_usage)};
  }
  return std::move(*line);
}

}  // namespace rota::compat
