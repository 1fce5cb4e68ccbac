// capture_context(): what a job inherits from the process that submits it.
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "client/job_options.h"
#include "client/remote/carried.h"
#include "client/script.h"
#include "model/limits.h"
#include "model/text.h"
#include "os/spawn.h"

namespace rota::client {
namespace {

struct LimitName {
  std::string_view name;
  std::int32_t resource = 0;
};

constexpr auto kLimits = std::to_array<LimitName>({
    {"AS", RLIMIT_AS},
    {"CORE", RLIMIT_CORE},
    {"CPU", RLIMIT_CPU},
    {"DATA", RLIMIT_DATA},
    {"FSIZE", RLIMIT_FSIZE},
    {"MEMLOCK", RLIMIT_MEMLOCK},
    {"NOFILE", RLIMIT_NOFILE},
    {"NPROC", RLIMIT_NPROC},
    {"RSS", RLIMIT_RSS},
    {"STACK", RLIMIT_STACK},
});

Result<std::vector<ResourceLimit>> capture_limits(std::string_view selection) {
  std::vector<ResourceLimit> limits;
  const std::string names = upper_case(selection);
  if (names == "NONE") return limits;
  for (const std::string_view name : split(names, ',')) {
    const std::size_t before = limits.size();
    for (const LimitName& limit : kLimits) {
      rlimit value{};
      if ((name == "ALL" || name == limit.name) && ::getrlimit(limit.resource, &value) == 0) {
        limits.push_back({limit.resource, value.rlim_cur});
      }
    }
    if (limits.size() == before) {
      return fail(
          "--propagate: '{}' is not a limit; write ALL, NONE, or some of AS, CORE, CPU, "
          "DATA, FSIZE, MEMLOCK, NOFILE, NPROC, RSS and STACK",
          name);
    }
  }
  return limits;
}

// Splits at commas, except inside a value that is quoted whole: A="x,y".
std::vector<std::string> split_exports(std::string_view list) {
  std::vector<std::string> items(1);
  for (std::size_t at = 0; at < list.size(); ++at) {
    const bool opens = (list[at] == '"' || list[at] == '\'') && at > 0 && list[at - 1] == '=';
    const std::size_t close = opens ? list.find(list[at], at + 1) : std::string_view::npos;
    if (close != std::string_view::npos) {
      items.back() += list.substr(at + 1, close - at - 1);
      at = close;
    } else if (list[at] == ',') {
      items.emplace_back();
    } else {
      items.back() += list[at];
    }
  }
  std::erase(items, "");
  return items;
}

Result<void> export_variable(const std::string& item, std::vector<std::string>& environment) {
  const std::string name = item.substr(0, item.find('='));
  if (name.empty() || name.find(' ') != std::string::npos) {
    return fail("--export: '{}' is not a variable; write NAME or NAME=VALUE", item);
  }
  const bool has_value = name.size() < item.size();
  const char* inherited = std::getenv(name.c_str());
  if (!has_value && inherited == nullptr) return {};
  const std::string prefix = name + '=';
  std::erase_if(environment, [&](const std::string& entry) { return entry.starts_with(prefix); });
  environment.push_back(has_value ? item : prefix + inherited);
  return {};
}

// NAME=VALUE entries with null bytes between them, as `env -0` prints.
Result<void> read_export_file(const std::string& name, std::vector<std::string>& environment) {
  const Result<std::string> bytes =
      read_option_file(parse_unsigned(name) ? "/dev/fd/" + name : name);
  if (!bytes) return fail("--export-file: {}", bytes.error().message);
  for (const std::string_view entry : split(*bytes, '\0')) {
    if (trim(entry).empty()) continue;
    if (entry.starts_with('=') || entry.find('=') == std::string_view::npos) {
      return fail("--export-file: {} is not NAME=VALUE; make the file with `env -0`",
                  in_quotes(entry));
    }
    environment.emplace_back(entry);
  }
  if (!environment.empty()) return {};
  return fail("--export-file: {} has no variables; for none, write --export=NIL", name);
}

Result<void> capture_environment(const JobRequest& request, Payload& payload) {
  std::vector<std::string> items =
      split_exports(request.exports.value_or(request.login_only ? "NONE" : "ALL"));
  const auto take = [&items](std::string_view keyword) {
    return std::erase_if(items,
                         [&](const std::string& item) { return upper_case(item) == keyword; }) > 0;
  };
  const bool all = take("ALL");
  const bool none = take("NONE");
  const bool bare = take("NIL");
  if (all && (none || bare)) return fail("--export: ALL contradicts NONE; keep one of the two");
  // The file takes the place of this process's environment.
  const bool from_file = !request.export_file.empty();
  if (from_file) {
    if (auto read = read_export_file(request.export_file, payload.environment); !read) return read;
  }
  if (all && !from_file)
    payload.environment = carried() != nullptr ? carried()->environment : os::own_environment();
  for (const std::string& item : items) {
    if (auto exported = export_variable(item, payload.environment); !exported) return exported;
  }
  // As in Slurm, a script that inherits no PATH or HOME gets those of a login.
  payload.login_environment = request.login_environment || request.login_only ||
                              (!all && !bare && !request.spec.interactive);
  return {};
}

}  // namespace

Result<Payload> capture_context(const JobRequest& request) {
  Payload payload;
  if (auto captured = capture_environment(request, payload); !captured) return pass_on(captured);
  if (auto checked = check_environment_size(payload); !checked) return pass_on(checked);
  Result<std::vector<ResourceLimit>> limits = capture_limits(request.propagate);
  if (!limits) return pass_on(limits);
  // For another machine's command they would be the web server's.
  if (carried() == nullptr) payload.limits = std::move(*limits);
  payload.umask = ::umask(0);
  ::umask(payload.umask);
  return payload;
}

Result<void> check_environment_size(const Payload& payload) {
  std::size_t bytes = 0;
  for (const std::string& entry : payload.environment) bytes += entry.size() + 1;
  for (const std::string& argument : payload.arguments) bytes += argument.size() + 1;
  if (bytes <= kMaxEnvironmentBytes) return {};
  return fail(
      "the environment and arguments have {} bytes, past the limit of {} MiB; unset the "
      "large variables, or select some with --export",
      bytes, kMaxEnvironmentBytes >> 20U);
}

}  // namespace rota::client
