// The Copier's uploads.
#include <fcntl.h>

#include <algorithm>

#include "cli/remote/copier.h"
#include "model/text.h"
#include "os/files.h"

namespace rota::cli::remote {

// Whether the sources go into it, or one takes its name.
Result<bool> Copier::settle_remote_target(const std::string& target, bool several) {
  if (target.empty()) return true;
  const Result<web::RemoteFile> found = web::fetch_listing(server_, target, false);
  if (!found && found.error().kind != ErrorKind::NotFound) return pass_on(found);
  if (found && found->type == "folder") return true;
  if (target.ends_with('/'))
    return web::make_remote_folder(server_, target).map([] { return true; });
  if (!several) return false;
  return fail("{} is not a folder; {}", in_quotes(':' + target),
              found ? "name one" : "end it with a / to have it made");
}

void Copier::upload(const std::vector<std::string>& sources, const std::string& target) {
  const Result<bool> into = settle_remote_target(target, sources.size() > 1);
  if (!into) return check(pass_on(into));
  for (const std::string& source : sources) {
    if (!cut_off_)
      check(send(source, *into ? joined_path(target, own_name(source)) : target, true));
  }
}

Result<void> Copier::send(const std::string& from, const std::string& to, bool named) {
  struct stat status {};
  const bool link = ::lstat(from.c_str(), &status) == 0 && S_ISLNK(status.st_mode);
  if (::stat(from.c_str(), &status) != 0) return web::file_failure("read", in_quotes(from));
  if (S_ISREG(status.st_mode)) return send_file(from, to);
  if (!S_ISDIR(status.st_mode))
    return fail("{} is neither a file nor a folder, and was left out", in_quotes(from));
  if (!options_.recursive) return needs_recursion(from);
  if (link && !named)
    return fail("{} is a link to a folder, and was left out; copy it by name", in_quotes(from));
  Result<std::vector<std::string>> names = os::list_directory(from);
  if (!names) return pass_on(names);
  if (auto made = web::make_remote_folder(server_, to); !made) return made;
  std::ranges::sort(*names);
  for (const std::string& name : *names) {
    if (!cut_off_) check(send(joined_path(from, name), joined_path(to, name), false));
  }
  return {};
}

Result<void> Copier::send_file(const std::string& from, const std::string& to) {
  const os::Descriptor file{::open(from.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) return web::file_failure("read", in_quotes(from));
  const auto size = static_cast<std::uint64_t>(status.st_size);
  if (size > max_upload_bytes_) {
    return fail(
        "{} has {} bytes, and the server's limit is {}; split it, or ask an admin to raise "
        "`rota web --max-upload`",
        in_quotes(from), size, max_upload_bytes_);
  }
  const Result<void> put = web::put_file(server_, to, file.get(), size, status.st_mode);
  if (!put) {
    return fail(put.error().kind, "{} was not copied: {}", in_quotes(from), put.error().message);
  }
  note(from, ':' + to, size);
  return {};
}

}  // namespace rota::cli::remote
