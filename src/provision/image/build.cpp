#include "provision/image/build.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "model/text.h"
#include "os/files.h"
#include "os/spawn.h"
#include "provision/image/build_parts.h"

namespace rota::provision {
namespace {

Result<std::string> packages_of(const Recipe& recipe) {
  std::vector<std::string> names = recipe.packages;
  names.emplace_back(recipe.kernel.empty() ? kUsualKernel : recipe.kernel);
  const auto allowed = [](char letter) {
    return is_letter(letter) || is_digit(letter) ||
           std::string_view{"+-.:=~"}.find(letter) != std::string_view::npos;
  };
  for (const std::string& name : names) {
    if (name.empty() || !(is_letter(name[0]) || is_digit(name[0])) ||
        !std::ranges::all_of(name, allowed)) {
      return fail("{} is not a package; write NAME or NAME=VERSION, with commas between several",
                  in_quotes(name));
    }
  }
  return compose("{} {} {}", kNodePackages, recipe.sssd ? kSssdPackages : "", join(names, " "));
}

Result<std::vector<std::string>> apt_sources_of_head() {
  const std::string release = os::read_file("/etc/os-release").value_or("");
  std::vector<std::string> paths = {"/etc/apt/sources.list"};
  const std::string folder = "/etc/apt/sources.list.d/";
  for (const std::string& name : os::list_directory(folder).value_or(std::vector<std::string>{})) {
    if (name.ends_with(".list") || name.ends_with(".sources")) paths.push_back(folder + name);
  }
  std::erase_if(paths, [](const std::string& path) { return ::access(path.c_str(), R_OK) != 0; });
  std::ranges::sort(paths);
  if (paths.empty() || release.find(kDebianSuite) == std::string::npos) {
    return fail("the head has no apt sources for Debian {}; give --mirror URL", kDebianSuite);
  }
  return paths;
}

Result<std::vector<std::string>> mirrors_of(const Recipe& recipe) {
  if (recipe.mirrors.empty()) return apt_sources_of_head();
  std::vector<std::string> mirrors;
  for (const std::string& mirror : recipe.mirrors) {
    if (mirror.find("://") != std::string::npos && is_letter(mirror[0])) {
      mirrors.push_back(mirror);
      continue;
    }
    std::error_code error;
    const std::filesystem::path path = std::filesystem::canonical(mirror, error);
    if (error) return fail("the mirror {} is no URL, folder or file of sources", in_quotes(mirror));
    mirrors.push_back((std::filesystem::is_directory(path, error) ? "copy://" : "") +
                      path.string());
  }
  return mirrors;
}

// The hook runs last, so what would keep it from starting is found before the minutes of work.
Result<std::string> checked_hook(const std::string& path) {
  if (path.empty()) return "true";
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return fail("the hook {} is no file", path);
  if (::access(path.c_str(), X_OK) != 0) return fail("the hook cannot be run; chmod +x {}", path);
  const Result<std::string> text = os::read_file(path);
  if (!text) return pass_on(text);
  if (text->starts_with("\177ELF")) return os::absolute_path(path);
  if (!text->starts_with("#!")) {
    return fail(
        "the hook {} does not start with #!; save it as UTF-8 without a byte-order mark, "
        "with #!/bin/sh as its first line",
        path);
  }
  if (text->find('\r') < text->find('\n')) {
    return fail("the hook {} has CRLF or CR line ends; save it with LF", path);
  }
  return os::absolute_path(path);
}

std::vector<std::string> mmdebstrap_line(const std::string& packages, const std::string& output,
                                         const std::vector<std::string>& mirrors) {
  // Its mounts and processes end with it, and it ends with Rota.
  std::vector<std::string> line = {"setpriv",   "--pdeathsig=KILL", "unshare",      "--mount",
                                   "--pid",     "--fork",           "--kill-child", "--mount-proc",
                                   "mmdebstrap"};
  line.insert(line.end(),
              {"--mode=root", "--variant=essential", "--format=tar", "--include=" + packages,
               compose("--setup-hook={}", kPrepareRoot), R"(--customize-hook="$ROTA_HOOK" "$1")",
               compose("--customize-hook={}", kFinishRoot)});
  for (const std::string_view pattern : kNeedlessPaths) {
    line.push_back(compose("--dpkgopt=path-exclude={}", pattern));
  }
  line.insert(line.end(),
              {"--dpkgopt=path-include=/usr/share/doc/*/copyright", kDebianSuite, output});
  line.insert(line.end(), mirrors.begin(), mirrors.end());
  return line;
}

Result<void> run_mmdebstrap(const std::vector<std::string>& line, const std::string& hook,
                            const Draft& draft) {
  std::vector<std::string> environment = os::own_environment();
  std::erase_if(environment, [](const std::string& entry) {
    return entry.starts_with("TMPDIR=") || entry.starts_with("ROTA_HOOK=");
  });
  environment.insert(environment.end(), {"TMPDIR=" + draft.folder(), "ROTA_HOOK=" + hook});
  const mode_t mask = ::umask(022);
  const Result<pid_t> child = os::spawn({.program = line.front(),
                                         .arguments = line,
                                         .environment = environment,
                                         .descriptors = {-1, 2, 2, draft.lock()}});
  ::umask(mask);
  if (!child) return pass_on(child);
  std::optional<ExitStatus> status;
  while (!status) status = os::wait_for(*child, std::chrono::hours{1});
  if (status->code == 127) {
    return fail(ErrorKind::System, "cannot start mmdebstrap; apt-get install mmdebstrap");
  }
  if (status->code != 0 || status->signal != 0) {
    return fail(ErrorKind::System, "mmdebstrap failed, and says why above; no image has changed");
  }
  return {};
}

}  // namespace

Result<NewImage> build_image(const std::string& state, const Recipe& recipe) {
  if (const auto valid = check_image_name(recipe.name); !valid) return pass_on(valid);
  const Result<std::string> packages = packages_of(recipe);
  if (!packages) return pass_on(packages);
  const Result<std::string> hook = checked_hook(recipe.hook);
  if (!hook) return pass_on(hook);
  const Result<std::vector<std::string>> mirrors = mirrors_of(recipe);
  if (!mirrors) return pass_on(mirrors);
  if (::geteuid() != 0) return fail(ErrorKind::Denied, "building an image takes root; use sudo");

  const Result<Draft> draft = Draft::begin(state);
  if (!draft) return pass_on(draft);
  const std::string root = draft->folder() + "/root.tar";
  const auto made = run_mmdebstrap(mmdebstrap_line(*packages, root, *mirrors), *hook, *draft);
  if (!made) return pass_on(made);

  std::string origin = compose("build {}", kDebianSuite);
  if (!recipe.kernel.empty()) origin += " --kernel " + recipe.kernel;
  if (!recipe.packages.empty()) origin += " --packages " + join(recipe.packages, ",");
  if (!recipe.hook.empty()) origin += " --hook " + *hook;
  return import_image(state,
                      {.name = recipe.name, .source = root, .into_service = recipe.into_service},
                      *draft, origin);
}

}  // namespace rota::provision
