#include "web/files/worker.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <memory>
#include <set>

#include "client/paths.h"
#include "model/text.h"
#include "model/time_text.h"
#include "os/folder_tree.h"
#include "web/files/whole_file.h"
#include "web/json.h"
#include "web/percent.h"

namespace rota::web {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{256} << 10U;

std::string_view type_word(mode_t mode) {
  if (S_ISREG(mode)) return "file";
  if (S_ISDIR(mode)) return "folder";
  return S_ISLNK(mode) ? "link" : "other";
}

Json entry_json(std::string_view name, const struct stat& status, bool link = false) {
  return {{"name", name},
          {"encoded_name", percent_encoded(name)},
          {"type", type_word(status.st_mode)},
          {"size", S_ISREG(status.st_mode) ? status.st_size : 0},
          {"modified", format_rfc3339(Time{std::chrono::seconds{status.st_mtime}})},
          {"mode", compose("{:03o}", status.st_mode & ACCESSPERMS)},
          {"link", link}};
}

Result<void> answer_with(const Json& value) {
  return os::write_all(STDOUT_FILENO, json_text(value) + '\n');
}

Result<void> answer_with_entry(const Place& place, const std::string& path) {
  const Result<struct stat> status = place.status();
  if (!status) return pass_on(status);
  Json entry = entry_json(client::base_name(path), *status);
  entry["path"] = path;
  return answer_with(entry);
}

// The first ones after `after`, and one more than an answer holds if there are that many.
Result<std::set<std::string>> first_names(DIR* folder, const std::string& after,
                                          const Place& place) {
  std::set<std::string> names;
  while (true) {
    errno = 0;
    const dirent* entry = ::readdir(folder);
    if (entry == nullptr && errno != 0) return file_failure("list", place.shown);
    if (entry == nullptr) return names;
    const std::string_view name = entry->d_name;
    if (name != "." && name != ".." && name > after) names.emplace(name);
    if (names.size() > kMostListedFiles + 1) names.erase(std::prev(names.end()));
  }
}

Result<void> add_entries(const Subtree& home, const Place& place, const std::string& path,
                         const std::string& after, Json& listing) {
  const int opened = ::openat(place.folder.get(), place.name.c_str(),
                              O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  const auto close = [](DIR* each) { ::closedir(each); };
  const std::unique_ptr<DIR, decltype(close)> folder{opened < 0 ? nullptr : ::fdopendir(opened)};
  if (!folder) return file_failure("list", place.shown);
  Result<std::set<std::string>> names = first_names(folder.get(), after, place);
  if (!names) return pass_on(names);
  if (names->size() > kMostListedFiles) {
    names->erase(std::prev(names->end()));
    listing["truncated"] = true;
    listing["next"] = percent_encoded(*names->rbegin());
  }
  for (const std::string& name : *names) {
    struct stat status {};
    if (::fstatat(opened, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) {
      if (errno == ENOENT) continue;
      if (errno == EACCES) return file_failure("list", place.shown);
    }
    const bool link = S_ISLNK(status.st_mode);
    if (link) {
      status = home.locate(compose("./{}/{}", path, name))
                   .and_then([](const Place& target) { return target.status(); })
                   .value_or(status);
    }
    listing["entries"].push_back(entry_json(name, status, link));
  }
  return {};
}

Result<void> list_place(const Subtree& home, const Place& place, const std::string& path,
                        const std::string& after) {
  const Result<struct stat> status = place.status();
  if (!status) return pass_on(status);
  Json listing = entry_json(client::base_name(path), *status);
  listing["path"] = path;
  listing["truncated"] = false;
  listing["next"] = nullptr;
  listing["entries"] = Json::array();
  if (S_ISDIR(status->st_mode)) {
    if (auto added = add_entries(home, place, path, after, listing); !added) return added;
  }
  return answer_with(listing);
}

Result<void> check_is_file(const Place& place, const struct stat& status) {
  if (S_ISREG(status.st_mode)) return {};
  return fail("{} is {}; name a file", place.shown,
              S_ISDIR(status.st_mode) ? "a folder" : "a special file, such as a pipe or a device");
}

Result<void> read_place(const Place& place) {
  // Merely opening a device may set it off, so the name is checked first, and then what was opened.
  Result<struct stat> status = place.status();
  if (!status) return pass_on(status);
  if (auto checked = check_is_file(place, *status); !checked) return checked;
  const os::Descriptor file{::openat(place.folder.get(), place.name.c_str(),
                                     O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)};
  if (!file || ::fstat(file.get(), &*status) != 0) return file_failure("read", place.shown);
  if (auto checked = check_is_file(place, *status); !checked) return checked;
  Result<void> sent = os::write_all(STDOUT_FILENO, compose("{}\n", status->st_size));
  std::string block(kBlockBytes, '\0');
  for (auto left = static_cast<std::size_t>(status->st_size); sent && left > 0;) {
    const ssize_t count = ::read(file.get(), block.data(), std::min(left, block.size()));
    if (count < 0) return file_failure("read", place.shown);
    if (count == 0) return fail(ErrorKind::WrongState, "{} shrank; try again", place.shown);
    left -= static_cast<std::size_t>(count);
    sent = os::write_all(STDOUT_FILENO, {block.data(), static_cast<std::size_t>(count)});
  }
  return sent;
}

bool fill_from_input(void* buffer, std::size_t size) {
  for (std::size_t filled = 0; filled < size;) {
    const ssize_t count = ::read(STDIN_FILENO, static_cast<char*>(buffer) + filled, size - filled);
    if (count <= 0) return false;
    filled += static_cast<std::size_t>(count);
  }
  return true;
}

Result<std::optional<mode_t>> parse_file_mode(const std::string& text) {
  if (text.empty()) return std::nullopt;
  if (text.size() != 3 || text.find_first_not_of("01234567") != std::string::npos)
    return fail("mode: {} is not three octal digits; write one such as 644", in_quotes(text));
  return static_cast<mode_t>(std::strtoul(text.c_str(), nullptr, 8));
}

Result<void> write_place(Place place, const std::string& path, const std::string& mode_text) {
  if (path.ends_with('/')) return fail("{} names a folder; add the file's name", place.shown);
  WholeFile file{std::move(place)};
  Result<void> written = parse_file_mode(mode_text)
                             .and_then([&](std::optional<mode_t> mode) { return file.begin(mode); })
                             .and_then([] { return os::write_all(STDOUT_FILENO, "\n"); });
  std::string piece;
  for (std::uint32_t size = 0; written && fill_from_input(&size, sizeof size);) {
    if (size == 0)
      return file.commit().and_then([&] { return answer_with_entry(file.place(), path); });
    piece.resize(size);
    if (!fill_from_input(piece.data(), size)) break;
    written = file.write(piece);
  }
  if (!written) return written;
  return fail("the upload of {} was cut short, so nothing has changed", file.place().shown);
}

Result<void> make_folder_at(const Place& place, const std::string& path) {
  const Result<struct stat> older = place.status();
  if ((!older || !S_ISDIR(older->st_mode)) &&
      ::mkdirat(place.folder.get(), place.name.c_str(), ACCESSPERMS) != 0) {
    return file_failure("make the folder", place.shown);
  }
  return answer_with_entry(place, path);
}

Result<void> remove_place(const Place& place, bool tree) {
  if (place.name == ".") return fail("your home cannot be deleted; name something in it");
  const Result<struct stat> status = place.status();
  if (!status) return pass_on(status);
  const int flags = S_ISDIR(status->st_mode) ? AT_REMOVEDIR : 0;
  if (::unlinkat(place.folder.get(), place.name.c_str(), flags) == 0) return {};
  if (errno != ENOTEMPTY) return file_failure("delete", place.shown);
  if (!tree) {
    return fail(ErrorKind::WrongState, "the folder {} is not empty; delete what it holds first",
                place.shown);
  }
  if (::fchdir(place.folder.get()) != 0) return file_failure("delete", place.shown);
  std::uint64_t freed = 0;
  Result<bool> gone = false;
  while (gone && !*gone) gone = os::remove_tree("./" + place.name, kMostListedFiles, freed);
  if (gone) return {};
  return fail(ErrorKind::Denied, "not all of {} could be deleted: {}", place.shown,
              gone.error().message);
}

}  // namespace

Result<void> work_on_file(const std::vector<std::string>& arguments) {
  const char* root = std::getenv("HOME");
  if (arguments.size() != 3 || root == nullptr) return fail("only `rota web` starts this");
  const std::string& action = arguments[0];
  const std::string& path = arguments[1];
  const std::string& detail = arguments[2];
  const Result<Subtree> home = Subtree::open(root, "your home");
  if (!home) return pass_on(home);
  Result<Place> place =
      home->locate(path, action == "remove" ? Subtree::LastLink::Keep : Subtree::LastLink::Follow);
  if (!place) return pass_on(place);
  if (action == "list") return list_place(*home, *place, path, detail);
  if (action == "read") return read_place(*place);
  if (action == "write") return write_place(std::move(*place), path, detail);
  if (action == "make-folder") return make_folder_at(*place, path);
  if (action == "remove") return remove_place(*place, detail == "tree");
  return fail("only `rota web` starts this");
}

}  // namespace rota::web
