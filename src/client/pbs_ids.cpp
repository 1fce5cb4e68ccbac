#include "client/pbs_ids.h"

#include "client/clusters.h"
#include "model/text.h"

namespace rota::client {

Result<PbsId> split_pbs_id(std::string_view text) {
  const auto illegal = [text] {
    return fail("{} is not a job id; write it as 812, 812.SERVER, 812[] or 812[3]",
                in_quotes(text));
  };
  std::string_view rest = trim(text);
  Result<JobRef> job = parse_job_ref(take_while(rest, "0123456789"));
  if (!job) return illegal();
  if (rest.starts_with('[')) {
    const std::size_t close = rest.find(']');
    if (close == std::string_view::npos) return illegal();
    if (close > 1) {
      Result<IndexSet> tasks = IndexSet::parse(rest.substr(1, close - 1));
      if (!tasks) return fail("in the job id {}, {}", in_quotes(text), tasks.error().message);
      job->tasks = std::move(*tasks);
    }
    rest.remove_prefix(close + 1);
  }
  if (!rest.empty() && rest[0] != '.' && rest[0] != '@') return illegal();
  // What follows the @ says only whom to ask, so the server that made the id comes first.
  const std::string_view server = rest.empty() ? rest : rest.substr(1, rest.find('@', 1) - 1);
  if (server.find_first_of("[], \t") != std::string_view::npos) return illegal();
  return PbsId{.job = std::move(*job), .server = std::string{server}};
}

bool is_pbs_server(std::string_view server, std::string_view name) {
  const std::string typed = lower_case(server.substr(0, server.find_first_of(":*")));
  const std::string own = lower_case(name);
  if (typed.empty() || typed == own) return true;
  // A personal cluster is also known by its folder's name.
  for (const KnownCluster& known : known_clusters()) {
    if (lower_case(known.name) == typed) return chosen_socket() == known.socket;
  }
  return own.starts_with(typed) || typed.starts_with(own + '.');
}

}  // namespace rota::client
