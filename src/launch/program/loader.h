// The shared libraries that glibc's loader would load for a program, found by its rules: RPATH of
// the whole chain, LD_LIBRARY_PATH, RUNPATH, ld.so.cache, and the system's folders.
#pragma once

#include <deque>

#include "launch/program/elf_file.h"

namespace rota::launch {

struct LoadedObject {
  std::string name;  // As it was asked for. Empty for the program.
  std::string path;
  ElfFile file;
  ElfDependencies dependencies;
  const LoadedObject* loaded_by = nullptr;
};

struct LoadedObjects {
  std::deque<LoadedObject> objects;  // The program first. The C library's own parts are left out.
  std::vector<std::string> missing;
  bool complete = true;  // Otherwise the loader might load more, or find what is missing.
};

// Relative paths start at `directory`.
LoadedObjects follow_dependencies(const std::string& path, ElfFile program,
                                  std::string_view library_path, const std::string& directory);

// The paths that the content of ld.so.cache gives for `name`.
std::vector<std::string> cached_library_paths(std::string_view cache, std::string_view name);

}  // namespace rota::launch
