#include "client/remote/carried.h"

#include <algorithm>
#include <cstdlib>

#include "model/codec.h"
#include "model/text.h"
#include "os/descriptor.h"

namespace rota::client {
namespace {

std::optional<Carried>& received() {
  static std::optional<Carried> luggage;
  return luggage;
}

}  // namespace

Result<bool> receive_carried() {
  const char* number = std::getenv(kCarriedVariable);
  if (number == nullptr) return false;
  const std::optional<std::uint64_t> parsed = parse_unsigned(number);
  if (!parsed) return fail("{} is for Rota's own use; unset it", kCarriedVariable);
  ::unsetenv(kCarriedVariable);
  const os::Descriptor file{static_cast<int>(*parsed)};
  const Result<std::string> bytes = os::read_all(file.get());
  Result<Carried> decoded = bytes ? codec::decode<Carried>(*bytes) : pass_on(bytes);
  if (!decoded) return fail("{} is for Rota's own use; unset it", kCarriedVariable);
  received() = std::move(*decoded);
  return true;
}

const Carried* carried() { return received() ? &*received() : nullptr; }

std::string without_cluster_mark(const std::string& path) {
  if (carried() == nullptr || !path.starts_with(':')) return path;
  return path.substr(path.starts_with(":~/") ? 3 : 1);
}

Result<std::optional<std::string>> carried_file(const std::string& path) {
  if (carried() == nullptr || path.starts_with(':')) return std::nullopt;
  const auto file = std::ranges::find(carried()->files, path, &StagedFile::name);
  if (file != carried()->files.end()) return file->content;
  return fail("{0} cannot be sent with this command; copy it with `rota cp {0} :`, and write :{0}",
              printable(path));
}

const CarriedPath* carried_path(std::string_view typed) {
  if (carried() == nullptr) return nullptr;
  const auto path = std::ranges::find(carried()->staged, typed, &CarriedPath::typed);
  return path != carried()->staged.end() ? &*path : nullptr;
}

}  // namespace rota::client
