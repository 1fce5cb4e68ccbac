#include "check/probe/application.h"

#include <unistd.h>

#include <set>

#include "check/probe/elf_file.h"
#include "check/probe/host.h"
#include "model/text.h"
#include "os/files.h"

namespace rota::check::probe {
namespace {

// Where the file's own search path leads for `library`; empty if nowhere.
std::string found_by_search_path(const std::string& path, const ElfFile& file,
                                 const std::string& library) {
  if (library.starts_with('/')) return real_path(library);
  for (std::string folder : file.search_path) {
    for (const std::string_view origin : {"$ORIGIN", "${ORIGIN}"}) {
      if (folder.starts_with(origin)) folder.replace(0, origin.size(), os::parent_path(path));
    }
    const std::string candidate = compose("{}/{}", folder, library);
    if (folder.starts_with('/') && is_library_of(candidate, file.model)) {
      return real_path(candidate);
    }
  }
  return "";
}

// Also of one that dangles.
std::string end_of_link(const std::string& path, const std::string& text) {
  return real_path(text.starts_with('/') ? text : compose("{}/{}", os::parent_path(path), text));
}

void note_needs(const std::string& path, const ElfFile& file, const std::string& root,
                const std::set<std::string>& own, Facts& facts) {
  for (const std::string& library : file.needed) {
    const std::string subject = compose("{} {}", file.model, library);
    const std::string found = found_by_search_path(path, file, library);
    if (found.empty() && !own.contains(subject)) facts.emplace("needs " + subject, path);
    if (!found.empty() && !is_within(found, root)) {
      facts[compose("outside {} {}", path, library)] = found;
    }
  }
}

}  // namespace

Result<Facts> scan_application(const std::string& root) {
  if (const auto listed = os::list_directory(root); !listed) return pass_on(listed);
  Facts facts;
  std::map<std::string, ElfFile> programs;
  std::set<std::string> own;  // A wrapper script may put any of these on LD_LIBRARY_PATH.
  for (const std::string& path : paths_below(root)) {
    const Result<std::string> link = os::read_link(path);
    if (const std::string end = link ? end_of_link(path, *link) : path; !is_within(end, root)) {
      facts["link " + path] = end;
    }
    if (!link && ::access(path.c_str(), R_OK) != 0) facts.emplace("unreadable", path);
    std::optional<ElfFile> file = read_elf(path);
    if (!file || !file->native) continue;
    own.insert(compose("{} {}", file->model, path.substr(path.rfind('/') + 1)));
    if (!link) programs.emplace(path, std::move(*file));
  }
  for (const auto& [path, file] : programs) note_needs(path, file, root, own, facts);
  facts["programs"] = std::to_string(programs.size());
  return facts;
}

}  // namespace rota::check::probe
