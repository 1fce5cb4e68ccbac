#include "controller/boot_names.h"

#include <unistd.h>

#include <cerrno>

#include "model/boot_settings.h"
#include "model/text.h"

namespace rota::controller {
namespace {

std::string file_of_image(const std::string& reference) {
  const std::size_t sign = reference.find('@');
  if (sign == std::string::npos) return compose("images/{}/service", reference);
  return compose("images/{}/{}/manifest", reference.substr(0, sign),
                 parse_unsigned(reference.substr(sign + 1)).value_or(0));
}

}  // namespace

BootNames::BootNames(const Settings& settings) : folder_(boot_settings(settings).directory) {}

Result<void> BootNames::check(const Machine& before, const Machine& after) {
  if (!after.image.empty() && after.image != before.image && lacks(file_of_image(after.image))) {
    return fail(ErrorKind::NotFound,
                "there is no image {} to boot; `rota image list` shows those that there are",
                after.image);
  }
  if (!after.payload.empty() && after.payload != before.payload &&
      lacks(compose("payloads/{}/manifest", after.payload))) {
    return fail(ErrorKind::NotFound,
                "there is no payload {}; `rota image payload list` shows those that there are",
                after.payload);
  }
  return {};
}

bool BootNames::is_missing(const std::string& file) {
  const auto [entry, is_new] = missing_.try_emplace(file);
  const std::string path = compose("{}/{}", folder_, file);
  if (is_new) entry->second = ::access(path.c_str(), F_OK) != 0 && errno == ENOENT;
  return entry->second;
}

bool BootNames::lacks(const std::string& file) {
  const bool has_store = !is_missing("images") || !is_missing("payloads");
  return has_store && is_missing(file);
}

}  // namespace rota::controller
