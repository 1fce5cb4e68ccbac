// The lowest layer, which Rota makes from [boot], the machines and the head's own files.
#pragma once

#include <vector>

#include "provision/image/layers.h"
#include "provision/image/outline.h"
#include "provision/image/templates.h"

namespace rota::provision {

inline constexpr const char* kBuiltInLayer = "built-in";

// A folder comes before what is in it.
Result<std::vector<LayerEntry>> built_in_layer(const TemplateFacts& facts, const Outline& image,
                                               const HeadFolders& head);

}  // namespace rota::provision
