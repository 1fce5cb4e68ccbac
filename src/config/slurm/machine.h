// The nodes and partitions of a slurm.conf, and the steps that translate it, in their order.
#pragma once

#include <unordered_map>

#include "config/slurm/draft.h"

namespace rota::config::slurm {

// A line such as NodeName=..., with what the DEFAULT lines above it add.
struct Entry {
  const Setting* name = nullptr;
  Record record;
};

struct Machine {
  std::vector<std::string> names;  // Of the nodes. Elsewhere a node is its index here.
  std::unordered_map<std::string, std::size_t> indices;
  std::map<std::string, std::vector<std::size_t>> by_feature;
  std::map<std::string, std::vector<std::size_t>> sets;
  bool has_threads = false;   // Some node has several on a core.
  std::size_t mentioned = 0;  // Nodes in all lists so far, which bounds the work.

  // A list of nodes, node sets and ALL. In order, without repeats.
  std::vector<std::size_t> resolve(const Setting* list, Draft& draft);
  // False, with an error, once the lists are too long.
  bool mention(std::size_t count, const Setting* list, Draft& draft);
  std::string host_list(const std::vector<std::size_t>& nodes) const;
};

struct Partition : Entry {
  std::vector<std::size_t> nodes;
  Table table;
  bool whole_nodes = false;
  std::int64_t tier = 1;
  std::int64_t factor = 1;
};

// `cluster` holds the settings that stand on lines of their own.
Machine import_nodes(std::vector<Entry>& nodes, std::vector<Entry>& sets, Draft& draft);
std::vector<Partition> import_partitions(const std::vector<Entry>& entries, Machine& machine,
                                         Record& cluster, Draft& draft);
void import_memory(std::vector<Partition>& partitions, Record& cluster, Draft& draft);
void import_priority(std::vector<Partition>& partitions, Record& cluster, Draft& draft);
void import_preemption(std::vector<Partition>& partitions, const Machine& machine, Record& cluster,
                       Draft& draft);
void import_cluster(Record& cluster, const Machine& machine, Draft& draft);
// `cgroup` is null if there is no cgroup.conf.
void import_containment(Record& cluster, Record* cgroup, Draft& draft);
void import_gres_file(const std::vector<Line>& lines, Draft& draft);

}  // namespace rota::config::slurm
