#include "check/probe/elf_file.h"

#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>

#include <memory>

#include "model/text.h"
#include "os/files.h"

namespace rota::check::probe {
namespace {

bool runs_here([[maybe_unused]] const GElf_Ehdr& header) {
#ifdef __x86_64__
  // x32 has the 64-bit machine's number, but serves neither data model.
  return header.e_machine == (header.e_ident[EI_CLASS] == ELFCLASS64 ? EM_X86_64 : EM_386);
#else
  return true;
#endif
}

void read_dynamic_section(Elf* elf, Elf_Scn* section, ElfFile& file) {
  GElf_Shdr header{};
  if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_DYNAMIC) return;
  Elf_Data* data = elf_getdata(section, nullptr);
  GElf_Dyn entry{};
  for (int i = 0; data != nullptr && gelf_getdyn(data, i, &entry) != nullptr; ++i) {
    if (entry.d_tag != DT_NEEDED && entry.d_tag != DT_RPATH && entry.d_tag != DT_RUNPATH) continue;
    const char* text = elf_strptr(elf, header.sh_link, entry.d_un.d_val);
    if (text == nullptr) continue;
    if (entry.d_tag == DT_NEEDED) {
      file.needed.emplace_back(text);
    } else {
      for (const std::string_view folder : split(text, ':')) file.search_path.emplace_back(folder);
    }
  }
}

bool is_cut_short(Elf* elf, const GElf_Ehdr& header, std::uint64_t size) {
  for (int i = 0; i < header.e_phnum; ++i) {
    GElf_Phdr segment{};
    if (gelf_getphdr(elf, i, &segment) == nullptr) return true;
    if (segment.p_type == PT_LOAD && segment.p_offset + segment.p_filesz > size) return true;
  }
  return false;
}

}  // namespace

std::optional<ElfFile> read_elf(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  const auto descriptor = os::open_file(path, O_RDONLY | O_NONBLOCK);
  if (!descriptor) return std::nullopt;
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf{elf_begin(descriptor->get(), ELF_C_READ, nullptr),
                                                elf_end};
  GElf_Ehdr header{};
  if (!elf || gelf_getehdr(elf.get(), &header) == nullptr ||
      (header.e_type != ET_DYN && header.e_type != ET_EXEC) ||
      is_cut_short(elf.get(), header, static_cast<std::uint64_t>(status.st_size))) {
    return std::nullopt;
  }
  ElfFile file{.model = header.e_ident[EI_CLASS] == ELFCLASS64 ? "LP64" : "ILP32",
               .native = runs_here(header)};
  for (Elf_Scn* section = elf_nextscn(elf.get(), nullptr); section != nullptr;
       section = elf_nextscn(elf.get(), section)) {
    read_dynamic_section(elf.get(), section, file);
  }
  return file;
}

bool is_library_of(const std::string& path, const std::string& model) {
  const std::optional<ElfFile> file = read_elf(path);
  return file && file->native && file->model == model;
}

}  // namespace rota::check::probe
