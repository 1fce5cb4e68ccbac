#include "cli/tools/down.h"

#include <unistd.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "cli/personal/shutdown.h"
#include "cli/personal/slurm/order.h"
#include "client/locate.h"
#include "config/config.h"
#include "model/text.h"

namespace rota::cli {
namespace {

using personal::Folder;

// What a keeper that was killed has left behind. Returns whether there was anything.
bool stop_strays(const Folder& folder) {
  const Settings settings = config::read_settings(folder.config_file()).value_or(Settings{});
  const bool daemons = personal::stop_daemons(folder);
  return personal::stop_supervisors(folder, settings.kill_grace) || daemons;
}

// Returns whether anything was running.
Result<bool> stop(const Folder& folder) {
  const Result<personal::Takeover> takeover = personal::stop_keeper(folder);
  if (!takeover) {
    if (takeover.error().kind != ErrorKind::NotFound) return pass_on(takeover);
    if (stop_strays(folder)) return true;  // The folder was emptied while the cluster was up.
    return fail(ErrorKind::NotFound, "{} is not a cluster's folder; give the --dir of `rota up`",
                folder.path);
  }
  const bool ended_cleanly = ::access(folder.pid_file(personal::kKeeper).c_str(), F_OK) != 0;
  bool stopped = takeover->was_up;
  if (!takeover->was_up || !ended_cleanly) {
    stopped = stop_strays(folder) || stopped;
    folder.remove_signs_of_life();
  }
  return personal::slurm::withdraw_order(folder).map([stopped] { return stopped; });
}

Result<Folder> find_folder(const std::string& path) {
  Result<Folder> folder = personal::open_folder(path);
  const bool deleted = !folder && folder.error().kind == ErrorKind::NotFound;
  return deleted && path.starts_with('/') ? Folder{path} : folder;
}

void print_outcome(const std::optional<Folder>& folder, bool stopped, bool json) {
  using Json = nlohmann::ordered_json;
  if (json) {
    const Json outcome{{"dir", folder ? Json(folder->path) : Json()}, {"stopped", stopped}};
    print_line(outcome.dump(-1, ' ', false, Json::error_handler_t::replace));
  } else if (!folder) {
    remark("No personal cluster is up.");
  } else if (stopped) {
    print_line(compose("The cluster in {} is down.", printable(folder->path)));
  } else {
    remark(compose("The cluster in {} was not up.", folder->path));
  }
}

}  // namespace

int down(const std::vector<std::string>& arguments) {
  std::optional<std::string> directory;
  bool json = false;
  const client::Command command{
      "rota down",
      "[OPTIONS]",
      "Stops a personal cluster and cancels its running jobs. Waiting jobs and the history\n"
      "stay for the next `rota up` in the same folder.",
      {{"dir", 0, "DIR", "the cluster's folder (default: the one that commands go to)",
        client::set_text(directory)},
       {"json", 0, "", "print the outcome as JSON", client::set_flag(json)}},
      client::Operands::None};
  if (const auto line = read_command_line(command, arguments); !line) return line.error();

  const char* variable = std::getenv("ROTA_DIR");
  if (!directory && variable != nullptr && *variable != '\0') directory = variable;
  if (!directory) directory = client::find_personal_cluster();
  if (!directory) {
    print_outcome(std::nullopt, false, json);
    return 0;
  }
  const Result<Folder> folder = find_folder(*directory);
  const Result<bool> stopped = folder.and_then(stop);
  if (!stopped) return report(stopped.error());
  print_outcome(*folder, *stopped, json);
  return 0;
}

}  // namespace rota::cli
