// The files that a machine gets on top of its image: Rota's own, and over them the site's layers
// for all, for its class and for itself.
//
// Nothing is cached. Each rendering reads the layers at one instant, so keep one for the whole of a
// boot and make another for the next.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/machine.h"
#include "model/settings.h"
#include "provision/image/store.h"

namespace rota::provision {

enum class EntryType : std::uint8_t { File, Folder, Link };

struct LayerEntry {
  std::string path;  // On the node, without the first slash.
  EntryType type = EntryType::File;
  std::string content;  // Of a link, its target.
  std::uint32_t mode = 0644;
  std::uint32_t owner = 0;
  std::uint32_t group = 0;
  bool secret = false;  // Only for a boot that was armed.
  std::string layer;    // "built-in", "default", "class gpu" or "node n1".
  std::string source;   // The file on the head. Empty for Rota's own.
};

struct Rendering {
  // A folder comes before what is in it. No path leads through a link of the image, and a folder
  // that the image has is left out, so that plain `tar -x` over the image does the right thing.
  std::vector<LayerEntry> entries;
  std::vector<LayerEntry> overridden;  // Those that lost, lowest layer first.
};

// Where the built-in layer finds the head's own files.
struct HeadFolders {
  std::string etc = "/etc";
  std::string home;  // Root's. Empty is that of this process's user.
};

// An error, such as a template's, must fail the boot. Waits up to 10 s for layers that are being
// written. Makes the machine's ssh host key the first time. Several threads may call it at once.
Result<Rendering> render_layers(const Machine& machine, const std::vector<Machine>& machines,
                                const Settings& settings, const Image& image,
                                const HeadFolders& head = {});

enum class Secrets : std::uint8_t { Without, With, Only };

// An uncompressed tar archive with numeric owners. The same entries give the same bytes.
// Folders are never secret, so what `Only` gives is unpacked after the rest.
Result<std::string> archive_layers(const Rendering& rendering, Secrets secrets);

}  // namespace rota::provision
