#include "cli/tools/config_import.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "cli/output.h"
#include "cli/tools/settings_json.h"
#include "config/config.h"
#include "config/slurm/import.h"
#include "model/text.h"
#include "os/files.h"

namespace rota::cli {
namespace {

bool are_one_file(const std::string& path, const std::string& other_path) {
  struct stat one {};
  struct stat other {};
  return ::stat(path.c_str(), &one) == 0 && ::stat(other_path.c_str(), &other) == 0 &&
         one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

Result<void> save_imported(const std::string& path, const std::string& text, bool force) {
  if (force) return os::write_file(path, text);
  if (struct stat status{}; ::lstat(path.c_str(), &status) == 0) {
    return fail("{} exists; add --force to overwrite it", path);
  }
  const Result<os::Descriptor> file = os::open_file(path, O_WRONLY | O_CREAT | O_EXCL);
  if (!file) return pass_on(file);
  if (os::write_all(file->get(), text)) return {};
  const Failure failure = fail_errno("cannot write " + path);
  ::unlink(path.c_str());
  return failure;
}

Result<config::slurm::Imported> import_and_save(const std::string& file,
                                                const ImportOptions& options) {
  if (options.output && are_one_file(file, *options.output)) {
    return fail("-o names the file that is being imported; name a new one, such as rota.toml");
  }
  auto imported = config::slurm::import_configuration(file, config::slurm::real_files());
  if (!imported) return imported;
  Result<void> done = config::parse_settings(imported->text, "the result").map([](const auto&) {});
  if (done && options.output) done = save_imported(*options.output, imported->text, options.force);
  if (!done) return pass_on(done);
  return imported;
}

}  // namespace

int import_slurm_conf(const std::string& file, const ImportOptions& options, bool json) {
  const Result<config::slurm::Imported> imported = import_and_save(file, options);
  if (json) print_line(import_json(imported));
  if (!imported) return report(imported.error());
  if (json) return 0;
  if (!options.output) print(imported->text);
  for (const std::string& entry : config::slurm::account_of(*imported)) remark("rota: " + entry);
  if (options.output) print_line(compose("Wrote {}.", printable(*options.output)));
  return 0;
}

}  // namespace rota::cli
