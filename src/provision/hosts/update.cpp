#include "provision/hosts/update.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "os/files.h"
#include "provision/hosts/account_table.h"

namespace rota::provision {
namespace {

// The file of lckpwdf(3), which cannot be told of another folder. The caller's time-out ends a
// wait.
Result<os::Descriptor> lock_accounts(const std::string& etc) {
  Result<os::Descriptor> file = os::open_file(etc + "/.pwd.lock", O_WRONLY | O_CREAT, 0600);
  struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (file && ::fcntl(file->get(), F_SETLKW, &whole) != 0)
    return fail_errno("cannot lock the accounts in " + etc);
  return file;
}

Result<void> copy_protection(const std::string& path, int draft, mode_t usual) {
  struct stat old = {.st_mode = usual, .st_uid = ::geteuid(), .st_gid = ::getegid()};
  ::stat(path.c_str(), &old);
  if (::fchown(draft, old.st_uid, old.st_gid) != 0 || ::fchmod(draft, old.st_mode & 07777U) != 0)
    return fail_errno("cannot keep the owner and mode of " + path);
  constexpr const char* kLabel = "security.selinux";
  std::array<char, 256> label{};
  const ssize_t size = ::getxattr(path.c_str(), kLabel, label.data(), label.size());
  if (size > 0 && ::fsetxattr(draft, kLabel, label.data(), static_cast<std::size_t>(size), 0) != 0)
    return fail_errno("cannot keep the label of " + path);
  return {};
}

// Unlike os::replace_file(), it follows a link and keeps what protects the file.
Result<void> replace_system_file(std::string path, std::string_view text, mode_t usual) {
  if (std::array<char, PATH_MAX> real{}; ::realpath(path.c_str(), real.data()) != nullptr)
    path = real.data();
  const std::string draft = path + ".rota-new";
  ::unlink(draft.c_str());
  const Result<os::Descriptor> file = os::open_file(draft, O_WRONLY | O_CREAT | O_EXCL, 0600);
  if (!file) return pass_on(file);
  Result<void> result = copy_protection(path, file->get(), usual);
  if (result && (!os::write_all(file->get(), text) || ::fsync(file->get()) != 0 ||
                 std::rename(draft.c_str(), path.c_str()) != 0)) {
    result = fail_errno("cannot replace " + path);
  }
  if (result) return os::sync_path(os::parent_path(path));
  ::unlink(draft.c_str());
  return result;
}

Result<void> update_block(const std::string& etc, const std::string& name, const std::string& lines,
                          std::string_view instance, UpdateReceipt& receipt) {
  const std::string path = compose("{}/{}", etc, name);
  if (::access(os::parent_path(path).c_str(), F_OK) != 0) return {};  // It has no ssh.
  const Result<std::string> old = read_if_present(path);
  if (!old) return pass_on(old);
  if (block_of(*old, instance) == lines) return {};
  receipt.changed.push_back(name);
  return replace_system_file(path, with_block(*old, lines, instance), 0644);
}

struct AccountFile {
  const char* name;
  std::string AccountFiles::*text;
  mode_t usual;
};

// A user appears only once their groups and their line in shadow are there.
constexpr auto kAccountFiles = std::to_array<AccountFile>({
    {"gshadow", &AccountFiles::gshadow, 0600},
    {"group", &AccountFiles::group, 0644},
    {"shadow", &AccountFiles::shadow, 0600},
    {"passwd", &AccountFiles::passwd, 0644},
    {kLedgerName, &AccountFiles::ledger, 0644},
});

Result<void> update_accounts(const std::string& etc, const Accounts& head, UpdateReceipt& receipt) {
  AccountFiles own;
  for (const AccountFile& file : kAccountFiles) {
    Result<std::string> text = read_if_present(compose("{}/{}", etc, file.name));
    if (!text) return pass_on(text);
    own.*file.text = std::move(*text);
  }
  MergedAccounts merged = merge_accounts(own, head);
  receipt.clashes = std::move(merged.clashes);
  for (const AccountFile& file : kAccountFiles) {
    const std::string& text = merged.files.*file.text;
    if (text == own.*file.text) continue;
    Result<void> done = replace_system_file(compose("{}/{}", etc, file.name), text, file.usual);
    if (!done) return done;
    receipt.changed.emplace_back(file.name);
  }
  return {};
}

std::vector<std::string> read_host_keys(const std::string& folder) {
  std::vector<std::string> names = os::list_directory(folder).value_or(std::vector<std::string>{});
  std::sort(names.begin(), names.end());
  std::vector<std::string> keys;
  for (const std::string& name : names) {
    if (!name.starts_with("ssh_host_") || !name.ends_with("_key.pub")) continue;
    if (auto key = os::read_file(compose("{}/{}", folder, name))) keys.push_back(std::move(*key));
  }
  return keys;
}

}  // namespace

Result<UpdateReceipt> apply_update(const HostUpdate& update, const std::string& etc,
                                   std::string_view instance) {
  const Result<os::Descriptor> lock = lock_accounts(etc);
  if (!lock) return pass_on(lock);
  UpdateReceipt receipt{.host_keys = read_host_keys(etc + "/ssh")};
  // One file that cannot be replaced does not hold back the others.
  const std::array results{
      update.accounts ? update_accounts(etc, *update.accounts, receipt) : Result<void>{},
      update_block(etc, "hosts", update.hosts, instance, receipt),
      update_block(etc, kKnownHostsName, update.known_hosts, instance, receipt)};
  for (const Result<void>& result : results) {
    if (!result) return pass_on(result);
  }
  return receipt;
}

}  // namespace rota::provision
