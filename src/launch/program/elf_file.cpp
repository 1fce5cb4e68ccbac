#include "launch/program/elf_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <cstring>

namespace rota::launch {
namespace {

constexpr std::size_t kMostSegments = 128;
constexpr std::size_t kMostNoteBytes = std::size_t{64} << 10U;
constexpr std::size_t kMostDynamicEntries = 2048;
constexpr std::size_t kLongestSearchPath = std::size_t{64} << 10U;

bool is_native(const ElfW(Ehdr) & header) {
  const int word_size = sizeof(void*) == 8 ? ELFCLASS64 : ELFCLASS32;
  const int order = std::endian::native == std::endian::little ? ELFDATA2LSB : ELFDATA2MSB;
  return std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
         header.e_ident[EI_CLASS] == word_size && header.e_ident[EI_DATA] == order;
}

std::string_view until_null(std::string_view text) { return text.substr(0, text.find('\0')); }

std::string label_among(std::string_view notes, std::uint64_t alignment) {
  const auto padded = [alignment](std::uint64_t size) {
    return (size + alignment - 1) / alignment * alignment;
  };
  ElfW(Nhdr) note{};
  while (notes.size() >= sizeof note) {
    std::memcpy(&note, notes.data(), sizeof note);
    const std::uint64_t content = padded(sizeof note + std::uint64_t{note.n_namesz});
    if (content + note.n_descsz > notes.size()) break;
    if (note.n_type == static_cast<std::uint32_t>(LabelType::Communication) &&
        until_null(notes.substr(sizeof note, note.n_namesz)) == kLabelOwner) {
      return std::string{until_null(notes.substr(content, note.n_descsz))};
    }
    notes.remove_prefix(std::min<std::uint64_t>(padded(content + note.n_descsz), notes.size()));
  }
  return {};
}

}  // namespace

std::optional<ElfFile> ElfFile::open(const std::string& path) {
  // Opening a pipe would wait, and opening a device may act on it.
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return adopt(os::Descriptor{::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)});
}

