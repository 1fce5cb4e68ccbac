#include "provision/image/versions.h"

#include <unistd.h>

#include <algorithm>

#include "model/text.h"
#include "os/files.h"

namespace rota::provision {
namespace {

Result<void> put_in_service(const std::string& state, const std::string& name,
                            std::uint32_t version) {
  return os::replace_file(compose("{}/images/{}/service", state, name), compose("{}\n", version),
                          0644);
}

// The counter outlives the versions, and is on the disk before the version that it numbers.
Result<std::uint32_t> take_version_number(const std::string& folder) {
  if (const auto made = os::make_directories(folder, 0755); !made) return pass_on(made);
  Result<std::vector<std::string>> numbers = os::list_directory(folder);
  if (!numbers) return pass_on(numbers);
  numbers->push_back(os::read_file(folder + "/last").value_or(""));
  std::uint64_t last = 0;
  for (const std::string& number : *numbers) {
    last = std::max(last, parse_unsigned(trim(number)).value_or(0));
  }
  const auto written = os::replace_file(folder + "/last", compose("{}\n", last + 1), 0644);
  if (!written) return pass_on(written);
  return static_cast<std::uint32_t>(last + 1);
}

Result<Image> version_before_service(const std::string& state, const std::string& name) {
  Result<Image> serving = find_image(state, name);
  if (!serving) return serving;
  Result<std::vector<Image>> older = versions_of(state, name);
  if (!older) return pass_on(older);
  std::erase_if(*older, [&](const Image& image) { return image.version >= serving->version; });
  if (older->empty()) {
    return fail(ErrorKind::WrongState, "{} is in service, and no older version is kept",
                serving->reference());
  }
  return older->back();
}

}  // namespace

Result<Image> add_version(const std::string& state, const std::string& name, const Draft& draft,
                          bool into_service) {
  const Result<os::Descriptor> lock = lock_store(state);
  if (!lock) return pass_on(lock);
  const std::string folder = compose("{}/images/{}", state, name);
  const Result<std::uint32_t> version = take_version_number(folder);
  if (!version) return pass_on(version);
  Result<void> done = draft.deliver(compose("{}/{}", folder, *version));
  if (done && into_service) done = put_in_service(state, name, *version);
  if (!done) return pass_on(done);
  return find_image(state, compose("{}@{}", name, *version));
}

Result<Image> roll_back(const std::string& state, const ImageReference& wanted) {
  const Result<os::Descriptor> lock = lock_store(state);
  if (!lock) return pass_on(lock);
  Result<Image> image = wanted.version == 0
                            ? version_before_service(state, wanted.name)
                            : find_image(state, compose("{}@{}", wanted.name, wanted.version));
  if (!image) return image;
  if (const auto put = put_in_service(state, image->name, image->version); !put)
    return pass_on(put);
  image->in_service = true;
  return image;
}

Result<void> remove_versions(const std::string& state, const std::vector<Image>& images,
                             bool even_in_service) {
  const Result<Draft> bin = Draft::begin(state);
  if (!bin) return pass_on(bin);
  const Result<os::Descriptor> lock = lock_store(state);
  if (!lock) return pass_on(lock);
  for (const Image& named : images) {
    // It may have gone into service while the admin was being asked.
    const Result<Image> image = find_image(state, named.reference());
    if (!image) return pass_on(image);
    if (image->in_service && !even_in_service) {
      return fail(ErrorKind::WrongState, "{} has gone into service; it is kept",
                  image->reference());
    }
    if (auto gone = discard(image->folder, *bin); !gone) return gone;
    if (image->in_service) ::unlink((os::parent_path(image->folder) + "/service").c_str());
  }
  return {};
}

}  // namespace rota::provision
