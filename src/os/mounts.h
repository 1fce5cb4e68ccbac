// Mount namespaces, and bind mounts made from descriptor to descriptor, so that no path is looked
// up again between its check and its use. They take root and Linux 5.12.
#pragma once

#include <string>

#include "os/descriptor.h"

namespace rota::os {

// Whether this process has the privilege for the rest.
bool may_mount();

// A copy of the caller's namespace, in which the caller does not stay. Mounts that come and go
// outside show in it; its own show nowhere else. The caller has one thread, and ends up in "/".
Result<Descriptor> new_mount_namespace();

// For the calls below. Refuses the links in /proc that lead to a process's open files.
Result<Descriptor> open_place(const std::string& path);

struct MountLimits {
  bool read_only = false;
  bool harmless = false;  // nosuid and nodev.
};
// A copy of `source` and the mounts below it, attached nowhere yet.
Result<Descriptor> copy_mounts(const Descriptor& source, MountLimits limits);
Result<void> attach_mounts(const Descriptor& copy, const Descriptor& target);

}  // namespace rota::os
