// translate_pbs_layout(): from nodes=, select= and their companions to nodes, tasks and memory.
#include <algorithm>
#include <initializer_list>

#include "client/pbs_chunks.h"
#include "client/pbs_job.h"
#include "client/pbs_values.h"
#include "model/text.h"

namespace rota::client {
namespace {

enum class Arrangement : std::uint8_t { Free, Scatter, Pack };

std::int64_t share_of(std::int64_t total, std::int64_t parts) {
  return (total + parts - 1) / parts;
}

class PbsLayout {
 public:
  explicit PbsLayout(PbsJob& job) : job_(job) {}

  Result<void> translate() {
    for (const auto step :
         {&PbsLayout::read_chunks, &PbsLayout::read_companions, &PbsLayout::read_place,
          &PbsLayout::set_chunks, &PbsLayout::set_memory, &PbsLayout::set_features}) {
      if (Result<void> done = (this->*step)(); !done) return done;
    }
    return {};
  }

 private:
  const PbsItem* resource(std::string_view name) const {
    return job_.asked.find(compose("-l {}", name));
  }

  // Whether one of them is to be applied. qalter puts the job's earlier resources before the typed
  // ones only so that those are read aright.
  bool changes(std::initializer_list<std::string_view> names) const {
    return std::ranges::any_of(names, [this](std::string_view name) {
      const PbsItem* item = resource(name);
      return item != nullptr &&
             (job_.use != PbsUse::Alter || item->source == job_.asked.items().back().source);
    });
  }

  Result<void> read_chunks() {
    for (const std::string_view name : {"select", "nodes", "procs"}) {
      const PbsItem* item = resource(name);
      if (item == nullptr) continue;
      if (leader_ != nullptr) {
        return blame(*item, fail("it contradicts {}; keep one of the two", leader_->name));
      }
      leader_ = item;
      Result<PbsChunks> chunks =
          name == "procs" ? parse_count(item->value).map([](std::uint32_t count) {
            return PbsChunks{.count = count};
          })
                          : (name == "nodes" ? parse_pbs_nodes : parse_pbs_select)(item->value);
      if (!chunks) return blame(*item, pass_on(chunks));
      chunks_ = std::move(*chunks);
      if (name == "nodes") arrangement_ = Arrangement::Scatter;
      for (const std::string& word : chunks_.idle_words) job_.warn(*item, word + " has no effect");
    }
    return {};
  }

  // It counts the whole job's CPUs, and scripts often give it beside a layout that says the same.
  Result<void> read_total_cpus(std::string_view text) {
    const Result<std::uint32_t> total = parse_count(text);
    if (!total) return pass_on(total);
    PbsChunk& each = chunks_.each;
    if (each.cpus == *total || std::uint64_t{each.cpus.value_or(1)} * chunks_.count == *total)
      return {};
    if (each.cpus || *total % chunks_.count != 0) {
      return fail("it contradicts {}={}; keep one of the two", leader_->name, leader_->value);
    }
    each.cpus = *total / chunks_.count;
    if (!job_.is_pro() && leader_->name != "-l select") each.ranks = each.cpus;
    return {};
  }

  Result<void> read_companions() {
    for (const std::string_view name :
         {"ncpus", "mpiprocs", "ompthreads", "ngpus", "gpus", "naccelerators", "host"}) {
      const PbsItem* item = resource(name);
      if (item == nullptr) continue;
      if (leader_ == nullptr) leader_ = item;
      const Result<void> read =
          name == "ncpus" ? read_total_cpus(item->value) : add_to_chunk(chunks_, name, item->value);
      if (!read) return blame(*item, read);
    }
    return {};
  }

  Result<void> read_place() {
    const PbsItem* item = resource("place");
    if (item == nullptr) return {};
    const std::string text = lower_case(item->value);
    for (const std::string_view word : split(text, ':')) {
      if (word == "scatter" || word == "vscatter") {
        arrangement_ = Arrangement::Scatter;
      } else if (word == "pack" || word == "group=host") {
        arrangement_ = Arrangement::Pack;
      } else if (word == "excl" || word == "exclhost") {
        chunks_.exclusive = true;
      } else if (word != "free" && word != "shared") {
        return blame(*item, fail("Rota does not support {}{}", in_quotes(word),
                                 suggestion(word, {"free", "scatter", "pack", "excl", "shared"})));
      }
    }
    return {};
  }

