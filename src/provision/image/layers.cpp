#include "provision/image/layers.h"

#include <map>

#include "model/boot_settings.h"
#include "model/text.h"
#include "os/machine.h"
#include "provision/image/built_in.h"
#include "provision/image/snapshot.h"

namespace rota::provision {
namespace {

constexpr std::string_view kTemplateSuffix = ".tmpl";

std::string origin_of(const LayerEntry& entry) {
  return entry.source.empty() ? "Rota's built-in layer" : printable(entry.source);
}

Result<void> fill_if_template(LayerEntry& entry, const TemplateFacts& facts) {
  if (entry.type == EntryType::Folder || !entry.path.ends_with(kTemplateSuffix)) return {};
  if (entry.type == EntryType::Link) {
    return fail("{} is a link, which cannot be a template; make it a file", origin_of(entry));
  }
  entry.path.resize(entry.path.size() - kTemplateSuffix.size());
  const std::string name = entry.path.substr(entry.path.rfind('/') + 1);
  if (name.find_first_not_of('.') == std::string::npos) {
    return fail("{} names no file; call a template NAME.tmpl", origin_of(entry));
  }
  Result<std::string> text = fill_template(entry.content, facts);
  if (!text) return fail("{}:{}", origin_of(entry), text.error().message);
  entry.content = std::move(*text);
  return {};
}

// Lays entries on top of one another.
class LayerStack {
 public:
  explicit LayerStack(const Outline& image) : image_(image) {}

  Result<void> put(LayerEntry entry) {
    const bool is_folder = entry.type == EntryType::Folder;
    entry.path = image_.follow(entry.path, is_folder);
    const Outline::Entry* own = image_.find(entry.path);
    if (own != nullptr && (own->type == EntryType::Folder) != is_folder) {
      return fail("/{} is {}a folder in the image, but {}in {}", printable(entry.path),
                  is_folder ? "not " : "", is_folder ? "it is " : "not ", origin_of(entry));
    }
    if (is_folder && (own != nullptr || entry.path.empty())) return {};

    const auto [place, is_new] = top_.try_emplace(entry.path, entry);
    if (is_new) return {};
    LayerEntry& lower = place->second;
    if ((lower.type == EntryType::Folder) != is_folder) {
      return fail("/{} is a folder in {}, but not in {}", printable(entry.path),
                  origin_of(is_folder ? entry : lower), origin_of(is_folder ? lower : entry));
    }
    if (!is_folder && lower.layer == entry.layer) {
      return fail("{} and {} are both /{}; remove one", origin_of(lower), origin_of(entry),
                  printable(entry.path));
    }
    overridden_.push_back(std::exchange(lower, std::move(entry)));
    return {};
  }

  Rendering finish() {
    Rendering rendering{.overridden = std::move(overridden_)};
    for (auto& [path, entry] : top_) {
      if (entry.type == EntryType::File && !entry.source.empty()) entry.secret = is_secret(entry);
      rendering.entries.push_back(entry);
    }
    return rendering;
  }

 private:
  // What an ordinary user could not read on the node, a stranger on the network must not either.
  bool is_secret(const LayerEntry& file) const {
    const std::string& path = file.path;
    if ((file.mode & 04U) == 0 || path == "etc/shadow" || path == "etc/gshadow" ||
        path.starts_with("etc/sssd/") || (path.starts_with("etc/ssh/") && path.ends_with("_key"))) {
      return true;
    }
    for (std::size_t end = path.find('/'); end != std::string::npos;
         end = path.find('/', end + 1)) {
      const Outline::Entry* own = image_.find(path.substr(0, end));
      const auto laid = top_.find(path.substr(0, end));
      if (own != nullptr && (own->mode & 01U) == 0) return true;
      if (laid != top_.end() && (laid->second.mode & 01U) == 0) return true;
    }
    return false;
  }

  const Outline& image_;
  std::map<std::string, LayerEntry> top_;
  std::vector<LayerEntry> overridden_;
};

}  // namespace

Result<Rendering> render_layers(const Machine& machine, const std::vector<Machine>& machines,
                                const Settings& settings, const Image& image,
                                const HeadFolders& head) {
  const Result<Outline> outline = read_outline(image);
  if (!outline) return pass_on(outline);
  Result<std::vector<LayerEntry>> site = snapshot_layers(boot_settings(settings).layers, machine);
  if (!site) return pass_on(site);
  const TemplateFacts facts{machine, machines, settings, image.reference(), os::host_name()};
  Result<std::vector<LayerEntry>> entries = built_in_layer(facts, *outline, head);
  if (!entries) return pass_on(entries);

  for (LayerEntry& entry : *site) {
    if (const auto filled = fill_if_template(entry, facts); !filled) return pass_on(filled);
    entries->push_back(std::move(entry));
  }
  LayerStack stack{*outline};
  for (LayerEntry& entry : *entries) {
    if (const auto put = stack.put(std::move(entry)); !put) return pass_on(put);
  }
  return stack.finish();
}

}  // namespace rota::provision