std::optional<ElfFile> ElfFile::adopt(os::Descriptor file) {
  struct stat status {};
  if (::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  ElfFile elf;
  elf.file_ = std::move(file);
  elf.size_ = static_cast<std::uint64_t>(status.st_size);
  const auto headers = elf.read_entries<ElfW(Ehdr)>(0, sizeof(ElfW(Ehdr)));
  if (headers.empty() || !is_native(headers[0]) || headers[0].e_phnum > kMostSegments) {
    return std::nullopt;
  }
  elf.header_ = headers[0];
  elf.segments_ =
      elf.read_entries<ElfW(Phdr)>(elf.header_.e_phoff, elf.header_.e_phnum * sizeof(ElfW(Phdr)));
  if (elf.segments_.size() != elf.header_.e_phnum) return std::nullopt;
  return elf;
}

std::optional<std::string> ElfFile::read(std::uint64_t offset, std::uint64_t length) const {
  if (length > kMostElfBytes || offset > size_ || length > size_ - offset) return std::nullopt;
  std::string bytes(length, '\0');
  const ssize_t count = ::pread(file_.get(), bytes.data(), length, static_cast<off_t>(offset));
  if (count != static_cast<ssize_t>(length)) return std::nullopt;
  return bytes;
}

template <typename Entry>
std::vector<Entry> ElfFile::read_entries(std::uint64_t offset, std::uint64_t length) const {
  const std::string bytes = read(offset, length).value_or("");
  std::vector<Entry> entries(bytes.size() / sizeof(Entry));
  if (!entries.empty()) std::memcpy(entries.data(), bytes.data(), entries.size() * sizeof(Entry));
  return entries;
}

const ElfW(Phdr) * ElfFile::segment(std::uint32_t type) const {
  const auto found = std::ranges::find(segments_, type, &ElfW(Phdr)::p_type);
  return found == segments_.end() ? nullptr : &*found;
}

std::optional<std::string> ElfFile::text_at(std::uint64_t address) const {
  for (const ElfW(Phdr) & load : segments_) {
    const std::uint64_t within = address - load.p_vaddr;
    if (load.p_type != PT_LOAD || address < load.p_vaddr || within >= load.p_filesz) continue;
    for (const std::uint64_t most : {std::size_t{NAME_MAX + 1}, kLongestSearchPath}) {
      const auto bytes = read(load.p_offset + within, std::min(most, load.p_filesz - within));
      if (bytes && bytes->find('\0') != std::string::npos) return std::string{until_null(*bytes)};
    }
    break;
  }
  return std::nullopt;
}

std::string ElfFile::interpreter() const {
  const ElfW(Phdr)* path = segment(PT_INTERP);
  if (path == nullptr || path->p_filesz > PATH_MAX) return {};
  return std::string{until_null(read(path->p_offset, path->p_filesz).value_or(""))};
}

std::string ElfFile::label() const {
  for (const ElfW(Phdr) & notes : segments_) {
    if (notes.p_type != PT_NOTE || notes.p_filesz > kMostNoteBytes) continue;
    const std::string bytes = read(notes.p_offset, notes.p_filesz).value_or("");
    std::string found = label_among(bytes, notes.p_align == 8 ? 8 : 4);
    // mold puts notes of both alignments into one segment.
    if (found.empty() && notes.p_align == 8) found = label_among(bytes, 4);
    if (!found.empty()) return found;
  }
  return {};
}

std::optional<ElfDependencies> ElfFile::dependencies() const {
  ElfDependencies found;
  const ElfW(Phdr)* dynamic = segment(PT_DYNAMIC);
  if (dynamic == nullptr) return found;
  if (dynamic->p_filesz > kMostDynamicEntries * sizeof(ElfW(Dyn))) return std::nullopt;
  auto entries = read_entries<ElfW(Dyn)>(dynamic->p_offset, dynamic->p_filesz);
  entries.erase(std::ranges::find(entries, DT_NULL, &ElfW(Dyn)::d_tag), entries.end());
  const auto texts = std::ranges::find(entries, DT_STRTAB, &ElfW(Dyn)::d_tag);
  if (texts == entries.end()) return std::nullopt;
  for (const ElfW(Dyn) & entry : entries) {
    const auto tag = entry.d_tag;
    if (tag != DT_NEEDED && tag != DT_SONAME && tag != DT_RPATH && tag != DT_RUNPATH) continue;
    // NOLINTNEXTLINE(*-union-access): both members are the same number.
    std::optional<std::string> text = text_at(texts->d_un.d_ptr + entry.d_un.d_val);
    if (!text || (tag == DT_NEEDED && text->size() > PATH_MAX)) return std::nullopt;
    if (tag == DT_NEEDED) {
      found.needed.push_back(std::move(*text));
    } else if (tag == DT_RUNPATH) {
      found.runpath = std::move(text);
    } else {
      (tag == DT_SONAME ? found.soname : found.rpath) = std::move(*text);
    }
  }
  if (found.runpath) found.rpath.clear();
  return found;
}

bool ElfFile::visit_symbols(Table table, const SymbolVisitor& visit) const {
  const auto sections =
      read_entries<ElfW(Shdr)>(header_.e_shoff, header_.e_shnum * sizeof(ElfW(Shdr)));
  const auto found =
      std::ranges::find(sections, static_cast<std::uint32_t>(table), &ElfW(Shdr)::sh_type);
  if (found == sections.end() || found->sh_link >= sections.size()) return false;
  const ElfW(Shdr)& texts = sections[found->sh_link];
  const auto symbols = read_entries<ElfW(Sym)>(found->sh_offset, found->sh_size);
  const std::optional<std::string> names = read(texts.sh_offset, texts.sh_size);
  if (symbols.empty() || !names) return false;
  for (const ElfW(Sym) & symbol : symbols) {
    if (symbol.st_name >= names->size()) return false;
    // Cut short, or names without an end would make this quadratic.
    const std::string_view name = std::string_view{*names}.substr(symbol.st_name, NAME_MAX);
    visit(until_null(name), symbol.st_shndx != SHN_UNDEF);
  }
  return true;
}

}  // namespace rota::launch