  // The nodes, or 0 to leave that to the cluster, which can only for chunks of a single task.
  std::uint32_t node_count(std::uint32_t ranks, std::size_t hosts) const {
    if (arrangement_ == Arrangement::Pack) return 1;
    if (chunks_.hosts.size() == chunks_.count) return static_cast<std::uint32_t>(hosts);
    const bool free = arrangement_ == Arrangement::Free && ranks == 1 && hosts == 0;
    return free && chunks_.count > 1 ? 0 : chunks_.count;
  }

  Result<std::vector<std::string>> distinct_hosts() const {
    std::vector<std::string> hosts = chunks_.hosts;
    std::ranges::sort(hosts);
    std::vector<std::string> distinct = hosts;
    distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
    if (distinct.size() == hosts.size()) return distinct;
    const std::size_t each = hosts.size() / distinct.size();
    for (std::size_t at = 0; at < hosts.size(); ++at) {
      if (hosts.size() != chunks_.count || at / each >= distinct.size() ||
          hosts[at] != distinct[at / each]) {
        return fail("Rota gives all nodes of a job the same; name each host equally often");
      }
    }
    return distinct;
  }

  Result<void> set_chunks() {
    if (chunks_.exclusive) {
      if (Result<void> set = job_.set("exclusive"); !set) return set;
    } else if (job_.use == PbsUse::Alter && changes({"place"}) &&
               job_.spec().shape.sharing == Sharing::Exclusive && !job_.asked.has("-n") &&
               job_.annotation("Resource_List.naccesspolicy").empty()) {
      job_.spec().shape.sharing = Sharing::PartNode;
    }
    const bool described = changes({"select", "nodes", "procs", "ncpus", "mpiprocs", "ompthreads",
                                    "ngpus", "gpus", "naccelerators", "host", "place"});
    return leader_ != nullptr && described ? blame(*leader_, set_tasks()) : Result<void>{};
  }

  Result<void> set_tasks() {
    const PbsChunk& each = chunks_.each;
    const std::uint32_t ranks = std::max(each.ranks.value_or(1), 1U);
    const std::uint32_t cpus = each.cpus.value_or(ranks);
    if (ranks > cpus) return fail("each process has a CPU of its own; write ncpus={}", ranks);
    if (cpus % ranks != 0) {
      job_.warn(*leader_, compose("each process has as many CPUs, so a chunk gets {} of its {}",
                                  cpus / ranks * ranks, cpus));
    }
    const Result<std::vector<std::string>> hosts = distinct_hosts();
    if (!hosts) return pass_on(hosts);
    forget_replaced();
    if (each.threads) job_.annotate("Resource_List.ompthreads", std::to_string(*each.threads));
    const std::uint32_t nodes = node_count(ranks, hosts->size());
    const std::uint64_t per_node = nodes == 0 ? 1 : chunks_.count / nodes;
    job_.extras.loose_chunks = arrangement_ == Arrangement::Free && nodes > 1 && hosts->empty();
    Result<void> set = keeps_counts() ? Result<void>{} : set_counts(nodes, ranks, cpus / ranks);
    if (set && !hosts->empty()) set = job_.set("nodelist", join(*hosts, ","));
    if (set && each.gpus > 0) {
      set = job_.set_count(nodes == 0 ? "gpus-per-task" : "gpus-per-node", per_node * each.gpus);
    }
    return set;
  }

  // `qalter -l ngpus=2` says nothing of the nodes and CPUs of a job that never named them in -l.
  bool keeps_counts() const {
    const auto is_given = [this](std::string_view name) { return resource(name) != nullptr; };
    return job_.use == PbsUse::Alter &&
           std::ranges::none_of(split("select nodes procs ncpus mpiprocs", ' '), is_given);
  }

