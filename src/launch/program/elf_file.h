// ElfFile: the few parts of an executable, a library or an object that say what it uses.
//
// The file is distrusted: every offset and count is checked, no part above kMostElfBytes is read,
// and nothing is mapped, so a file that shrinks meanwhile does no harm. Only this machine's word
// size and byte order are understood.
#pragma once

#include <link.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/descriptor.h"

namespace rota::launch {

inline constexpr std::size_t kMostElfBytes = std::size_t{32} << 20U;

// `rota cc` leaves a note of this owner for each library, whose content is the library's name.
inline constexpr std::string_view kLabelOwner = "Rota";
enum class LabelType : std::uint8_t { Communication = 1, Other = 2 };

struct ElfDependencies {
  std::vector<std::string> needed;
  std::string soname;
  std::string rpath;  // Empty if there is a runpath, as the loader has it.
  std::optional<std::string> runpath;
};

class ElfFile {
 public:
  // Empty unless it is a regular file in a format that is understood.
  static std::optional<ElfFile> open(const std::string& path);
  static std::optional<ElfFile> adopt(os::Descriptor file);

  std::uint16_t machine() const { return header_.e_machine; }
  // The loader that it asks for. Empty for a static program.
  std::string interpreter() const;
  // The communication library that `rota cc` named. Empty if there is none.
  std::string label() const;
  // Empty if the file is damaged.
  std::optional<ElfDependencies> dependencies() const;

  enum class Table : std::uint8_t { Dynamic = SHT_DYNSYM, Full = SHT_SYMTAB };
  using SymbolVisitor = std::function<void(std::string_view name, bool defined)>;
  // False if the file has no such table that can be read.
  bool visit_symbols(Table table, const SymbolVisitor& visit) const;

  // Empty if the range is not wholly in the file, or is too long.
  std::optional<std::string> read(std::uint64_t offset, std::uint64_t length) const;
  std::uint64_t size() const { return size_; }

 private:
  template <typename Entry>
  std::vector<Entry> read_entries(std::uint64_t offset, std::uint64_t length) const;
  const ElfW(Phdr) * segment(std::uint32_t type) const;
  std::optional<std::string> text_at(std::uint64_t address) const;

  os::Descriptor file_;
  std::uint64_t size_ = 0;
  ElfW(Ehdr) header_{};
  std::vector<ElfW(Phdr)> segments_;
};

}  // namespace rota::launch
