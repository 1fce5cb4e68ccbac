// translate_pbs_files(): the working folder, and PBS's names for the output files as patterns.
#include <sys/stat.h>

#include <algorithm>

#include "client/directive_words.h"
#include "client/paths.h"
#include "client/pbs_job.h"
#include "model/text.h"

namespace rota::client {
namespace {

std::string as_literal_pattern(std::string_view text) {
  std::string pattern;
  for (const char letter : text) pattern.append(letter == '%' ? 2 : 1, letter);
  return pattern;
}

bool is_existing_folder(const std::string& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

class PbsFiles {
 public:
  explicit PbsFiles(PbsJob& job) : job_(job) {}

  Result<void> translate() {
    return set_folders().and_then([this] { return check_choices(); }).and_then([this] {
      return set_streams();
    });
  }

 private:
  // The item may be null. A directive's path with a $ in it need not exist.
  Result<void> set_path(std::string_view option, const std::string& path, const PbsItem* item) {
    job_.request.in_script = item != nullptr && !item->place.empty();
    Result<void> set = job_.set(option, path);
    job_.request.in_script = false;
    return set;
  }

  Result<void> set_folders() {
    JobSpec& spec = job_.spec();
    const Result<std::string> here = current_directory();
    if (!here) return pass_on(here);
    base_ = *here;
    if (job_.use == PbsUse::Alter) return {};
    const PbsItem* start = job_.asked.find("-d");
    const PbsItem* work = job_.asked.has("-w") ? job_.asked.find("-w") : start;
    if (work != nullptr) base_ = absolute_path(*here, work->value);
    spec.submit_directory = base_;
    if (start != nullptr) return set_path("chdir", absolute_path(*here, start->value), start);
    const bool at_home = job_.use == PbsUse::Submit && spec.directory.empty();
    return at_home ? job_.set("chdir", home_folder()) : Result<void>{};
  }

  Result<void> check_choices() const {
    if (const PbsItem* item = job_.asked.find("-j")) {
      if (item->value != "oe" && item->value != "eo" && item->value != "n") {
        return blame(*item,
                     fail("{} is not a way to join; write oe, eo or n", in_quotes(item->value)));
      }
      job_.annotate("Join_Path", item->value);
    }
    if (const PbsItem* item = job_.asked.find("-k")) {
      if (item->value != "n" && item->value.find_first_not_of("oed") != std::string::npos) {
        return blame(*item, fail("{} names no files; write oe, o, e or n", in_quotes(item->value)));
      }
      job_.annotate("Keep_Files", item->value);
    }
    return {};
  }

  bool is_array() const { return job_.spec().array.has_value(); }
  std::string job_name() const {
    std::string name = job_.spec().name.empty() ? std::string{job_.name} : job_.spec().name;
    std::ranges::replace_if(
        name, [](char letter) { return letter == '/' || letter == '\\'; }, '_');
    return as_literal_pattern(name);
  }
  std::string id_pattern() const {
    return compose("{}.{}", is_array() ? "%A[%a]" : "%j", as_literal_pattern(job_.cluster.name));
  }
  std::string usual_file(const std::string& folder, char stream) const {
    const char* task = job_.is_pro() ? "%A.%a" : "%A-%a";
    return absolute_path(folder, compose("{}.{}{}", job_name(), stream, is_array() ? task : "%j"));
  }

  // Torque expands the job's variables in these paths. These are the ones that are known already.
  std::optional<std::string> variable_pattern(std::string_view name) const {
    if (job_.is_pro()) return std::nullopt;
    if (name == "PBS_JOBID") return id_pattern();
    if (name == "PBS_JOBNAME") return job_name();
    if (name == "PBS_ARRAYID") return is_array() ? "%a" : "";
    if (name == "PBS_O_WORKDIR") return as_literal_pattern(base_);
    if (name == "HOME" || name == "PBS_O_HOME") return as_literal_pattern(home_folder());
    if (name != "USER" && name != "LOGNAME" && name != "PBS_O_LOGNAME") return std::nullopt;
    return "%u";
  }

  // Takes the field that `text` starts with, if it does with one.
  std::optional<std::string> take_field(std::string_view& text) const {
    constexpr std::string_view kProIndex = "^array_index^";
    if (text.starts_with(kProIndex) && is_array()) {
      text.remove_prefix(kProIndex.size());
      return "%a";
    }
    if (text[0] != '$') return std::nullopt;
    const bool braced = text.starts_with("${");
    std::string_view rest = text.substr(braced ? 2 : 1);
    std::optional<std::string> pattern = variable_pattern(
        take_while(rest, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"));
    if (!pattern || (braced && !rest.starts_with('}'))) return std::nullopt;
    text = rest.substr(braced ? 1 : 0);
    return pattern;
  }

  // Under Slurm's commands a % keeps Slurm's meaning.
  std::string path_pattern(std::string_view text) const {
    std::string pattern;
    while (!text.empty()) {
      if (const std::optional<std::string> field = take_field(text)) {
        pattern += *field;
        continue;
      }
      pattern.append(text[0] == '%' && job_.use != PbsUse::Guest ? 2 : 1, text[0]);
      text.remove_prefix(1);
    }
    return pattern;
  }

  Result<std::string> named_file(const PbsItem& item, char stream) const {
    std::string_view text = item.value;
    if (text.find('\\') != std::string_view::npos) {
      return pass_on(blame(item, fail("a backslash is not supported in this path; remove it")));
    }
    // The host is left out: the job writes the file itself, or it goes back to this host.
    const std::size_t colon = text.substr(0, text.find('/')).find(':');
    const bool hosted = colon != std::string_view::npos;
    if (hosted) text.remove_prefix(colon + 1);
    const std::string pattern = path_pattern(text);
    if (!item.place.empty() && looks_expandable(pattern)) {
      job_.spec().warnings.push_back(item.place + unexpanded_warning(item.value));
    }
    const std::string folder = hosted && !text.empty() ? home_folder() : base_;
    std::string path = absolute_path(as_literal_pattern(folder), pattern);
    if (text.empty() || text.ends_with('/') || is_existing_folder(absolute_path(folder, pattern))) {
      if (!job_.is_pro()) return usual_file(path, stream);
      return absolute_path(path, id_pattern() + (stream == 'o' ? ".OU" : ".ER"));
    }
    const bool numbered = is_array() && !job_.is_pro() && job_.use != PbsUse::Guest;
    return numbered && !path.starts_with("/dev/") ? path + "-%a" : path;
  }

  // `current` is what #ROTA lines gave, or what the altered job has.
  Result<std::string> stream_file(char stream, const std::string& current) const {
    const std::string_view keep = job_.asked.value_of("-k");
    if (keep.find(stream) != std::string_view::npos && keep.find('d') == std::string_view::npos &&
        job_.use != PbsUse::Guest) {
      return usual_file(as_literal_pattern(home_folder()), stream);
    }
    if (const PbsItem* item = job_.asked.find(compose("-{}", stream))) {
      return named_file(*item, stream);
    }
    const bool usual = job_.use == PbsUse::Submit || job_.asked.value_of("-j") == "n";
    if (!current.empty() || !usual) return current;
    return usual_file(as_literal_pattern(job_.spec().submit_directory), stream);
  }

  Result<void> set_streams() {
    if (job_.extras.interactive) return {};
    Result<std::string> output = stream_file('o', job_.spec().output);
    if (!output) return pass_on(output);
    Result<std::string> error = stream_file('e', job_.spec().error);
    if (!error) return pass_on(error);
    const std::string joined = job_.annotation("Join_Path");
    const bool to_error = joined == "eo" && !error->empty();
    if (to_error) *output = *error;
    if (joined == "oe" || joined == "eo") error->clear();
    return set_path("output", *output, job_.asked.find(to_error ? "-e" : "-o")).and_then([&] {
      return set_path("error", *error, job_.asked.find("-e"));
    });
  }

  PbsJob& job_;
  std::string base_;  // Where relative paths start.
};

}  // namespace

Result<void> translate_pbs_files(PbsJob& job) { return PbsFiles{job}.translate(); }

}  // namespace rota::client
