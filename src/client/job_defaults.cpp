#include "client/job_defaults.h"

#include <algorithm>
#include <set>

#include "client/clusters.h"
#include "model/text.h"

namespace rota::client {
namespace {

using OptionNames = std::set<std::string_view>;

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

// A synonym is unlisted, follows its option in the table, and takes the same value.
const Option* proper_option(const Command& command, const Option* option) {
  for (const Option* earlier = option; earlier->value == option->value; --earlier) {
    if (!earlier->help.empty()) return earlier;
    if (earlier == command.options.data() || earlier->letter != 0) break;
  }
  return option;
}

OptionNames sizes_in(const Shape& shape) {
  OptionNames names;
  if (shape.min_nodes) names.insert("nodes");
  if (shape.tasks) names.insert("ntasks");
  if (!shape.named_nodes.empty()) names.insert("nodelist");
  if (!shape.excluded_nodes.empty()) names.insert("exclude");
  return names;
}

// These limit each other, so a default among them could cut down what a higher source asks for.
bool yields_to(const OptionNames& given, std::string_view name) {
  if (name == "exclude") return given.contains("nodelist");
  if (name == "ntasks-per-node") return given.contains("nodes") && given.contains("ntasks");
  if (name == "nodelist" && given.contains("exclude")) return true;
  return is_among(name, {"nodes", "ntasks", "nodelist"}) &&
         (given.contains("nodes") || given.contains("ntasks") || given.contains("nodelist"));
}

// Someone at a terminal wants the job now, and its output there.
bool suits_terminal(const Option& option) {
  return !option.help.empty() &&
         !is_among(option.name, {"output", "error", "input", "open-mode", "begin"});
}

Result<void> wish_for_clusters(std::string_view names) {
  if (names.empty()) return fail("the value is empty; `rota clusters` lists the names");
  cluster_wish().names = names;
  return {};
}

}  // namespace

std::vector<Option> with_cluster_options(std::vector<Option> own, ClusterUse use) {
  if (use == ClusterUse::Slurm) {
    cluster_wish().no_defaults = true;
    own.push_back({"clusters", 'M', "NAMES", "these clusters, or all", wish_for_clusters});
    own.push_back({"cluster", 0, "NAMES", "", wish_for_clusters});
    own.push_back({"no-defaults", 0, "", "", no_effect()});
    return own;
  }
  std::string_view help = "the cluster, if not the default; see `rota clusters`";
  if (use == ClusterUse::Earliest)
    help = "the cluster; with A,B or any, that which starts it first";
  if (use == ClusterUse::Each) help = "these clusters, or all";
  own.push_back(
      {"cluster", 'M', use == ClusterUse::One ? "NAME" : "NAMES", help, wish_for_clusters});
  own.push_back({"clusters", 0, "NAMES", "", wish_for_clusters});
  own.push_back({"no-defaults", 0, "",
                 use == ClusterUse::Earliest ? "leave out what `rota defaults` keeps" : "",
                 set_flag(cluster_wish().no_defaults)});
  return own;
}

DefaultOptions::DefaultOptions()
    : command_{.options = with_job_options({{"cluster", 'M', "NAMES", "the cluster", no_effect()},
                                            {"clusters", 0, "NAMES", "", no_effect()}},
                                           request_)} {}

Result<const Option*> DefaultOptions::find(std::string_view name) const {
  std::vector<std::string> listed;
  for (const Option& option : command_.options) {
    if (name == option.name || (name.size() == 1 && name.front() == option.letter)) {
      return proper_option(command_, &option);
    }
    if (!option.help.empty()) listed.emplace_back(option.name);
  }
  const std::optional<std::string> nearest = nearest_word(name, listed);
  return fail("{} is not an option of jobs; {}", in_quotes(name),
              nearest ? compose("did you mean {}?", *nearest) : "`rota submit --help` lists them");
}

void DefaultOptions::rename(DefaultsFile& file) const {
  for (DefaultsLine& line : file.lines) {
    if (line.name.empty()) continue;
    if (const Result<const Option*> option = find(line.name)) line.name = (*option)->name;
  }
}

Result<void> DefaultOptions::try_line(const DefaultsLine& line) const {
  const Result<const Option*> found = find(line.name);
  if (!found) return pass_on(found);
  const Option& option = **found;
  if (is_among(option.name, {"wrap", "array", "dependency", "hold"})) {
    return fail("--{} is for one job, and cannot be a default; remove it", option.name);
  }
  if (option.value.empty() && !line.value.empty()) {
    return fail("--{} takes no value; write its name alone", option.name);
  }
  if (!option.value.empty() && !option.value.starts_with("[=") && line.value.empty()) {
    return fail("--{0} needs a value; write {0} = {1}", option.name, option.value);
  }
  return apply_settings({{&option, line.value}});
}

bool DefaultOptions::contradict(const DefaultsLine& one, const DefaultsLine& other) {
  request_ = {};
  return try_line(one) && !try_line(other);
}

Result<std::vector<std::string>> DefaultOptions::check(const DefaultsLine& line) {
  request_ = {};
  return try_line(line).and_then([this] { return capture_context(request_); }).map([this](auto&&) {
    return request_.spec.warnings;
  });
}

Result<void> DefaultOptions::check(const DefaultsFile& file) {
  request_ = {};
  for (const DefaultsLine& line : file.lines) {
    if (line.heading) request_ = {};
    if (line.name.empty()) continue;
    if (const Result<void> sound = try_line(line); !sound) {
      return fail("{}: {}", file.place_of(line), sound.error().message);
    }
  }
  return {};
}

Result<DefaultsFile> load_job_defaults() {
  if (cluster_wish().no_defaults) return DefaultsFile{};
  Result<DefaultsFile> file = read_defaults();
  if (!file || file->lines.empty()) return file;
  DefaultOptions options;
  options.rename(*file);
  if (const Result<void> sound = options.check(*file); !sound) return pass_on(sound);
  return file;
}

Result<void> apply_defaults(const DefaultsFile& file, std::string_view cluster, const Shape& asked,
                            JobKind kind, const Command& command, JobRequest& request) {
  const OptionNames given = sizes_in(asked);
  OptionNames with_own = given;  // What is for this cluster is a source above the rest.
  for (const DefaultsLine& line : file.lines) {
    if (line.cluster == cluster) with_own.insert(line.name);
  }
  for (const std::string_view section : {std::string_view{}, cluster}) {
    for (const DefaultsLine& line : file.lines) {
      if (line.heading) request.begin_source();
      if (line.cluster != section || line.name.empty() || line.names_cluster()) continue;
      const Option* option = find_option(command, line.name);
      if (option == nullptr || yields_to(section.empty() ? with_own : given, line.name) ||
          (kind == JobKind::Interactive && !suits_terminal(*option))) {
        continue;
      }
      if (const Result<void> applied = apply_settings({{option, line.value}}); !applied) {
        return fail("{}: {}", file.place_of(line), applied.error().message);
      }
    }
    request.begin_source();
  }
  return {};
}

}  // namespace rota::client
