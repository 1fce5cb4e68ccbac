// What `rota run` reads to recognise a program: any file that a user names, and the loader's cache.
#include <array>
#include <cstring>

#include "launch/program/loader.h"
#include "launch/program/symbol_clues.h"
#include "os/files.h"
#include "targets.h"

namespace rota::fuzz {
namespace {

void elf_files(std::string_view input) {
  Result<os::Descriptor> file = os::memory_file("program");
  ROTA_ASSERT(file && os::write_all(file->get(), input));
  std::optional<launch::ElfFile> elf = launch::ElfFile::adopt(std::move(*file));
  if (!elf) return;
  ROTA_ASSERT(elf->label().size() <= input.size());
  (void)launch::read_symbol_clues(*elf, true);
  ROTA_ASSERT(
      !launch::follow_dependencies("/none/program", std::move(*elf), "", "/none").objects.empty());
}

void loader_caches(std::string_view input) {
  (void)launch::cached_library_paths(input, "libc.so.6");
}

// A real program would not fit in an input.
std::string small_elf_file() {
  struct Image {
    ElfW(Ehdr) header;
    std::array<ElfW(Phdr), 3> segments;
    std::array<ElfW(Shdr), 2> sections;
    std::array<ElfW(Dyn), 3> dynamic;
    ElfW(Sym) symbol;
    ElfW(Nhdr) note;
    std::array<char, 44> texts;
  } image{};
  std::memcpy(&image.header, os::read_file("/bin/sh").value().data(), sizeof image.header);
  image.header.e_phoff = offsetof(Image, segments);
  image.header.e_phnum = 3;
  image.header.e_shoff = offsetof(Image, sections);
  image.header.e_shnum = 2;
  image.segments = {{{.p_type = PT_LOAD, .p_filesz = sizeof image},
                     {.p_type = PT_DYNAMIC,
                      .p_offset = offsetof(Image, dynamic),
                      .p_filesz = sizeof image.dynamic},
                     {.p_type = PT_NOTE, .p_offset = offsetof(Image, note), .p_filesz = 24}}};
  image.sections = {{{.sh_type = SHT_DYNSYM,
                      .sh_offset = offsetof(Image, symbol),
                      .sh_size = sizeof image.symbol,
                      .sh_link = 1},
                     {.sh_offset = offsetof(Image, texts), .sh_size = sizeof image.texts}}};
  image.dynamic = {{{DT_STRTAB, {offsetof(Image, texts)}}, {DT_NEEDED, {8}}, {DT_RPATH, {21}}}};
  image.symbol.st_name = 12;
  image.note = {5, 4, 1};
  image.texts = {"Rota\0\0\0\0lam\0MPI_Init\0$ORIGIN:lib"};
  std::string bytes(sizeof image, '\0');
  std::memcpy(bytes.data(), &image, sizeof image);
  return bytes;
}

}  // namespace

std::vector<Target> program_targets() {
  return {{"elf_files", elf_files, {small_elf_file()}},
          {"loader_caches",
           loader_caches,
           {os::read_file("/etc/ld.so.cache").value_or("").substr(0, 512)}}};
}

}  // namespace rota::fuzz
