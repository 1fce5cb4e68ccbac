// The Copier's downloads.
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>

#include "cli/remote/copier.h"
#include "model/limits.h"
#include "model/text.h"
#include "os/files.h"
#include "web/files/whole_file.h"

namespace rota::cli::remote {
namespace {

// Gives the size.
Result<std::uint64_t> fetch_with(web::HttpClient& server, const std::string& path,
                                 const std::function<Result<void>(std::string_view)>& write) {
  std::uint64_t size = 0;
  Result<void> written;
  const Result<void> fetched = web::fetch_file(server, path, [&](std::string_view bytes) {
    size += bytes.size();
    written = write(bytes);
    return written.has_value();
  });
  if (!written) return pass_on(written);
  return fetched.map([size] { return size; });
}

// SIGPIPE is ignored for the socket, but a reader that has had enough, such as head, is no error.
Result<void> write_to_stream(int stream, std::string_view bytes) {
  Result<void> written = os::write_all(stream, bytes);
  if (!written && errno == EPIPE) {
    (void)std::signal(SIGPIPE, SIG_DFL);
    (void)::raise(SIGPIPE);
  }
  return written;
}

// The user has named it, so a link there leads where it likes.
std::string without_links(const std::string& path) {
  std::string real(PATH_MAX, '\0');
  return ::realpath(path.c_str(), real.data()) != nullptr ? real.substr(0, real.find('\0')) : path;
}

}  // namespace

// A name that no file has may be a pattern, which this machine's shell could not expand.
Result<void> Copier::find_sources(const std::string& typed, std::vector<Source>& found) {
  Result<web::RemoteFile> file = web::fetch_listing(server_, typed, false);
  if (file) {
    found.push_back({typed, std::move(*file)});
    return {};
  }
  const std::string pattern = own_name(typed);
  if (file.error().kind != ErrorKind::NotFound || pattern.find_first_of("*?[") == std::string::npos)
    return pass_on(file);
  const std::string folder = typed.substr(0, typed.rfind(pattern));
  Result<web::RemoteFile> listing = web::fetch_listing(server_, folder, true);
  if (!listing) return pass_on(listing);
  const std::size_t before = found.size();
  for (web::RemoteFile& entry : listing->entries) {
    if (::fnmatch(pattern.c_str(), entry.name.c_str(), FNM_PERIOD) == 0)
      found.push_back({folder + entry.name, std::move(entry)});
  }
  if (found.size() > before) return {};
  return fail(ErrorKind::NotFound, "nothing on the cluster matches {}", in_quotes(typed));
}

void Copier::download(const std::vector<std::string>& sources, const std::string& target) {
  std::vector<Source> found;
  for (const std::string& source : sources) {
    if (!cut_off_) check(find_sources(source, found));
  }
  if (!found.empty() && !cut_off_) check(fetch_all(found, target));
}

Result<void> Copier::fetch_all(const std::vector<Source>& sources, const std::string& target) {
  if (target.ends_with('/') && ::mkdir(target.c_str(), ACCESSPERMS) != 0 && errno != EEXIST)
    return web::file_failure("make the folder", in_quotes(target));
  struct stat status {};
  const bool exists = target != "-" && ::stat(target.c_str(), &status) == 0;
  const bool into = exists && S_ISDIR(status.st_mode);
  if (target == "-" || (exists && !into && !S_ISREG(status.st_mode))) {
    for (const Source& source : sources) check(fetch_to_stream(source, target));
    return {};
  }
  if (!into && (sources.size() > 1 || target.ends_with('/'))) {
    return fail("{} is not a folder; {}", in_quotes(target),
                exists ? "name one" : "end it with a / to have it made");
  }
  const std::string real = into || !S_ISREG(status.st_mode) ? target : without_links(target);
  const std::string folder = into ? real : os::parent_path(real);
  Result<web::Subtree> tree = web::Subtree::open(folder, "the folder " + in_quotes(folder));
  if (!tree) return pass_on(tree);
  const Landing landing{std::move(*tree), folder == "." ? "" : folder};
  for (const Source& source : sources) {
    if (!cut_off_) check(fetch(source, landing, own_name(into ? source.path : real)));
  }
  return {};
}

Result<void> Copier::fetch_to_stream(const Source& source, const std::string& target) {
  if (cut_off_) return {};
  if (target == "-" && options_.json) return fail("--json and - both want stdout; drop one");
  const os::Descriptor stream{target == "-" ? ::dup(STDOUT_FILENO)
                                            : ::open(target.c_str(), O_WRONLY | O_CLOEXEC)};
  if (!stream) return web::file_failure("write", in_quotes(target));
  return fetch_with(
             server_, source.path,
             [&stream](std::string_view bytes) { return write_to_stream(stream.get(), bytes); })
      .map([&](std::uint64_t size) { note(':' + source.path, target, size); });
}

Result<void> Copier::fetch(const Source& source, const Landing& landing, const std::string& to) {
  const std::string shown = ':' + source.path;
  if (source.file.type == "folder")
    return options_.recursive ? fetch_folder(source.path, landing, to) : needs_recursion(shown);
  if (source.file.type != "file") {
    return fail("{} is {}, and was left out", in_quotes(shown),
                source.file.link ? "a link to no file in your home" : "a special file");
  }
  Result<web::Place> place = landing.tree.locate(to);
  if (!place) return pass_on(place);
  web::WholeFile file{std::move(*place)};
  if (auto begun = file.begin(source.file.mode); !begun) return begun;
  const Result<std::uint64_t> size = fetch_with(
      server_, source.path, [&file](std::string_view bytes) { return file.write(bytes); });
  if (!size) return pass_on(size);
  return file.commit().map([&] { note(shown, joined_path(landing.path, to), *size); });
}

Result<void> Copier::fetch_folder(const std::string& from, const Landing& landing,
                                  const std::string& to) {
  if (from.size() > kMaxPathBytes) return fail("{} lies too deep to copy", in_quotes(from));
  const Result<web::RemoteFile> listing = web::fetch_listing(server_, from, true);
  if (!listing) return pass_on(listing);
  Result<void> made = landing.tree.locate(to).and_then([&](const web::Place& place) {
    const Result<struct stat> older = place.status();
    if ((older && S_ISDIR(older->st_mode)) ||
        ::mkdirat(place.folder.get(), place.name.c_str(), listing->mode | S_IRWXU) == 0) {
      return Result<void>{};
    }
    return Result<void>{web::file_failure("make the folder", place.shown)};
  });
  if (!made) return made;
  for (const web::RemoteFile& entry : listing->entries) {
    if (cut_off_) break;
    const Source source{joined_path(from, entry.name), entry};
    check(entry.link && entry.type == "folder"
              ? fail("{} is a link to a folder, and was left out; copy it by name",
                     in_quotes(':' + source.path))
              : fetch(source, landing, joined_path(to, entry.name)));
  }
  return {};
}

}  // namespace rota::cli::remote
