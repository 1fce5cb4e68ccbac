// `rota reimage`: starts, follows and cancels a rolling reimage.
#include <algorithm>
#include <map>
#include <set>
#include <thread>

#include "cli/admin_commands.h"
#include "cli/confirm.h"
#include "cli/output.h"
#include "cli/rollout/rollout_text.h"
#include "cli/selection.h"
#include "client/fleet/fleet.h"
#include "model/host_list.h"
#include "model/text.h"
#include "model/time_text.h"
#include "provision/absence/reimaging.h"

namespace rota::cli::admin {
namespace {

constexpr Duration kFollowInterval = std::chrono::milliseconds{250};

struct ReimageWishes {
  std::optional<std::string> image;
  std::optional<std::uint32_t> at_once;
  std::optional<Duration> time;
  bool wait = false;
  bool yes = false;
  bool status = false;
  bool cancel = false;
  bool json = false;
};

std::vector<client::Option> reimage_options(ReimageWishes& wishes) {
  const auto count = [](std::string_view text) { return client::parse_count(text); };
  const auto time = [](std::string_view text) { return parse_duration(text, BareNumber::Minutes); };
  return {{"image", 0, "NAME", "give them this image, or NAME@VERSION; else each its own",
           client::set_text(wishes.image)},
          {"at-once", 0, "N", "how many may be away together; 1 by default",
           client::set_parsed(wishes.at_once, count)},
          {"time", 't', "TIME", "what each may take to come back; 15m by default",
           client::set_parsed(wishes.time, time)},
          {"wait", 0, "", "follow it to its end, and fail unless all were reimaged",
           client::set_flag(wishes.wait)},
          yes_option(wishes.yes),
          {"status", 0, "", "show the latest reimage", client::set_flag(wishes.status)},
          {"cancel", 0, "", "take no more nodes", client::set_flag(wishes.cancel)},
          json_option(wishes.json)};
}

Result<void> check_wishes(const ReimageWishes& wishes, bool has_nodes) {
  if (wishes.image == "") return fail("--image needs a name; `rota image list` shows the images");
  if (wishes.status && wishes.cancel) return fail("give --status or --cancel, not both");
  if (has_nodes && (wishes.status || wishes.cancel))
    return fail("--status and --cancel are about the whole reimage; leave the nodes out");
  const bool has_terms = wishes.image || wishes.at_once || wishes.time;
  if (has_nodes || (!has_terms && (wishes.status || wishes.cancel || wishes.wait))) return {};
  return fail("name the nodes to reimage, as in `rota reimage n[1-16]`, or give --status");
}

// Whole sentences on what the order would do, if it can be done.
Result<std::string> describe_order(client::Connection& cluster, const provision::Site& site,
                                   const std::vector<Machine>& machines,
                                   const RolloutTerms& terms) {
  const auto hosts = client::fleet_hosts(cluster);
  if (!hosts) return pass_on(hosts);
  std::set<std::string> heads;
  for (const client::FleetHost& host : *hosts) {
    if (host.head) heads.insert(host.name);
  }
  std::set<std::string> images;
  std::vector<std::string> installed;
  for (const Machine& machine : machines) {
    if (heads.contains(machine.name))
      return fail("{} is a head, which cannot boot from itself; leave it out", machine.name);
    const Result<std::string> image = provision::check_reimageable(site, machine, terms.image);
    if (!image) return fail(image.error().kind, "{}: {}", machine.name, image.error().message);
    images.insert(*image);
    if (!machine.disk.empty()) installed.push_back(machine.name);
  }
  return compose(
      "This will reboot {} into {}, {} at a time, each when its jobs have ended. No job is "
      "stopped.{}",
      format_host_list(provision::names_of(machines)), join({images.begin(), images.end()}, " or "),
      terms.at_once,
      installed.empty()
          ? ""
          : compose(" The system disk of {} is overwritten, unless it holds that version.",
                    format_host_list(installed)));
}

Result<RolloutView> start_rollout(client::Connection& cluster, const ReimageWishes& wishes,
                                  const std::vector<std::string>& nodes) {
  const Result<provision::Site> site = provision::read_site(cluster);
  if (!site) return pass_on(site);
  const Result<std::vector<Machine>> machines = site->select(nodes);
  if (!machines) return pass_on(machines);
  ReimageOrder order{.terms = {.key = client::random_key(), .image = wishes.image.value_or("")},
                     .nodes = provision::names_of(*machines),
                     .dry_run = true};
  order.terms.at_once = wishes.at_once.value_or(order.terms.at_once);
  order.terms.time = wishes.time.value_or(order.terms.time);
  return cluster.call<RolloutView>(order)
      .and_then([&](const RolloutView& /*empty*/) {
        return describe_order(cluster, *site, *machines, order.terms);
      })
      .and_then([&](const std::string& warning) { return confirm(warning, {}, wishes.yes); })
      .and_then([&] {
        order.dry_run = false;
        return cluster.call<RolloutView>(order);
      });
}

Result<RolloutView> follow_rollout(client::Connection& cluster, RolloutView view) {
  std::map<std::string, TurnState> told;
  while (true) {
    for (const TurnView& turn : view.turns) {
      if (std::exchange(told[turn.node], turn.state) == turn.state) continue;
      if (const std::string news = turn_sentence(turn); !news.empty()) remark(news);
    }
    if (!is_under_way(view)) return view;
    std::this_thread::sleep_for(kFollowInterval);
    Result<RolloutView> next = cluster.call<RolloutView>(RolloutRequest{});
    if (!next) return next;
    if (next->terms.key != view.terms.key)
      return fail("another reimage has taken its place; `rota reimage --status` shows that one");
    view = std::move(*next);
  }
}

}  // namespace

int reimage(const std::vector<std::string>& arguments) {
  ReimageWishes wishes;
  const client::Command command{
      .name = "rota reimage",
      .usage = "[OPTIONS] NODES... | --status | --cancel",
      .summary =
          "Reboots nodes into their image, each as its jobs end, and breaks no promise.\nA node "
          "that does not come back stops it.",
      .options = reimage_options(wishes)};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  const bool starts = !line->operands.empty();
  if (const Result<void> valid = check_wishes(wishes, starts); !valid)
    return report(valid.error(), kBadUsage);
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());

  Result<RolloutView> view = starts ? start_rollout(*cluster, wishes, line->operands)
                                    : cluster->call<RolloutView>(RolloutRequest{wishes.cancel});
  if (view && is_under_way(*view) && !view->attended)
    remark("`rota boot serve` is not running on the head, and no node is taken until it is.");
  if (view && wishes.wait) view = follow_rollout(*cluster, std::move(*view));
  if (!view) return report(view.error());
  if (wishes.json) {
    print_line(rollout_json(*view));
  } else if (wishes.status) {
    print_rollout(*view);
    remark(rollout_sentence(*view));
  } else {
    print_line(rollout_sentence(*view) +
               (is_under_way(*view) ? " `rota reimage --status` shows each node." : ""));
  }
  return wishes.wait && !wishes.cancel && !is_complete(*view) ? kFailure : 0;
}

}  // namespace rota::cli::admin
