// `scontrol show`: which entity the words name.
#include <array>

#include "compat/control/commands.h"
#include "model/text.h"

namespace rota::compat::control {
namespace {

struct Entity {
  Keyword word;
  int (*show)(const Manner&, const std::string&) = nullptr;
};

constexpr std::string_view kUseStaging = "use --stage-in and --stage-out";

constexpr auto kEntities = std::to_array<Entity>({
    {{"config", 1}, show_config},
    {{"hostlist", 5}, show_host_list},
    {{"hostlistsorted", 9}, show_sorted_host_list},
    {{"hostnames", 5}, show_host_names},
    {{"jobs", 1}, show_jobs},
    {{"jobid", 4}, show_jobs},
    {{"licenses", 2}, show_licenses},
    {{"nodes", 1}, show_nodes},
    {{"nodename", 5}, show_nodes},
    {{"partitions", 2}, show_partitions},
    {{"partitionname", 10}, show_partitions},
    {{"reservations", 1}, show_reservations},
    {{"reservationname", 12}, show_reservations},
    {{"steps", 2}, show_steps},
    {{"aliases", 2, "a node has one name, which `rota nodes` lists"}},
    {{"assoc_mgr", 2, "use `rota rights` and `rota usage`"}},
    {{"bbstat", 2, kUseStaging}},
    {{"burstbuffer", 2, kUseStaging}},
    {{"daemons", 1, "ask systemctl"}},
    {{"dwstat", 2, kUseStaging}},
    {{"federation", 2, "use `rota clusters`"}},
    {{"frontend", 2, "scripts run on their jobs' first nodes"}},
    {{"slurmd", 2, "use `scontrol show node`"}},
    {{"topology", 1, "`rota nodes --json` has each node's features and networks"}},
});

}  // namespace

std::vector<Keyword> entity_keywords() { return keywords_of(kEntities); }

int show(const Manner& manner, Words words) {
  const std::size_t equals = words.front().find('=');
  const std::string typed = words.front().substr(0, equals);
  const Entity* entity = find_row(kEntities, typed);
  if (entity == nullptr) {
    return report_mistake(compose("invalid entity:{} for keyword:show{}", in_quotes(typed),
                                  nearest_keyword(typed, entity_keywords())));
  }
  if (entity->show == nullptr) return report_mistake(entity->word.refusal().value().message);
  if (words.size() > (equals == std::string::npos ? 2U : 1U)) {
    return report_mistake("too many arguments for keyword:show; name one thing, or none for all");
  }
  if (equals != std::string::npos) return entity->show(manner, words.front().substr(equals + 1));
  return entity->show(manner, words.size() > 1 ? words[1] : "");
}

}  // namespace rota::compat::control