  // `nodes` is as node_count() gives it.
  Result<void> set_counts(std::uint32_t nodes, std::uint64_t ranks, std::uint32_t task_cpus) const {
    Shape& shape = job_.spec().shape;
    // An altered job's, or those of #SBATCH lines, could contradict these.
    shape.min_nodes = shape.max_nodes = shape.tasks = shape.tasks_per_node = std::nullopt;
    if (job_.use == PbsUse::Alter) shape.cpus_per_task.reset();
    Result<void> set =
        nodes == 0 ? job_.set_count("ntasks", chunks_.count) : job_.set_count("nodes", nodes);
    if (set && nodes > 0) set = job_.set_count("ntasks-per-node", chunks_.count / nodes * ranks);
    if (set && task_cpus > 1) set = job_.set_count("cpus-per-task", task_cpus);
    return set;
  }

  // What an altered job has and the typed resources replace.
  void forget_replaced() const {
    if (job_.use != PbsUse::Alter) return;
    Shape& shape = job_.spec().shape;
    const bool whole = changes({"select", "nodes", "procs"});
    if (whole || chunks_.each.gpus > 0 || changes({"ngpus", "gpus", "naccelerators"}))
      shape.gpus_per_node = shape.gpus_per_task = shape.gpus_to_spread = 0;
    if (!whole) return;
    shape.named_nodes.clear();
    shape.features.clear();
  }

  Result<Mebibytes> size_of(std::string_view name) const {
    const PbsItem* item = resource(name);
    if (item == nullptr) return 0;
    Result<Mebibytes> size = parse_pbs_size(item->value);
    if (!size) return pass_on(blame(*item, pass_on(size)));
    return size;
  }

  // `mem` is for the whole job and `pmem` for each process. The virtual sizes stand in for them.
  Result<void> set_memory() {
    const Shape& shape = job_.spec().shape;
    const std::int64_t nodes = shape.min_nodes.value_or(shape.tasks > 1U ? 0 : 1);
    const std::int64_t tasks = shape.tasks.value_or(static_cast<std::uint32_t>(
        std::min<std::int64_t>(nodes * shape.tasks_per_node.value_or(1), UINT32_MAX)));
    // A double, since the products of counts and sizes at their limits overflow.
    double total = static_cast<double>(chunks_.each.memory) * chunks_.count;
    const PbsItem* cause = leader_;
    for (const std::string_view name : {"mem", "pmem", "vmem", "pvmem"}) {
      const Result<Mebibytes> size = size_of(name);
      if (!size) return pass_on(size);
      const double wanted =
          static_cast<double>(*size) * static_cast<double>(name[0] == 'p' ? tasks : 1);
      if (*size > 0 && total > 0 && name.ends_with("vmem")) {
        job_.warn(*resource(name), "it has no effect: Rota limits only the memory in use");
      } else if (wanted > total) {
        total = wanted;
        cause = resource(name);
      }
    }
    if (total == 0) return {};
    const auto whole = static_cast<std::int64_t>(std::min(total, 0x1p62));
    const std::int64_t parts = nodes > 0 ? nodes : tasks * shape.cpus_per_task.value_or(1);
    return blame(*cause, job_.set(nodes > 0 ? "mem" : "mem-per-cpu",
                                  compose("{}M", share_of(whole, parts))));
  }

  Result<void> set_features() {
    std::vector<std::string> groups = chunks_.each.features;
    const PbsItem* item = resource("feature");
    for (const std::string_view group : split(job_.asked.value_of("-l feature"), ':')) {
      const bool choice =
          group.find('|') != std::string_view::npos && group.find('(') == std::string_view::npos;
      if (!group.empty()) groups.push_back(choice ? compose("({})", group) : std::string{group});
    }
    if (groups.empty()) return {};
    return blame(item != nullptr ? *item : *leader_, job_.set("constraint", join(groups, "&")));
  }

  PbsJob& job_;
  const PbsItem* leader_ = nullptr;  // The first that says anything of the chunks.
  PbsChunks chunks_;
  Arrangement arrangement_ = Arrangement::Free;
};

}  // namespace

std::vector<std::string> pbs_layout_resources() {
  return {"nodes", "select", "procs",         "ncpus",  "mpiprocs", "ompthreads",
          "ngpus", "gpus",   "naccelerators", "host",   "place",    "mem",
          "pmem",  "vmem",   "pvmem",         "feature"};
}

Result<void> translate_pbs_layout(PbsJob& job) { return PbsLayout{job}.translate(); }

}  // namespace rota::client
