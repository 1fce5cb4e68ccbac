#include "provision/image/repack.h"

#include <fcntl.h>

#include "model/text.h"
#include "os/files.h"
#include "provision/image/root_reader.h"

namespace rota::provision {
namespace {

constexpr std::size_t kMostRootEntries = 2'000'000;
constexpr la_int64_t kLongestKeptText = la_int64_t{64} << 20U;

bool is_boot_file(std::string_view path) {
  return path.rfind('/') == 4 &&
         (path.starts_with("boot/vmlinuz") || path.starts_with("boot/initrd") ||
          path.starts_with("boot/initramfs"));
}

class RootPacker {
 public:
  RootPacker(RootReader root, const Draft& draft) : root_(std::move(root)), draft_(draft) {}

  Result<Repacked> run() {
    const std::string path = draft_.product() + "/" + kRootArchiveName;
    ::archive_write_add_filter_zstd(writer_.get());
    ::archive_write_set_filter_option(writer_.get(), "zstd", "compression-level", "6");
    if (::archive_write_open_filename(writer_.get(), path.c_str()) != ARCHIVE_OK)
      return unwritten();
    while (true) {
      const Result<archive_entry*> entry = root_.next();
      if (!entry) return pass_on(entry);
      if (*entry == nullptr) break;
      if (const auto packed = pack(*entry); !packed) return pass_on(packed);
      if (seen_.size() > kMostRootEntries) {
        return fail("the root has more than {} files; put software on a shared file system",
                    kMostRootEntries);
      }
    }
    if (::archive_write_close(writer_.get()) != ARCHIVE_OK) return unwritten();
    for (auto& [name, entry] : seen_) result_.outline.entries.push_back(std::move(entry));
    return std::move(result_);
  }

 private:
  Failure unwritten() const {
    return archive_failure(writer_, "cannot write in " + draft_.folder());
  }

  Result<void> pack(archive_entry* entry) {
    const std::string path = ::archive_entry_pathname(entry);
    const char* target = ::archive_entry_hardlink(entry);
    if (::archive_entry_filetype(entry) == AE_IFSOCK) return {};
    if (target != nullptr && is_boot_file(target) && result_.boot_files.contains(target + 5)) {
      if (!is_boot_file(path)) {
        return fail("/{} is a hard link to /{}; make it a copy", printable(path),
                    printable(target));
      }
      result_.boot_files[path.substr(5)] = result_.boot_files[target + 5];
      return {};
    }
    if (target == nullptr && ::archive_entry_filetype(entry) == AE_IFREG && is_boot_file(path)) {
      return set_aside(path.substr(5));
    }
    return copy(entry, note(path, entry));
  }

  Result<void> set_aside(const std::string& name) {
    const std::string copy = compose("{}/boot{}", draft_.folder(), ++copies_);
    const Result<os::Descriptor> file = os::open_file(copy, O_WRONLY | O_CREAT | O_EXCL, 0600);
    if (!file) return pass_on(file);
    result_.boot_files[name] = copy;
    return root_.read_data([&](std::string_view block) -> Result<void> {
      if (!os::write_all(file->get(), block)) return fail_errno("cannot write " + copy);
      return {};
    });
  }

  Outline::Entry& note(const std::string& path, archive_entry* entry) {
    // A tar file need not list its folders.
    for (std::size_t end = path.find('/'); end != std::string::npos;
         end = path.find('/', end + 1)) {
      const std::string folder = path.substr(0, end);
      seen_.try_emplace(folder, Outline::Entry{.path = folder, .type = EntryType::Folder});
    }
    Outline::Entry noted{.path = path,
                         .mode = ::archive_entry_perm(entry),
                         .group = static_cast<std::uint32_t>(::archive_entry_gid(entry))};
    if (const char* target = ::archive_entry_hardlink(entry)) {
      if (const auto first = seen_.find(target); first != seen_.end()) noted = first->second;
      noted.path = path;
    } else if (::archive_entry_filetype(entry) == AE_IFDIR) {
      noted.type = EntryType::Folder;
    } else if (const char* text = ::archive_entry_symlink(entry)) {
      noted.type = EntryType::Link;
      noted.content = text;
    }
    return seen_[path] = std::move(noted);
  }

  Result<void> copy(archive_entry* entry, Outline::Entry& noted) {
    const bool keep = Outline::keeps_text(noted.path);
    const char* target = ::archive_entry_hardlink(entry);
    if (keep && target != nullptr && !Outline::keeps_text(target)) {
      return fail("/{} is a hard link to /{}; make it a copy", noted.path, printable(target));
    }
    if (keep && ::archive_entry_size(entry) > kLongestKeptText) {
      return fail("/{} in the root is larger than 64 MiB", noted.path);
    }
    const bool has_data = target == nullptr && ::archive_entry_filetype(entry) == AE_IFREG;
    if (noted.path.empty()) ::archive_entry_copy_pathname(entry, "./");
    // The node's tar would look these names up among the initrd's users.
    ::archive_entry_copy_uname(entry, nullptr);
    ::archive_entry_copy_gname(entry, nullptr);
    ::archive_entry_unset_atime(entry);
    ::archive_entry_unset_ctime(entry);
    if (::archive_write_header(writer_.get(), entry) < ARCHIVE_WARN) return unwritten();
    if (!has_data) return {};
    return root_.read_data([&](std::string_view block) -> Result<void> {
      if (keep) noted.content += block;
      if (::archive_write_data(writer_.get(), block.data(), block.size()) < 0) return unwritten();
      return {};
    });
  }

  RootReader root_;
  const Draft& draft_;
  ArchiveHandle writer_ = new_tar_writer();
  std::map<std::string, Outline::Entry> seen_;
  Repacked result_;
  int copies_ = 0;
};

}  // namespace

Result<Repacked> repack_root(const std::string& source, const Draft& draft) {
  Result<RootReader> root = RootReader::open(source);
  if (!root) return pass_on(root);
  return RootPacker{std::move(*root), draft}.run();
}

}  // namespace rota::provision
