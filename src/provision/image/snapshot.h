// Reads the folders of a machine's layers as they were at one instant.
//
// A file system has no transactions, so a reading counts only if nobody held the folder's lock or
// had a file open for writing, and nothing changed during it or just before it.
#pragma once

#include <string>
#include <vector>

#include "provision/image/layers.h"

namespace rota::provision {

// Lowest layer first, and in each a folder before what is in it. Templates are not yet filled in.
Result<std::vector<LayerEntry>> snapshot_layers(const std::string& root, const Machine& machine,
                                                Duration patience = std::chrono::seconds{10});

}  // namespace rota::provision
