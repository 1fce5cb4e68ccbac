// The topics about shared libraries.
#include "check/probe/child.h"
#include "check/probe/elf_file.h"
#include "check/probe/host.h"
#include "check/probe/topics.h"
#include "model/text.h"
#include "os/files.h"

namespace rota::check::probe {
namespace {

// The loader tries these when its cache fails it.
constexpr std::string_view kLoaderFolders =
    "/lib/x86_64-linux-gnu:/usr/lib/x86_64-linux-gnu:/lib/aarch64-linux-gnu:/lib/i386-linux-gnu:"
    "/usr/lib/i386-linux-gnu:/lib64:/usr/lib64:/lib32:/usr/lib32:/lib:/usr/lib";

// From lines such as "libz.so.1 (libc6,x86-64) => /lib/libz.so.1".
std::map<std::string, Words> loader_cache() {
  std::map<std::string, Words> paths;
  Result<Child> lister =
      Child::start({"/sbin/ldconfig", "-p"}, {"LC_ALL=C"}, std::chrono::seconds{30});
  const std::string listing = lister ? lister->finish().output : "";
  for (std::string_view line : split(listing, '\n')) {
    line = trim(line);
    if (const std::size_t arrow = line.find(" => "); arrow != std::string_view::npos) {
      paths[std::string{line.substr(0, line.find(' '))}].emplace_back(line.substr(arrow + 4));
    }
  }
  return paths;
}

}  // namespace

Result<Facts> libraries(const Question& question) {
  Facts facts;
  std::map<std::string, Words> cache = loader_cache();
  for (const std::string& subject : question.words) {
    const std::string model = subject.substr(0, subject.find(' '));
    const std::string name = subject.substr(subject.find(' ') + 1);
    Words candidates = cache[name];
    for (const std::string_view folder : split(kLoaderFolders, ':')) {
      candidates.push_back(compose("{}/{}", folder, name));
    }
    // The cache may be stale, so only the file itself counts.
    for (const std::string& path : candidates) {
      if (!facts.contains(subject) && is_library_of(path, model)) facts[subject] = path;
    }
  }
  return facts;
}

Result<Facts> runtime(const Question& question) {
  Facts facts;
  for (const std::string& version : names_in(word(question, 0))) {
    for (const std::string& path : paths_below(word(question, 0) + "/" + version)) {
      if (matches_any(path.substr(path.rfind('/') + 1), {word(question, 2)}) &&
          is_library_of(path, word(question, 1))) {
        facts[version] = path;
      }
    }
  }
  return facts;
}

}  // namespace rota::check::probe
