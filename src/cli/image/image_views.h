// What `rota image` reports, and its JSON. docs/images.md lists the fields; only add to them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "provision/image/layers.h"
#include "provision/image/store.h"
#include "provision/site.h"

namespace rota::cli::images {

// The machines whose next boot takes this version.
std::vector<std::string> machines_booting(const provision::Image& image,
                                          const provision::Site& site);
// Those whose last boot did.
std::vector<std::string> machines_booted(const provision::Image& image,
                                         const provision::Site& site);
std::vector<std::string> machines_awaiting(const provision::Payload& payload,
                                           const provision::Site& site);

// Rounded up: "12K", "105M".
std::string stored_size_text(std::uint64_t bytes);
std::string_view entry_type_name(provision::EntryType type);

// Where one path of a node comes from. The image counts as a layer here.
struct Explanation {
  provision::LayerEntry winner;
  std::vector<provision::LayerEntry> losers;  // Highest first.
};

std::string image_json(const provision::Image& image, const provision::Site& site);
std::string payload_json(const provision::Payload& payload, const provision::Site& site);
std::string explanation_json(const Explanation& explanation,
                             const std::optional<std::string>& content);

}  // namespace rota::cli::images
