#include "launch/program/loader.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <set>

#include "model/text.h"
#include "os/files.h"

namespace rota::launch {
namespace {

constexpr std::size_t kMostObjects = 512;
constexpr std::size_t kMostLookUps = 50'000;

bool is_part_of_libc(std::string_view name) {
  constexpr auto kParts = std::to_array<std::string_view>(
      {"libc.so.6", "libm.so.6", "libmvec.so.1", "libdl.so.2", "librt.so.1", "libpthread.so.0",
       "libutil.so.1", "libresolv.so.2", "ld64.so.2"});
  return name.starts_with("ld-linux") || std::ranges::find(kParts, name) != kParts.end();
}

std::uint32_t cache_word(std::string_view cache, std::size_t offset) {
  std::uint32_t word = 0;
  std::memcpy(&word, &cache[offset], sizeof word);
  return word;
}

std::string real_folder_of(const std::string& path) {
  std::array<char, PATH_MAX> real{};
  return os::parent_path(::realpath(path.c_str(), real.data()) != nullptr ? real.data() : path);
}

class Loader {
 public:
  Loader(std::string_view library_path, const std::string& directory)
      : library_path_(library_path), directory_(directory) {}

  LoadedObjects load(const std::string& path, ElfFile program) {
    // Another C library's loader has other rules.
    const std::string interpreter = program.interpreter();
    result_.complete =
        interpreter.starts_with("/lib") && interpreter.find("musl") == std::string::npos;
    add({.path = path, .file = std::move(program)});
    // NOLINTNEXTLINE(modernize-loop-convert): it grows meanwhile.
    for (std::size_t index = 0; index < result_.objects.size(); ++index) {
      const LoadedObject& object = result_.objects[index];
      for (const std::string& name : object.dependencies.needed) {
        if (!is_part_of_libc(name) && seen_.insert(name).second) load_for(object, name);
      }
    }
    return std::move(result_);
  }

 private:
  void add(LoadedObject object) {
    std::optional<ElfDependencies> dependencies = object.file.dependencies();
    if (!dependencies) result_.complete = false;
    object.dependencies = std::move(dependencies).value_or(ElfDependencies{});
    seen_.insert(object.dependencies.soname);
    result_.objects.push_back(std::move(object));
  }

  bool exhausted() const {
    return result_.objects.size() >= kMostObjects || look_ups_ >= kMostLookUps;
  }

  void load_for(const LoadedObject& asker, const std::string& name) {
    std::optional<LoadedObject> found = exhausted() ? std::nullopt : find(asker, name);
    if (found) {
      found->name = name;
      found->loaded_by = &asker;
      add(std::move(*found));
    } else if (exhausted()) {
      result_.complete = false;
    } else {
      result_.missing.push_back(name);
    }
  }

  std::optional<LoadedObject> find(const LoadedObject& asker, const std::string& name) {
    if (name.find('/') != std::string::npos) return try_file(expand(name, asker));
    const std::optional<std::string>& runpath = asker.dependencies.runpath;
    for (const LoadedObject* link = runpath ? nullptr : &asker; link != nullptr;
         link = link->loaded_by) {
      if (auto found = search(link->dependencies.rpath, *link, name)) return found;
    }
    if (auto found = search(library_path_, result_.objects.front(), name)) return found;
    if (auto found = search(runpath.value_or(""), asker, name)) return found;
    if (!cache_) cache_ = os::read_file("/etc/ld.so.cache").value_or("");
    for (const std::string& path : cached_library_paths(*cache_, name)) {
      if (auto found = try_file(path)) return found;
    }
    std::string folders;
    for (const std::string& libc : cached_library_paths(*cache_, "libc.so.6")) {
      folders += os::parent_path(libc) + ':';
    }
    return search(folders + "/lib64:/usr/lib64:/lib:/usr/lib", asker, name);
  }

  std::optional<LoadedObject> search(std::string_view folders, const LoadedObject& owner,
                                     const std::string& name) {
    if (folders.empty()) return std::nullopt;
    for (const std::string_view folder : split(folders, ':')) {
      if (exhausted()) break;
      const std::string place = folder.empty() ? "." : expand(folder, owner);
      if (auto found = try_file(compose("{}/{}", place, name))) return found;
    }
    return std::nullopt;
  }

  std::string expand(std::string_view text, const LoadedObject& owner) {
    std::string path{text};
    for (const std::string_view token : {"${ORIGIN}", "$ORIGIN"}) {
      if (!text.starts_with(token)) continue;
      const bool is_program = owner.loaded_by == nullptr;
      path.replace(0, token.size(),
                   is_program ? real_folder_of(owner.path) : os::parent_path(owner.path));
      text.remove_prefix(token.size());
      break;
    }
    // $LIB and $PLATFORM are built into the loader.
    if (text.find('$') != std::string_view::npos) result_.complete = false;
    return path;
  }

  std::optional<LoadedObject> try_file(std::string path) {
    ++look_ups_;
    if (!path.starts_with('/')) path = compose("{}/{}", directory_, path);
    std::optional<ElfFile> file = ElfFile::open(path);
    if (!file || file->machine() != result_.objects.front().file.machine()) return std::nullopt;
    return LoadedObject{.path = std::move(path), .file = std::move(*file)};
  }

  std::string_view library_path_;
  const std::string& directory_;
  std::optional<std::string> cache_;
  std::set<std::string> seen_;
  std::size_t look_ups_ = 0;
  LoadedObjects result_;
};

}  // namespace

LoadedObjects follow_dependencies(const std::string& path, ElfFile program,
                                  std::string_view library_path, const std::string& directory) {
  return Loader{library_path, directory}.load(path, std::move(program));
}

std::vector<std::string> cached_library_paths(std::string_view cache, std::string_view name) {
  constexpr std::size_t kHeader = 48;
  constexpr std::size_t kCountAt = 20;
  constexpr std::size_t kEntry = 24;
  // Before glibc 2.32 a table in an older format comes first.
  cache.remove_prefix(std::min(cache.find("glibc-ld.so.cache1.1"), cache.size()));
  std::vector<std::string> paths;
  if (cache.size() < kHeader) return paths;
  const std::size_t count =
      std::min<std::size_t>(cache_word(cache, kCountAt), (cache.size() - kHeader) / kEntry);
  const auto text = [cache](std::size_t field, std::size_t most) {
    const std::size_t start = std::min<std::size_t>(cache_word(cache, field), cache.size());
    const std::string_view rest = cache.substr(start, most);
    return rest.substr(0, rest.find('\0'));
  };
  for (std::size_t entry = kHeader; entry < kHeader + count * kEntry; entry += kEntry) {
    if (text(entry + 4, name.size() + 1) == name) paths.emplace_back(text(entry + 8, PATH_MAX));
  }
  return paths;
}

}  // namespace rota::launch
