#include "compat/pbs/pbs_words.h"

#include <unistd.h>

#include <algorithm>

#include "cli/output.h"
#include "client/clusters.h"
#include "client/pbs_ids.h"
#include "model/text.h"
#include "model/version.h"

namespace rota::compat {
namespace {

struct PbsError {
  std::string_view words;
  int number = 0;

  int status() const { return number % 256; }
};

PbsError pbs_error(ErrorKind kind, Dialect dialect) {
  const bool pro = dialect == Dialect::PbsPro;
  switch (kind) {
    case ErrorKind::NotFound: return {"Unknown Job Id", 15001};
    case ErrorKind::Denied: return {"Unauthorized Request", 15007};
    case ErrorKind::WrongState: return {"Request invalid for state of job", pro ? 15016 : 15018};
    case ErrorKind::Unavailable: return {"cannot connect to server", pro ? 15034 : 15035};
    case ErrorKind::System: return {"System error", pro ? 15010 : 15012};
    case ErrorKind::Invalid: break;
  }
  return {"Illegal attribute or resource value", pro ? 15014 : 15016};
}

// Programs tell Torque from PBS Pro by this line. Without a cluster there is no dialect to ask for.
void print_pbs_version() {
  Result<client::Connection> connection = client::Connection::open();
  const Result<ClusterView> cluster =
      connection ? connection->call<ClusterView>(wire::ClusterRequest{}) : pass_on(connection);
  const bool pro = cluster && cluster->pbs == Dialect::PbsPro;
  cli::print_line(compose("{} {}", pro ? "pbs_version =" : "Version:",
                          followed_release(pro ? Dialect::PbsPro : Dialect::Torque)));
  if (::isatty(STDOUT_FILENO) == 1) {
    cli::print_line(compose("This is Rota {}, which follows that release of {}.", version(),
                            pro ? "PBS Pro" : "Torque"));
  }
}

std::string server_named_in(std::string_view target) {
  if (const Result<client::PbsId> id = client::split_pbs_id(target)) return id->server;
  const std::size_t at = target.find('@');
  return at == std::string_view::npos ? "" : std::string{target.substr(at + 1)};
}

void follow_targets(const std::vector<std::string>& targets) {
  const std::string server = targets.empty() ? "" : server_named_in(targets.front());
  const auto agrees = [&server](const std::string& each) {
    return server_named_in(each) == server;
  };
  if (server.empty() || !std::ranges::all_of(targets, agrees)) return;
  for (const client::KnownCluster& cluster : client::known_clusters()) {
    if (cluster.name == server) client::settle_on(cluster);
  }
}

}  // namespace

tl::expected<PbsServer, int> open_pbs_server(std::string_view program,
                                             const std::vector<std::string>& targets) {
  follow_targets(targets);
  const auto failed = [program](const Error& error) {
    return tl::unexpected{report_pbs(program, "cannot connect to server: " + error.message)};
  };
  Result<client::Connection> connection = client::Connection::open();
  if (!connection) return failed(connection.error());
  Result<ClusterView> cluster = connection->call<ClusterView>(wire::ClusterRequest{});
  if (!cluster) return failed(cluster.error());
  return PbsServer{std::move(*connection), std::move(*cluster)};
}

int report_pbs(std::string_view program, std::string_view text, int status) {
  cli::remark(compose("{}: {}", program, text));
  return status;
}

int report_pbs_failure(std::string_view program, const Error& error, Dialect dialect) {
  const PbsError known = pbs_error(error.kind, dialect);
  return report_pbs(program, compose("{}: {}", known.words, error.message), known.status());
}

int report_pbs_job_failure(std::string_view program, std::string_view id, const Error& error,
                           const ClusterView& cluster) {
  const Result<client::PbsId> parsed = client::split_pbs_id(id);
  if (!parsed) {
    report_pbs(program, compose("illegally formed job identifier: {}", printable(id)));
    return report_pbs(program, parsed.error().message);
  }
  const std::string whole =
      parsed->server.empty() ? compose("{}.{}", id, cluster.name) : std::string{id};
  const PbsError known = pbs_error(error.kind, cluster.pbs);
  const bool unknown = error.kind == ErrorKind::NotFound;
  const bool says_error = unknown && program == "qstat" && cluster.pbs != Dialect::PbsPro;
  report_pbs(program, compose("{}{} {}", known.words, says_error ? " Error" : "", whole));
  if (!unknown || !client::is_pbs_server(parsed->server, cluster.name)) {
    report_pbs(program, error.message);
  }
  return known.status();
}

tl::expected<client::Arguments, int> parse_pbs_line(client::Command& command,
                                                    const std::vector<std::string>& arguments) {
  command.foreign = true;
  command.options.push_back({"version", 0, "", "print the release", client::no_effect()});
  command.options.push_back({"about", 0, "", "the same", client::no_effect()});
  Result<client::Arguments> line = client::parse_arguments(command, arguments);
  if (!line) return tl::unexpected{report_pbs(command.name, line.error().message, kPbsBadUsage)};
  if (line->help) {
    cli::print(client::help_text(command));
    return tl::unexpected{0};
  }
  for (const client::Setting& setting : line->settings) {
    if (setting.option->name != "version" && setting.option->name != "about") continue;
    print_pbs_version();
    return tl::unexpected{0};
  }
  return std::move(*line);
}

tl::expected<client::Arguments, int> read_pbs_line(client::Command& command,
                                                   const std::vector<std::string>& arguments) {
  auto line = parse_pbs_line(command, arguments);
  if (!line) return line;
  if (const Result<void> applied = client::apply_settings(line->settings); !applied) {
    return tl::unexpected{report_pbs(command.name, applied.error().message, kPbsBadUsage)};
  }
  return line;
}

}  // namespace rota::compat
