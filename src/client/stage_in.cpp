#include "client/stage_in.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <memory>

#include "client/paths.h"
#include "client/remote/carried.h"
#include "model/file_system.h"
#include "model/limits.h"
#include "model/staged_path.h"
#include "model/text.h"
#include "wire/descriptor.h"

namespace rota::client {
namespace {

constexpr std::size_t kMostPaths = 1000;  // On the command line; each may be a folder or a pattern.

std::string glob_quoted(std::string_view text) {
  std::string quoted;
  for (const char letter : text) {
    if (std::string_view{"*?[\\"}.find(letter) != std::string_view::npos) quoted += '\\';
    quoted += letter;
  }
  return quoted;
}

// Every name that a pattern such as in.%a could stand for.
std::string fields_as_wildcards(std::string_view pattern) {
  std::string wild;
  for (std::size_t mark = pattern.find('%'); mark != std::string_view::npos;
       mark = pattern.find('%')) {
    wild += glob_quoted(pattern.substr(0, mark)) + '*';
    pattern.remove_prefix(mark + 1);
    take_while(pattern, "0123456789");
    pattern.remove_prefix(pattern.empty() ? 0 : 1);
  }
  return wild + glob_quoted(pattern);
}

Result<std::vector<std::string>> names_in(const std::string& folder) {
  const auto close = [](DIR* opened) { ::closedir(opened); };
  const std::unique_ptr<DIR, decltype(close)> listing{::opendir(folder.c_str()), close};
  if (!listing) return fail_errno("cannot stage in " + printable(folder));
  std::vector<std::string> names;
  while (const dirent* entry = ::readdir(listing.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
    if (names.size() > kMaxStagedFiles) break;  // Enough to be refused.
  }
  std::sort(names.begin(), names.end());
  return names;
}

// Gathers files into a payload, a folder before what it holds.
class Packer {
 public:
  explicit Packer(Payload& payload) : files_(payload.files), bytes_(payload.script.size()) {}

  // Links are followed: the nodes could not.
  Result<void> add(const std::string& path, const std::string& name) {
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0) return fail_errno("cannot stage in " + printable(path));
    const auto [earlier, fresh] = sources_.try_emplace(name, path);
    if (!fresh && earlier->second == path) return {};
    if (!fresh) {
      return fail("{} and {} would both be {} in the job's folder; rename one",
                  printable(earlier->second), printable(path), in_quotes(name));
    }
    if (sources_.size() > kMaxStagedFiles) {
      return fail("there are more than {} files to stage in; pack them into one, or use --bind",
                  kMaxStagedFiles);
    }
    if (S_ISDIR(status.st_mode)) return add_folder(path, name, status.st_mode);
    if (!S_ISREG(status.st_mode)) {
      return fail("cannot stage in {}: it is neither a file nor a folder", printable(path));
    }
    Result<std::string> content = read(path, name.size(), static_cast<std::size_t>(status.st_size));
    if (!content) return pass_on(content);
    files_.push_back({name, status.st_mode, std::move(*content)});
    return {};
  }

  // Another machine has gathered these.
  Result<void> add(const CarriedPath& path) {
    for (const StagedFile& file : path.files) {
      if (const auto [earlier, fresh] = sources_.try_emplace(file.name, path.typed); !fresh) {
        if (std::ranges::find(files_, file) != files_.end()) continue;
        return fail("{} and {} would both give {} in the job's folder; rename one",
                    printable(earlier->second), printable(path.typed), in_quotes(file.name));
      }
      if (auto counted = count(path.typed, file.name.size() + file.content.size()); !counted)
        return counted;
      files_.push_back(file);
    }
    return {};
  }

 private:
  Result<void> add_folder(const std::string& path, const std::string& name, mode_t mode) {
    const Result<std::vector<std::string>> entries = names_in(path);
    if (!entries) return pass_on(entries);
    if (auto counted = count(path, name.size()); !counted) return counted;
    if (!name.empty()) files_.push_back({.name = name, .mode = mode});
    for (const std::string& entry : *entries) {
      auto added =
          add(absolute_path(path, entry), name.empty() ? entry : compose("{}/{}", name, entry));
      if (!added) return added;
    }
    return {};
  }

  Result<std::string> read(const std::string& path, std::size_t name_size, std::size_t size) {
    if (auto counted = count(path, name_size + size); !counted) return pass_on(counted);
    const wire::Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (file.get() < 0) return fail_errno("cannot stage in " + printable(path));
    std::string content(size, '\0');
    std::size_t filled = 0;
    while (filled < size) {
      const ssize_t got = ::read(file.get(), &content[filled], size - filled);
      if (got < 0) return fail_errno("cannot stage in " + printable(path));
      if (got == 0) break;
      filled += static_cast<std::size_t>(got);
    }
    content.resize(filled);
    return content;
  }

  Result<void> count(const std::string& path, std::size_t bytes) {
    bytes_ += bytes;
    if (bytes_ <= kMaxStageInBytes) return {};
    return fail(
        "with {}, the script and the files that travel with it pass the limit of {}M; keep big "
        "data on the nodes, and name it with --bind SOURCE:TARGET:ro",
        printable(path), kMaxStageInBytes >> 20U);
  }

  std::vector<StagedFile>& files_;
  std::size_t bytes_;
  std::map<std::string, std::string> sources_;  // By name.
};

Result<void> pack_named(Packer& packer, const std::string& directory, const std::string& typed) {
  const std::string literal = absolute_path(directory, typed);
  std::vector<std::string> paths{literal};
  if (::access(literal.c_str(), F_OK) != 0) {
    std::vector<std::string> matches = matching_paths(absolute_path(glob_quoted(directory), typed));
    if (!matches.empty()) paths = std::move(matches);
  }
  const std::string prefix = directory.ends_with('/') ? directory : directory + '/';
  for (const std::string& path : paths) {
    const std::optional<std::string> name =
        inner_path(inner_path(typed) ? (path + '/').substr(std::min(prefix.size(), path.size()))
                                     : std::string{base_name(path)});
    if (!name)
      return fail("--stage-in {} has no name of its own; give its full path", in_quotes(typed));
    if (auto added = packer.add(path, *name); !added) return added;
  }
  return {};
}

bool input_is_bound(const JobSpec& spec) {
  const std::string input = absolute_path("/", spec.input) + '/';
  return std::any_of(spec.binds.begin(), spec.binds.end(), [&](const BindMount& bind) {
    return bind.target.starts_with('/') == spec.input.starts_with('/') &&
           input.starts_with(absolute_path("/", bind.target) + '/');
  });
}

// An input file's name in the payload is its absolute path, which no other file's is.
Result<void> pack_input(Packer& packer, const JobSpec& spec) {
  if (spec.input.empty() || spec.input == "/dev/null" || input_is_bound(spec)) return {};
  std::string pattern = fields_as_wildcards(spec.input);
  if (!spec.input.starts_with('/')) {
    pattern.insert(0, glob_quoted(spec.directory) + (spec.directory.ends_with('/') ? "" : "/"));
  }
  const std::vector<std::string> paths = matching_paths(pattern);
  if (paths.empty()) {
    return fail("the input file {} does not exist; it travels with the job, so make it first",
                printable(absolute_path(spec.directory, spec.input)));
  }
  for (const std::string& path : paths) {
    struct stat status {};
    if (::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) {
      return fail("the input {} is a folder; name a file", printable(path));
    }
    if (auto added = packer.add(path, path); !added) return added;
  }
  return {};
}

Result<void> check_paths(std::string_view option, const std::vector<std::string>& paths) {
  if (paths.size() > kMostPaths) {
    return fail("{} has {} paths, and the limit is {}; name a folder or a pattern", option,
                paths.size(), kMostPaths);
  }
  for (const std::string& path : paths) {
    if (path.empty()) return fail("{} has an empty path; remove the spare comma", option);
    if (path.size() > kMaxNameBytes) {
      return fail("{} {} is longer than {} bytes", option, in_quotes(path), kMaxNameBytes);
    }
  }
  return {};
}

}  // namespace

Result<void> stage_files(JobSpec& spec, Payload& payload) {
  if (!spec.stage_in.empty() || !spec.stage_out.empty()) spec.no_shared_files = true;
  if (!spec.no_shared_files) return {};
  if (auto checked = check_paths("--stage-in", spec.stage_in); !checked) return checked;
  if (auto checked = check_paths("--stage-out", spec.stage_out); !checked) return checked;
  for (const std::string& path : spec.stage_out) {
    if (inner_path(path)) continue;
    return fail(
        "--stage-out {} is not inside the job's folder; write it without `..` or a leading /",
        in_quotes(path));
  }
  payload.files.clear();
  Packer packer{payload};
  for (const std::string& path : spec.stage_in) {
    const CarriedPath* brought = carried_path(path);
    auto packed = brought != nullptr
                      ? packer.add(*brought)
                      : pack_named(packer, spec.directory, without_cluster_mark(path));
    if (!packed) return packed;
  }
  return pack_input(packer, spec);
}

}  // namespace rota::client
