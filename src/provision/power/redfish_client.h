// RedfishClient: one TLS connection to a Redfish service.
//
// The certificate is checked within the handshake, so a service that fails the check is never sent
// the password. Links and redirections are followed on the same connection only.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <stop_token>
#include <string>

#include "provision/power/bmc_link.h"

namespace rota::provision {

class RedfishClient {
 public:
  // Both must outlive it.
  RedfishClient(const BmcAccess& access, const std::stop_token& stop);
  ~RedfishClient();

  // An object. NotFound if there is no such resource.
  Result<nlohmann::json> get(const std::string& path);
  Result<void> post(const std::string& path, const nlohmann::json& body);
  // Of the resource that was got last, whose ETag it sends.
  Result<void> patch(const std::string& path, const nlohmann::json& body);

 private:
  struct Wire;
  std::unique_ptr<Wire> wire_;
};

// Services leave out what they like, so these take any value. `pointer` is as "/Status/Health".
const nlohmann::json& redfish_member(const nlohmann::json& value, const char* pointer);
std::string redfish_text(const nlohmann::json& value, const char* pointer);
// The paths that a link, or an array of links, leads to.
std::vector<std::string> redfish_links(const nlohmann::json& value, const char* pointer);

}  // namespace rota::provision
