// binds_for_root(). See job_root.h.
#include <grp.h>
#include <unistd.h>

#include "launch/pbs_variables.h"
#include "model/text.h"
#include "node/bundle.h"
#include "node/root/job_root.h"
#include "node/run_record.h"
#include "os/files.h"
#include "os/groups.h"
#include "os/users.h"

namespace rota::node {
namespace {

// Without people, and without groups' members: the node alone says which groups a user has.
std::string system_accounts(const std::string& file, bool groups) {
  constexpr std::uint64_t kFirstPerson = 1000;
  constexpr std::uint64_t kNobody = 65534;
  const std::string text = os::read_file(file).value_or("");
  std::string kept;
  for (std::string_view line : split(text, '\n')) {
    const std::vector<std::string_view> fields = split(line, ':');
    const std::uint64_t id =
        fields.size() < 4 ? kFirstPerson : parse_unsigned(fields[2]).value_or(kFirstPerson);
    if (id >= kFirstPerson && id != kNobody) continue;
    if (groups) line.remove_suffix(fields.back().size());
    kept += compose("{}\n", line);
  }
  return kept;
}

struct OwnAccount {
  std::string user;    // A line of passwd.
  std::string groups;  // Lines of group.
};

OwnAccount own_account(const launch::JobSite& site) {
  const User& owner = site.job().owner;
  const auto line = [&owner](const os::Account& account) {
    return compose("{}:x:{}:{}::{}:{}\n", account.name, number(owner.uid), account.group,
                   account.home, account.shell);
  };
  if (owner.accountless) {
    return {line({owner.name, site.scratch, "/bin/sh", owner.gid}),
            compose("{}:x:{}:\n", owner.name, owner.gid)};
  }
  const std::optional<os::Account> account = os::find_account(owner.uid);
  if (!account) return {};
  OwnAccount own{.user = line(*account)};
  for (const gid_t id : os::group_ids(account->name, account->group)) {
    const group* entry = ::getgrgid(id);
    own.groups += compose("{}:x:{}:{}\n", entry != nullptr ? entry->gr_name : std::to_string(id),
                          id, account->name);
  }
  return own;
}

Result<void> add_accounts(const launch::JobSite& site, const std::string& job_folder,
                          std::vector<BindMount>& binds) {
  const OwnAccount own = own_account(site);
  for (const bool groups : {false, true}) {
    const std::string name = groups ? "group" : "passwd";
    const std::string file = compose("{}/{}", job_folder, name);
    const std::string others =
        system_accounts(compose("{}/etc/{}", site.launch.root->path, name), groups);
    Result<void> written = os::write_file(file, (groups ? own.groups : own.user) + others, 0644);
    if (!written) return written;
    binds.push_back({file, "/etc/" + name, true});
  }
  return {};
}

// One by one, since their folder may be one that the image has filled too.
std::vector<std::string> rotas_files() {
  const std::string programs = os::parent_path(os::program_beside_this("rota").value_or("/"));
  const std::string prefix = os::parent_path(programs);
  std::vector<std::string> paths = {prefix + "/lib/rota", prefix + "/libexec/rota",
                                    prefix + "/share/rota"};
  for (const std::string& name :
       os::list_directory(programs).value_or(std::vector<std::string>{})) {
    if (name == "rota" || name.starts_with("rota-"))
      paths.push_back(compose("{}/{}", programs, name));
  }
  return paths;
}

}  // namespace

Result<std::vector<BindMount>> binds_for_root(const launch::JobSite& site,
                                              const std::string& job_folder) {
  std::vector<BindMount> binds = site.launch.root->binds;
  const auto add_if_there = [&binds](const std::string& path, bool read_only) {
    if (::access(path.c_str(), F_OK) == 0) binds.push_back({path, path, read_only});
  };
  const std::string spool = os::parent_path(site.node_file);
  const std::string script =
      SeatFiles{site.node_file.substr(0, site.node_file.rfind('.'))}.script();
  const Bundle bundle = bundle_of(spool, site.job().run());
  // The socket's folder also shows the next agent's socket.
  for (const std::string& path :
       {os::parent_path(site.agent_socket), site.node_file, script, bundle.input(),
        std::string{"/etc/hosts"}, std::string{"/etc/resolv.conf"}}) {
    add_if_there(path, true);
  }
  add_if_there(launch::pbs_gpu_file(site), true);
  for (const std::string& path : rotas_files()) add_if_there(path, true);
  for (const std::string& path :
       {site.scratch, bundle.stream(JobStream::Output), bundle.stream(JobStream::Error)}) {
    add_if_there(path, false);
  }
  return add_accounts(site, job_folder, binds).map([&binds] { return std::move(binds); });
}

}  // namespace rota::node
