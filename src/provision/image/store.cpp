#include "provision/image/store.h"

#include <algorithm>
#include <limits>

#include "model/codec.h"
#include "model/natural_order.h"
#include "model/text.h"
#include "os/files.h"

namespace rota::provision {
namespace {

constexpr std::size_t kLongestImageName = 64;

// In natural order. A folder that is not there is empty.
Result<std::vector<std::string>> stored_names(const std::string& folder) {
  Result<std::vector<std::string>> names = os::list_directory(folder);
  if (!names && names.error().kind == ErrorKind::NotFound) return {};
  if (!names) return names;
  std::erase_if(*names, [](const std::string& name) { return !check_image_name(name); });
  std::ranges::sort(*names, naturally_before);
  return names;
}

std::uint32_t version_number(std::string_view text) {
  const std::uint64_t number = parse_unsigned(text).value_or(0);
  return number > std::numeric_limits<std::uint32_t>::max() ? 0
                                                            : static_cast<std::uint32_t>(number);
}

template <typename Stored>
Result<Stored> read_manifest(const std::string& folder) {
  const std::string path = folder + "/" + kManifestName;
  const Result<std::string> bytes = os::read_file(path);
  if (!bytes) return pass_on(bytes);
  Result<Stored> stored = codec::decode<Stored>(*bytes);
  if (!stored)
    return fail(ErrorKind::System, "{} is damaged; delete the folder that it is in", path);
  return stored;
}

// A manifest holds bare names, so that the state folder can be moved.
void place_in(const std::string& folder, StoredFile& file) { file.path = folder + "/" + file.path; }

// 0 if there is none.
Result<std::uint32_t> version_in_service(const std::string& state, const std::string& name) {
  const Result<std::string> text = os::read_file(compose("{}/images/{}/service", state, name));
  if (text) return version_number(trim(*text));
  if (text.error().kind == ErrorKind::NotFound) return 0;
  return pass_on(text);
}

Result<Image> read_version(const std::string& state, const std::string& name, std::uint32_t version,
                           std::uint32_t in_service) {
  const std::string folder = compose("{}/images/{}/{}", state, name, version);
  Result<Image> image = read_manifest<Image>(folder);
  if (!image) return image;
  image->name = name;
  image->version = version;
  image->in_service = version == in_service;
  image->folder = folder;
  for (StoredFile* file : {&image->kernel, &image->initrd, &image->root}) place_in(folder, *file);
  return image;
}

Failure no_such_image(const std::string& state, const ImageReference& wanted) {
  std::vector<std::string> others;
  for (const Image& image : versions_of(state, wanted.name).value_or(std::vector<Image>{})) {
    others.push_back(image.reference());
  }
  if (!others.empty() && wanted.version == 0) {
    return fail(ErrorKind::NotFound, "no version of {} is in service; run `rota image rollback {}`",
                wanted.name, others.back());
  }
  if (!others.empty()) {
    return fail(ErrorKind::NotFound, "there is no image {}@{}; use one of {}", wanted.name,
                wanted.version, join(others, ", "));
  }
  const auto names = stored_names(state + "/images").value_or(std::vector<std::string>{});
  const std::optional<std::string> near = nearest_word(wanted.name, names);
  return fail(ErrorKind::NotFound, "there is no image {}; {}", wanted.name,
              near && *near != wanted.name
                  ? compose("did you mean {}?", *near)
                  : compose("make it with `rota image build {}`", wanted.name));
}

}  // namespace

std::string Image::reference() const { return compose("{}@{}", name, version); }

std::string_view payload_kind_name(PayloadKind kind) {
  if (kind == PayloadKind::Kernel) return "kernel";
  return kind == PayloadKind::Efi ? "efi" : "ipxe";
}

Result<void> check_image_name(std::string_view name) {
  const auto plain = [](char letter) { return is_letter(letter) || is_digit(letter); };
  const auto allowed = [&](char letter) {
    return plain(letter) || letter == '_' || letter == '-' || letter == '.';
  };
  if (!name.empty() && name.size() <= kLongestImageName && plain(name.front()) &&
      std::ranges::all_of(name, allowed)) {
    return {};
  }
  return fail(
      "{} cannot be a name; use up to {} letters, digits and _ - . with a letter or digit "
      "first",
      in_quotes(name), kLongestImageName);
}

Result<ImageReference> parse_image_reference(std::string_view text) {
  const std::size_t sign = text.find('@');
  ImageReference reference{.name = std::string{text.substr(0, sign)}};
  if (const auto valid = check_image_name(reference.name); !valid) return pass_on(valid);
  if (sign == std::string_view::npos) return reference;
  reference.version = version_number(text.substr(sign + 1));
  if (reference.version == 0) {
    return fail("{} has no version's number after the @; write such as {}@2", in_quotes(text),
                reference.name);
  }
  return reference;
}

Result<Image> find_image(const std::string& state, std::string_view reference) {
  const Result<ImageReference> wanted = parse_image_reference(reference);
  if (!wanted) return pass_on(wanted);
  const Result<std::uint32_t> in_service = version_in_service(state, wanted->name);
  if (!in_service) return pass_on(in_service);
  const std::uint32_t version = wanted->version == 0 ? *in_service : wanted->version;
  Result<Image> image = read_version(state, wanted->name, version, *in_service);
  if (!image && image.error().kind == ErrorKind::NotFound) return no_such_image(state, *wanted);
  return image;
}

Result<std::vector<Image>> versions_of(const std::string& state, const std::string& name) {
  const Result<std::uint32_t> in_service = version_in_service(state, name);
  if (!in_service) return pass_on(in_service);
  const auto entries = stored_names(compose("{}/images/{}", state, name));
  if (!entries) return pass_on(entries);
  std::vector<Image> images;
  for (const std::string& entry : *entries) {
    if (version_number(entry) == 0) continue;
    Result<Image> image = read_version(state, name, version_number(entry), *in_service);
    if (image) images.push_back(std::move(*image));
    if (!image && image.error().kind != ErrorKind::NotFound) return pass_on(image);
  }
  return images;
}

Result<std::vector<Image>> list_images(const std::string& state) {
  const auto names = stored_names(state + "/images");
  if (!names) return pass_on(names);
  std::vector<Image> images;
  for (const std::string& name : *names) {
    Result<std::vector<Image>> versions = versions_of(state, name);
    if (!versions) return versions;
    images.insert(images.end(), versions->begin(), versions->end());
  }
  return images;
}

Result<Payload> find_payload(const std::string& state, std::string_view name) {
  if (const auto valid = check_image_name(name); !valid) return pass_on(valid);
  const std::string folder = compose("{}/payloads/{}", state, name);
  Result<Payload> payload = read_manifest<Payload>(folder);
  if (!payload && payload.error().kind == ErrorKind::NotFound) {
    return fail(ErrorKind::NotFound,
                "there is no payload {}; `rota image payload list` shows those that there are",
                name);
  }
  if (!payload) return payload;
  payload->name = name;
  place_in(folder, payload->program);
  for (StoredFile& initrd : payload->initrds) place_in(folder, initrd);
  return payload;
}

Result<std::vector<Payload>> list_payloads(const std::string& state) {
  const auto names = stored_names(state + "/payloads");
  if (!names) return pass_on(names);
  std::vector<Payload> payloads;
  for (const std::string& name : *names) {
    Result<Payload> payload = find_payload(state, name);
    if (payload) payloads.push_back(std::move(*payload));
    if (!payload && payload.error().kind != ErrorKind::NotFound) return pass_on(payload);
  }
  return payloads;
}

}  // namespace rota::provision
