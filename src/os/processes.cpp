#include "os/processes.h"

#include <sys/resource.h>
#include <unistd.h>

#include <map>
#include <set>

#include "model/text.h"
#include "os/files.h"

namespace rota::os {
namespace {

template <typename Words>
void append_numbers(const Words& words, std::vector<pid_t>& numbers) {
  for (const std::string_view word : words) {
    if (const auto number = parse_unsigned(word)) numbers.push_back(static_cast<pid_t>(*number));
  }
}

// Finds children through /proc/PID/task/TID/children, or else from one scan of every process.
class Families {
 public:
  Families() : listed_(::access("/proc/thread-self/children", R_OK) == 0) {
    if (listed_) return;
    for (const pid_t process : all_processes()) {
      if (const auto status = process_status(process)) scanned_[status->parent].push_back(process);
    }
  }

  std::vector<pid_t> children(pid_t process) {
    if (!listed_) return scanned_[process];
    std::vector<pid_t> found;
    const std::string threads = compose("/proc/{}/task", process);
    for (const std::string& thread : list_directory(threads).value_or(std::vector<std::string>{})) {
      const std::string text = read_file(compose("{}/{}/children", threads, thread)).value_or("");
      append_numbers(split(text, ' '), found);
    }
    return found;
  }

 private:
  bool listed_;
  std::map<pid_t, std::vector<pid_t>> scanned_;
};

}  // namespace

std::optional<ProcessStatus> parse_process_status(std::string_view stat) {
  // The program's name comes in parentheses and may hold anything, so count from its end.
  constexpr std::size_t kState = 0;
  constexpr std::size_t kParent = 1;
  constexpr std::size_t kUserTicks = 11;
  constexpr std::size_t kSystemTicks = 12;
  constexpr std::size_t kThreads = 17;
  const std::size_t name_end = stat.rfind(") ");
  if (name_end == std::string_view::npos) return std::nullopt;
  const std::vector<std::string_view> fields = split(stat.substr(name_end + 2), ' ');
  if (fields.size() <= kThreads) return std::nullopt;
  const bool exited = fields[kState] == "Z" || fields[kState] == "X";
  const auto cpu = [&fields](std::size_t own) {
    const std::uint64_t ticks =
        parse_unsigned(fields[own]).value_or(0) + parse_unsigned(fields[own + 2]).value_or(0);
    return Duration{ticks * 1000 / ::sysconf(_SC_CLK_TCK)};
  };
  return ProcessStatus{.parent = static_cast<pid_t>(parse_unsigned(fields[kParent]).value_or(0)),
                       .dead = exited && parse_unsigned(fields[kThreads]).value_or(0) <= 1,
                       .user_cpu = cpu(kUserTicks),
                       .system_cpu = cpu(kSystemTicks)};
}

std::optional<ProcessStatus> process_status(pid_t process) {
  return parse_process_status(read_file(compose("/proc/{}/stat", process)).value_or(""));
}

std::vector<pid_t> all_processes() {
  std::vector<pid_t> processes;
  if (const auto names = list_directory("/proc")) append_numbers(*names, processes);
  return processes;
}

std::vector<pid_t> children_of(pid_t process) { return Families{}.children(process); }

std::vector<pid_t> with_descendants(const std::vector<pid_t>& roots) {
  Families families;
  std::vector<pid_t> found;
  std::set<pid_t> seen;
  const auto add = [&](const std::vector<pid_t>& processes) {
    for (const pid_t process : processes) {
      if (seen.insert(process).second) found.push_back(process);
    }
  };
  add(roots);
  std::size_t next = 0;
  while (next < found.size()) add(families.children(found[next++]));
  return found;
}

void raise_open_file_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace rota::os
