// What both directions share.
#include "cli/remote/copier.h"

#include "cli/output.h"
#include "client/paths.h"
#include "model/text.h"

namespace rota::cli::remote {

std::string joined_path(const std::string& folder, std::string_view name) {
  const bool parted = folder.empty() || name.empty() || folder.ends_with('/');
  return compose("{}{}{}", folder, parted ? "" : "/", name);
}

std::string own_name(std::string_view path) {
  while (path.ends_with('/')) path.remove_suffix(1);
  const std::string_view name = client::base_name(path);
  return name == "." || name == ".." ? "" : std::string{name};
}

void Copier::check(const Result<void>& done) {
  if (done) return;
  report(done.error());
  failed_ = true;
  cut_off_ = cut_off_ || done.error().kind == ErrorKind::Unavailable;
}

void Copier::note(const std::string& from, const std::string& to, std::uint64_t bytes) {
  if (options_.json) copied_.add(web::json_object({{"from", from}, {"to", to}}, bytes));
  if (options_.verbose) remark(printable(compose("{} -> {}", from, to)));
}

Failure Copier::needs_recursion(const std::string& folder) {
  return fail("{} is a folder; add -r to copy it", in_quotes(folder));
}

int Copier::finish() {
  if (options_.json) copied_.finish();
  return failed_ ? kFailure : 0;
}

}  // namespace rota::cli::remote
