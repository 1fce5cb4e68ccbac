// The topics that run programs, or look for them.
#include <sys/stat.h>

#include <cstdlib>
#include <deque>

#include "check/probe/child.h"
#include "check/probe/host.h"
#include "check/probe/topics.h"
#include "model/text.h"

namespace rota::check::probe {
namespace {

constexpr std::size_t kScriptsAtOnce = 16;
constexpr std::size_t kOutputKept = 2000;

// Each run has an empty folder, which goes however the script ends.
constexpr const char* kScriptFrame =
    R"(folder=$(mktemp -d) && cd "$folder" || exit
trap 'cd /; rm -rf "$folder"' EXIT; trap 'exit 124' TERM
/bin/sh -ec "$1" check)";

bool can_run(const std::string& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         (status.st_mode & S_IXOTH) != 0;
}

std::string search_path() {
  const char* own = std::getenv("PATH");
  return own != nullptr ? own : std::string{kUsualPath};
}

}  // namespace

Result<Facts> commands(const Question& question) {
  Facts facts;
  const std::string folders = search_path();
  for (const std::string& name : question.words) {
    for (const std::string_view folder : split(folders, ':')) {
      const std::string path = name.starts_with('/') ? name : compose("{}/{}", folder, name);
      if (can_run(path)) facts.emplace(name, path);
    }
  }
  return facts;
}

Result<Facts> script(const Question& question) {
  if (question.words.empty()) return fail("there is no script");
  Facts facts;
  std::deque<std::pair<std::string, Child>> running;
  const auto finish_oldest = [&] {
    const ChildOutcome outcome = running.front().second.finish();
    const std::string_view said = trim(outcome.output);
    facts[running.front().first] = compose(
        "{} {}", outcome.status, said.substr(said.size() - std::min(said.size(), kOutputKept)));
    running.pop_front();
  };
  for (const std::string& target : question.more.empty() ? Words{""} : question.more) {
    Words environment{question.words.begin() + 1, question.words.end()};
    environment.insert(environment.end(),
                       {"PATH=" + search_path(), "LC_ALL=C", "CHECK_TARGET=" + target});
    Result<Child> child = Child::start({"/bin/sh", "-c", kScriptFrame, "sh", word(question, 0)},
                                       environment, question.timeout);
    if (child) {
      running.emplace_back(target, std::move(*child));
    } else {
      facts[target] = "126 " + child.error().message;
    }
    if (running.size() == kScriptsAtOnce) finish_oldest();
  }
  while (!running.empty()) finish_oldest();
  return facts;
}

}  // namespace rota::check::probe
