// What the PBS commands share: the way to the server, and PBS's words and statuses for mistakes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/connection.h"
#include "client/option_parser.h"
#include "model/cluster_view.h"

namespace rota::compat {

inline constexpr int kPbsBadUsage = 2;

// The release of Torque or PBS Pro whose output the commands follow.
constexpr std::string_view followed_release(Dialect dialect) {
  return dialect == Dialect::PbsPro ? "20.0.1" : "6.1.3";
}

struct PbsServer {
  client::Connection connection;
  ClusterView cluster;  // `name` is the server's name, and `pbs` the dialect.

  bool is_pro() const { return cluster.pbs == Dialect::PbsPro; }
};

// `targets` are job ids and destinations. If all name the same server, as 7.NAME and QUEUE@NAME do,
// and this host knows such a cluster, that one is opened in place of the usual one.
// The error is the status to exit with; the failure has been reported.
tl::expected<PbsServer, int> open_pbs_server(std::string_view program,
                                             const std::vector<std::string>& targets = {});

// Writes "PROGRAM: TEXT" and returns `status`.
int report_pbs(std::string_view program, std::string_view text, int status = 1);

// For a failed call. The status is the low byte of PBS's error number, as in the original.
int report_pbs_failure(std::string_view program, const Error& error, Dialect dialect);

// For a failure of parse_pbs_id(), or of a call about the job that was typed as `id`: "Unknown Job
// Id" and 153, "Unauthorized Request" and 159, "Request invalid for state of job", and so on.
int report_pbs_job_failure(std::string_view program, std::string_view id, const Error& error,
                           const ClusterView& cluster);

// Parses a command line, and answers --help, --version and --about, which it adds to the table.
// Applies nothing. The error is the status to exit with.
tl::expected<client::Arguments, int> parse_pbs_line(client::Command& command,
                                                    const std::vector<std::string>& arguments);
// Also applies the settings.
tl::expected<client::Arguments, int> read_pbs_line(client::Command& command,
                                                   const std::vector<std::string>& arguments);

}  // namespace rota::compat
