#include "cli/image/image_views.h"

#include "cli/json_values.h"
#include "model/boot_settings.h"

namespace rota::cli::images {
namespace {

Json stored_file_json(const provision::StoredFile& file) {
  return {{"path", file.path}, {"size", file.size}, {"sha256", file.sha256}};
}

}  // namespace

std::vector<std::string> machines_booting(const provision::Image& image,
                                          const provision::Site& site) {
  std::vector<std::string> names;
  for (const Machine& machine : site.machines) {
    const auto wanted = provision::parse_image_reference(
        machine.image.empty() ? boot_settings(site.settings).image : machine.image);
    if (wanted && wanted->name == image.name &&
        (wanted->version == 0 ? image.in_service : wanted->version == image.version)) {
      names.push_back(machine.name);
    }
  }
  return names;
}

std::vector<std::string> machines_booted(const provision::Image& image,
                                         const provision::Site& site) {
  std::vector<std::string> names;
  for (const Machine& machine : site.machines) {
    if (machine.booted == image.reference()) names.push_back(machine.name);
  }
  return names;
}

std::vector<std::string> machines_awaiting(const provision::Payload& payload,
                                           const provision::Site& site) {
  std::vector<std::string> names;
  for (const Machine& machine : site.machines) {
    if (machine.payload == payload.name) names.push_back(machine.name);
  }
  return names;
}

std::string stored_size_text(std::uint64_t bytes) {
  const std::uint64_t kibibytes = (bytes + 1023) / 1024;
  return kibibytes < 10'000 ? compose("{}K", kibibytes) : compose("{}M", (kibibytes + 1023) / 1024);
}

std::string_view entry_type_name(provision::EntryType type) {
  if (type == provision::EntryType::File) return "file";
  return type == provision::EntryType::Folder ? "folder" : "link";
}

std::string image_json(const provision::Image& image, const provision::Site& site) {
  return text_of({{"name", image.name},
                  {"version", image.version},
                  {"in_service", image.in_service},
                  {"made", format_rfc3339(image.made)},
                  {"origin", image.origin},
                  {"next_boot", machines_booting(image, site)},
                  {"booted", machines_booted(image, site)},
                  {"kernel", stored_file_json(image.kernel)},
                  {"initrd", stored_file_json(image.initrd)},
                  {"root", stored_file_json(image.root)}});
}

std::string payload_json(const provision::Payload& payload, const provision::Site& site) {
  Json initrds = Json::array();
  for (const provision::StoredFile& file : payload.initrds)
    initrds.push_back(stored_file_json(file));
  return text_of({{"name", payload.name},
                  {"kind", provision::payload_kind_name(payload.kind)},
                  {"made", format_rfc3339(payload.made)},
                  {"arguments", payload.arguments},
                  {"next_boot", machines_awaiting(payload, site)},
                  {"program", stored_file_json(payload.program)},
                  {"initrds", initrds}});
}

std::string explanation_json(const Explanation& explanation,
                             const std::optional<std::string>& content) {
  Json lost = Json::array();
  for (const provision::LayerEntry& entry : explanation.losers) {
    lost.push_back({{"layer", entry.layer}, {"source", text_or_null(entry.source)}});
  }
  const provision::LayerEntry& winner = explanation.winner;
  Json object = {{"path", "/" + winner.path},
                 {"layer", winner.layer},
                 {"source", text_or_null(winner.source)},
                 {"type", entry_type_name(winner.type)},
                 {"mode", compose("{:04o}", winner.mode)},
                 {"secret", winner.secret},
                 {"lost", lost}};
  if (content) object["content"] = *content;
  return text_of(object);
}

}  // namespace rota::cli::images
