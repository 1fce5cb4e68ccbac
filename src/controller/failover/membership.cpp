#include "controller/failover/membership.h"

#include <sys/stat.h>
#include <unistd.h>

#include "model/codec.h"
#include "model/site.h"
#include "wire/net/roster.h"
#include "wire/private_file.h"

namespace rota::controller::failover {
namespace {

using store::SharedFile;

std::string membership_file(const std::string& directory) { return directory + "/etcd"; }

std::vector<std::pair<SharedFile, std::string>> authority_files(const HeadPaths& paths) {
  const std::string folder = paths.directory + wire::kAuthorityFolder;
  return {{SharedFile::AuthorityKey, folder + "/key.pem"},
          {SharedFile::AuthorityCertificate, folder + "/authority.pem"},
          {SharedFile::Roster, folder + wire::kRosterFile}};
}

Result<void> place_configuration(const std::string& path, const std::string& content) {
  const Result<std::string> old = wire::read_private_file(path);
  if (old == content) return {};
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) status.st_mode = 0644;
  ::mkdir(path.substr(0, path.rfind('/')).c_str(), 0755);
  const Result<void> kept = old ? wire::store_private_file(path + ".old", *old) : Result<void>{};
  return kept.and_then([&] { return wire::store_private_file(path, content); }).map([&] {
    ::chmod(path.c_str(), status.st_mode & ACCESSPERMS);
  });
}

Result<void> certify_controller(const HeadPaths& paths, const std::string& name) {
  const std::string folder = paths.directory + "/tls";
  if (wire::Credentials::load(folder)) return {};
  return wire::Authority::load(paths.directory + wire::kAuthorityFolder)
      .and_then([&](const wire::Authority& authority) {
        return authority.issue({.name = name, .controller = true}, folder,
                               SiteSettings{}.certificate_lifetime);
      });
}

}  // namespace

bool is_on_etcd(const std::string& directory) {
  return ::access(membership_file(directory).c_str(), F_OK) == 0;
}

Result<Membership> read_membership(const std::string& directory) {
  const Result<std::string> bytes = wire::read_private_file(membership_file(directory));
  if (!bytes) return pass_on(bytes);
  Result<Membership> membership = codec::decode<Membership>(*bytes);
  if (membership && !membership->access.endpoints.empty()) return membership;
  return fail(ErrorKind::System, "{} is damaged; write it anew with `rota failover join`",
              membership_file(directory));
}

Result<void> write_membership(const std::string& directory, const Membership& membership) {
  return wire::store_private_file(membership_file(directory), codec::encode(membership));
}

Result<void> remove_membership(const std::string& directory) {
  if (::unlink(membership_file(directory).c_str()) == 0) return {};
  return fail_errno("cannot remove " + membership_file(directory));
}

Result<void> take_shared_files(store::Replica& replica, const HeadPaths& paths) {
  auto files = authority_files(paths);
  files.emplace_back(SharedFile::Configuration, paths.config_file);
  for (const auto& [name, path] : files) {
    const Result<std::string> content = wire::read_private_file(path);
    Result<void> taken = content ? replica.set_file(name, *content) : pass_on(content);
    if (!taken) return taken;
  }
  return {};
}

Result<void> place_shared_files(store::Replica& replica, const HeadPaths& paths,
                                const std::string& name, bool with_configuration) {
  Result<void> placed = wire::make_private_folder(paths.directory + wire::kAuthorityFolder);
  for (const auto& [file, path] : authority_files(paths)) {
    if (!placed) return placed;
    const Result<std::string> content = replica.file(file);
    if (!content) return pass_on(content);
    if (wire::read_private_file(path) != *content)
      placed = wire::store_private_file(path, *content);
  }
  placed = placed.and_then([&] { return certify_controller(paths, name); });
  if (!placed || !with_configuration) return placed;
  return replica.file(SharedFile::Configuration).and_then([&paths](const std::string& content) {
    return place_configuration(paths.config_file, content);
  });
}

}  // namespace rota::controller::failover
