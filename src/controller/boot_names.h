// BootNames: whether the head has the images and payloads that machines are given. A mistyped name
// would otherwise show only when the machine fails to boot.
//
// It looks for the files of provision/image/store.h. A head with no store accepts any name: it is a
// standby, or its machines are being listed before the first image is built.
#pragma once

#include <map>
#include <string>

#include "model/machine.h"
#include "model/result.h"
#include "model/settings.h"

namespace rota::controller {

// For one request, since it remembers what it has found.
class BootNames {
 public:
  explicit BootNames(const Settings& settings);

  // Of the names that `after` has and `before` had not.
  Result<void> check(const Machine& before, const Machine& after);

 private:
  bool is_missing(const std::string& file);
  bool lacks(const std::string& file);

  std::string folder_;
  std::map<std::string, bool> missing_;
};

}  // namespace rota::controller
