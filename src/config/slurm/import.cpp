#include "config/slurm/import.h"

#include <algorithm>
#include <tuple>

#include "config/slurm/leftovers.h"
#include "config/slurm/machine.h"
#include "model/text.h"

namespace rota::config::slurm {
namespace {

constexpr std::size_t kCommentWidth = 100;
constexpr std::size_t kLongestShownValue = 60;

// The lines of slurm.conf, by what they are about.
struct Sorted {
  Record cluster;
  std::vector<Entry> nodes;
  std::vector<Entry> sets;
  std::vector<Entry> partitions;
};

void add_entry(const Line& line, Record& defaults, std::vector<Entry>& entries) {
  Entry entry{&line.front(), defaults};
  for (std::size_t index = 1; index < line.size(); ++index) entry.record.set(line[index]);
  if (lower_case(entry.name->value) == "default") {
    defaults = entry.record;
  } else {
    entries.push_back(std::move(entry));
  }
}

void add_setting(const Setting& setting, Record& record, Draft& draft) {
  const Setting* earlier = record.set(setting);
  if (earlier == nullptr || earlier->value == setting.value) return;
  const std::string key = lower_case(setting.key);
  if (key == "slurmctldhost")
    return draft.leave_out(&setting, "for a second head, see failover.md");
  if (key == "prolog" || key == "epilog") {
    return draft.leave_out(earlier, "Rota runs one program, the last; make it run this one too");
  }
  const Setting key_alone{earlier->key, "", earlier->place};  // It may be a password.
  draft.leave_out(&key_alone, compose("{} replaces it, as in Slurm", format_place(setting.place)));
}

Sorted sort_lines(const std::vector<Line>& lines, Draft& draft) {
  Sorted sorted;
  Record node_defaults;
  Record partition_defaults;
  for (const Line& line : lines) {
    const std::string key = lower_case(line.front().key);
    if (key == "nodename") {
      add_entry(line, node_defaults, sorted.nodes);
    } else if (key == "partitionname") {
      add_entry(line, partition_defaults, sorted.partitions);
    } else if (key == "nodeset") {
      Entry& set = sorted.sets.emplace_back(Entry{&line.front()});
      for (std::size_t index = 1; index < line.size(); ++index) set.record.set(line[index]);
    } else if (key == "downnodes" || key == "frontendname" || key == "include") {
      account_for(line.front(), Scope::Cluster, draft);
    } else if (line.size() > 1) {
      draft.refuse(&line[1], compose("it cannot follow {} on one line; if both belong to a node or "
                                     "a partition, end the line before with \\",
                                     line.front().key));
    } else {
      add_setting(line.front(), sorted.cluster, draft);
    }
  }
  return sorted;
}

// Nothing if there is no such file.
std::optional<std::vector<Line>> read_beside(const char* name, const Files& files, Draft& draft) {
  if (draft.file == "-") return {};
  const std::string path = folder_of(draft.file) + name;
  Result<std::vector<Line>> lines = read_lines(path, files);
  if (lines) return std::move(*lines);
  if (lines.error().kind != ErrorKind::NotFound && !draft.error) draft.error = lines.error();
  return {};
}

void import_files_beside(Record& cluster, const Files& files, Draft& draft) {
  const auto lines = read_beside("cgroup.conf", files, draft);
  Record cgroup;
  if (lines) {
    for (const Line& line : *lines) {
      for (const Setting& setting : line) add_setting(setting, cgroup, draft);
    }
  }
  import_containment(cluster, lines ? &cgroup : nullptr, draft);
  if (const auto gres = read_beside("gres.conf", files, draft)) import_gres_file(*gres, draft);
}

// By file and line. A DEFAULT line's notes come once for each entry that it serves.
void order_notes(std::vector<Note>& notes, const std::string& first_file) {
  const auto rank = [&first_file](const Note& note) {
    return std::tuple_cat(std::tuple{note.place.line == 0, note.place.file != first_file},
                          std::tie(note.place.file, note.place.line, note.key, note.advice));
  };
  std::ranges::sort(notes,
                    [&](const Note& one, const Note& other) { return rank(one) < rank(other); });
  const auto same = [&](const Note& one, const Note& other) { return rank(one) == rank(other); };
  notes.erase(std::unique(notes.begin(), notes.end(), same), notes.end());
}

// In ASCII, since TOML allows no other encoding than UTF-8 even here.
void append_comment(std::string_view text, std::string& file) {
  std::string line = "#";
  bool has_words = false;
  for (const std::string_view word : split(text, ' ')) {
    if (std::exchange(has_words, true) && line.size() + word.size() >= kCommentWidth) {
      file += std::exchange(line, "#  ") + '\n';
    }
    line += ' ';
    for (const char letter : word) line += letter >= ' ' && letter <= '~' ? letter : '?';
  }
  file += line + '\n';
}

void append_table(const Table& table, std::string& file) {
  if (!table.lines.empty()) file += compose("\n{}\n{}\n", table.heading, join(table.lines, "\n"));
}

std::string toml_of(const Draft& draft, const std::vector<std::string>& account) {
  std::string file;
  append_comment(compose("Written by `rota config import` from {}.", draft.file), file);
  for (const std::string& entry : account) {
    file += "#\n";
    append_comment(entry, file);
  }
  for (const Table* table : {&draft.cluster, &draft.planner, &draft.jobs})
    append_table(*table, file);
  for (const Table& table : draft.nodes) append_table(table, file);
  for (const Table& table : draft.queues) append_table(table, file);
  for (const Table* table : {&draft.priority, &draft.licenses, &draft.access, &draft.containment,
                             &draft.hooks, &draft.health, &draft.notices}) {
    append_table(*table, file);
  }
  return file;
}

std::string note_text(const Note& note) {
  const bool long_value = note.value.size() > kLongestShownValue;
  return compose("{}: {}: {}{}{}{}: {}", format_place(note.place),
                 note.carried ? "differs" : "left out", note.key, note.value.empty() ? "" : "=",
                 note.value.substr(0, kLongestShownValue), long_value ? "..." : "", note.advice);
}

}  // namespace

std::vector<std::string> account_of(const Imported& imported) {
  struct Group {
    const Note* first;
    std::vector<std::string> others;
    const std::string* last_file;
  };
  std::vector<Group> groups;
  std::map<std::string, std::size_t> indices;
  for (const Note& note : imported.notes) {
    const auto added = indices.emplace(lower_case(note.key) + ' ' + note.advice, groups.size());
    if (added.second) {
      groups.push_back({&note, {}, &note.place.file});
      continue;
    }
    Group& group = groups[added.first->second];
    const bool same_file = *std::exchange(group.last_file, &note.place.file) == note.place.file;
    group.others.push_back(same_file ? std::to_string(note.place.line) : format_place(note.place));
  }
  std::vector<std::string> entries;
  entries.reserve(groups.size() + 1);
  for (const Group& group : groups) {
    std::string text = note_text(*group.first);
    if (!group.others.empty()) text += compose(" (also on line {})", join(group.others, ", "));
    entries.push_back(printable(text));
  }
  if (!imported.not_needed.empty()) {
    entries.push_back("Rota does not need " + join(imported.not_needed, ", "));
  }
  return entries;
}

Result<Imported> import_configuration(const std::string& path, const Files& files) {
  const Result<std::vector<Line>> lines = read_lines(path, files);
  if (!lines) return pass_on(lines);
  Draft draft{.file = path};
  Sorted sorted = sort_lines(*lines, draft);
  Record& cluster = sorted.cluster;
  if (!draft.error && sorted.nodes.empty() && sorted.partitions.empty() &&
      cluster.find("clustername") == nullptr) {
    return fail("{} has no ClusterName, NodeName or PartitionName; give the path of slurm.conf",
                path);
  }
  Machine machine = import_nodes(sorted.nodes, sorted.sets, draft);
  std::vector<Partition> partitions = import_partitions(sorted.partitions, machine, cluster, draft);
  import_memory(partitions, cluster, draft);
  import_priority(partitions, cluster, draft);
  import_preemption(partitions, machine, cluster, draft);
  import_files_beside(cluster, files, draft);
  import_cluster(cluster, machine, draft);
  for (Partition& partition : partitions) {
    account_for_rest(partition.record, Scope::Partition, draft);
    draft.queues.push_back(std::move(partition.table));
  }
  account_for_rest(cluster, Scope::Cluster, draft);
  if (draft.error) return Failure{*draft.error};

  Imported imported{.notes = std::move(draft.notes)};
  order_notes(imported.notes, path);
  // A key may be harmless on one line and matter on another.
  for (const Note& note : imported.notes) draft.not_needed.erase(lower_case(note.key));
  imported.not_needed.reserve(draft.not_needed.size());
  for (const auto& entry : draft.not_needed) imported.not_needed.push_back(entry.second);
  imported.text = toml_of(draft, account_of(imported));
  return imported;
}

}  // namespace rota::config::slurm
