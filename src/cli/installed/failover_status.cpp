#include "cli/installed/failover_status.h"

#include <array>
#include <csignal>
#include <nlohmann/json.hpp>

#include "cli/installed/heads.h"
#include "cli/installed/host.h"
#include "cli/output.h"
#include "cli/table.h"
#include "client/clusters.h"
#include "controller/failover/moves.h"
#include "model/text.h"

namespace rota::cli::installed {
namespace {

using StatusJson = nlohmann::ordered_json;

std::string_view name_of(wire::HeadState state) {
  constexpr std::array kNames{"down", "loading", "standby", "active"};
  const auto index = static_cast<std::size_t>(state);
  return index < kNames.size() ? kNames.at(index) : "unknown";
}

bool is_caught_up(const wire::HeadStatus& head) {
  return head.state == wire::HeadState::Active ||
         (head.state == wire::HeadState::Standby && head.behind == 0 && head.problem.empty());
}

StatusJson text_or_null(const std::string& text) {
  return text.empty() ? StatusJson{} : StatusJson(text);
}

void print_status_json(const wire::FailoverStatus& status) {
  StatusJson all{{"store", status.heads.empty() ? "sqlite" : "etcd"},
                 {"active", nullptr},
                 {"heads", StatusJson::array()},
                 {"etcd", StatusJson::array()},
                 {"commits", status.commits},
                 {"history_from", number(status.history_from)}};
  for (const wire::HeadStatus& head : status.heads) {
    if (head.state == wire::HeadState::Active) all["active"] = head.name;
    all["heads"].push_back({{"name", head.name},
                            {"address", head.address},
                            {"state", name_of(head.state)},
                            {"caught_up", is_caught_up(head)},
                            {"behind", head.behind},
                            {"problem", text_or_null(head.problem)}});
  }
  for (const wire::EtcdMember& member : status.members) {
    all["etcd"].push_back({{"endpoint", member.endpoint},
                           {"leader", member.leader},
                           {"bytes", member.bytes},
                           {"quota", member.quota},
                           {"problem", text_or_null(member.problem)}});
  }
  print_line(all.dump(-1, ' ', false, StatusJson::error_handler_t::replace));
}

std::string copy_text(const wire::HeadStatus& head) {
  if (!head.problem.empty()) return head.problem;
  if (head.state != wire::HeadState::Standby) return "-";
  if (head.behind == 0) return "caught up";
  return counted(static_cast<std::int64_t>(head.behind), "commit") + " behind";
}

void print_status_text(const wire::FailoverStatus& status) {
  if (status.heads.empty()) {
    return print_line(
        "The cluster has one head, on SQLite. `rota failover enable` moves it to etcd.");
  }
  Table heads{{{"HEAD"}, {"ADDRESS"}, {"STATE"}, {"COPY"}}};
  for (const wire::HeadStatus& head : status.heads) {
    heads.add_row({head.name, head.address, name_of(head.state), copy_text(head)});
  }
  heads.print();
  Table members{{{"ETCD"}, {"SIZE", Table::kRight}, {"QUOTA", Table::kRight}, {"STATE"}}};
  const auto size = [](std::uint64_t bytes) {
    return bytes == 0 ? "-" : compose("{}M", ((bytes - 1) >> 20U) + 1);
  };
  for (const wire::EtcdMember& member : status.members) {
    const std::string role = member.leader ? "leader" : "follower";
    members.add_row({member.endpoint, size(member.bytes), size(member.quota),
                     member.problem.empty() ? role : member.problem});
  }
  print_line("");
  members.print();
  if (status.history_from == JobId{}) return;
  remark(compose("etcd has no room for ended jobs below {}. The heads keep those that they have.",
                 number(status.history_from)));
}

Result<wire::FailoverStatus> fetch_status() {
  if (is_head_on_etcd()) {
    const auto before = std::signal(SIGPIPE, SIG_IGN);
    auto status = own_membership().and_then(controller::failover::read_status);
    (void)std::signal(SIGPIPE, before);
    return status;
  }
  Result<wire::Response> answer = client::chosen_socket().and_then(
      [](const std::string& socket) { return call_controller(socket, wire::FailoverRequest{}); });
  if (!answer) return pass_on(answer);
  if (auto* status = std::get_if<wire::FailoverStatus>(&*answer)) return std::move(*status);
  return fail("the controller is of an older release; install the same one on every host");
}

}  // namespace

Result<void> print_failover_status(bool json) {
  return fetch_status().map(json ? print_status_json : print_status_text);
}

}  // namespace rota::cli::installed
