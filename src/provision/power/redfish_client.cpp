#include "provision/power/redfish_client.h"

#include <httplib.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "model/text.h"
#include "model/time_text.h"
#include "provision/power/brief_run.h"
#include "provision/site.h"

namespace rota::provision {

struct RedfishClient::Wire {
  Wire(const BmcAccess& to, const std::stop_token& until);

  static int check_certificate(X509_STORE_CTX* chain, void* self);
  Result<void> prepare_checks();
  Result<httplib::Response> exchange(httplib::Request request);
  Result<httplib::Response> ask(const char* method, const std::string& path,
                                const std::string& body = {});
  Failure refusal(const std::string& path, const httplib::Response& response) const;

  const BmcAccess& access;
  const std::stop_token& stop;
  httplib::SSLClient client;
  Result<void> prepared;
  std::string distrust;  // Why the certificate was refused.
  std::string etag;
};

RedfishClient::Wire::Wire(const BmcAccess& to, const std::stop_token& until)
    : access(to), stop(until), client(to.bmc.host, to.bmc.port) {
  // OpenSSL writes to the socket with write().
  (void)std::signal(SIGPIPE, SIG_IGN);
  client.set_keep_alive(true);
  client.set_tcp_nodelay(true);
  client.set_url_encode(false);
  client.set_connection_timeout(std::min<Duration>(access.timeout, std::chrono::seconds{10}));
  client.set_read_timeout(access.timeout);
  client.set_write_timeout(access.timeout);
  client.set_basic_auth(access.bmc.user, access.password);
  // Its own check knows no pins, and cannot say what is wrong.
  client.enable_server_certificate_verification(false);
  prepared = prepare_checks();
}

Result<void> RedfishClient::Wire::prepare_checks() {
  SSL_CTX* context = client.ssl_context();
  if (context == nullptr) return fail(ErrorKind::System, "OpenSSL could not be set up");
  if (access.pin.empty() && !access.check_certificate) return {};
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_cert_verify_callback(context, check_certificate, this);
  if (!access.pin.empty()) return {};
  X509_VERIFY_PARAM* wanted = SSL_CTX_get0_param(context);
  const std::string& host = access.bmc.host;
  if (X509_VERIFY_PARAM_set1_ip_asc(wanted, host.c_str()) != 1 &&
      X509_VERIFY_PARAM_set1_host(wanted, host.c_str(), host.size()) != 1) {
    return fail("{} cannot be the name of its BMC; correct it", in_quotes(host));
  }
  if (access.authority.empty()) {
    SSL_CTX_set_default_verify_paths(context);
  } else if (SSL_CTX_load_verify_file(context, access.authority.c_str()) != 1) {
    return fail("cannot read certificates from {}; correct authority under [power]",
                access.authority);
  }
  return {};
}

int RedfishClient::Wire::check_certificate(X509_STORE_CTX* chain, void* self) {
  Wire& wire = *static_cast<Wire*>(self);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  X509_digest(X509_STORE_CTX_get0_cert(chain), EVP_sha256(), digest.data(), nullptr);
  std::string fingerprint;
  for (const unsigned char byte : digest) fingerprint += compose("{:02x}", unsigned{byte});
  if (!wire.access.pin.empty()) {
    if (fingerprint == wire.access.pin) return 1;
    wire.distrust = compose("is not the pinned one; if it was replaced, its fingerprint is now {}",
                            fingerprint);
    return 0;
  }
  if (X509_verify_cert(chain) == 1) return 1;
  wire.distrust = compose(
      "is not trusted ({}); name its authority under [power], or put its fingerprint {} under "
      "[power.pins]",
      X509_verify_cert_error_string(X509_STORE_CTX_get_error(chain)), fingerprint);
  return 0;
}

Result<httplib::Response> RedfishClient::Wire::exchange(httplib::Request request) {
  constexpr std::size_t kMostBytes = std::size_t{4} << 20U;
  std::string body;
  request.content_receiver = [&body](const char* data, std::size_t size, std::uint64_t /*offset*/,
                                     std::uint64_t /*total*/) {
    return body.append(data, size).size() <= kMostBytes;
  };
  // The library's time-outs are for each read, and a service may dribble.
  const std::jthread watchdog{[this](const std::stop_token& answered) {
    const auto deadline = std::chrono::steady_clock::now() + access.timeout;
    while (sleep_for(answered, Duration{100})) {
      if (stop.stop_requested() || std::chrono::steady_clock::now() >= deadline) client.stop();
    }
  }};
  httplib::Response response;
  httplib::Error error = httplib::Error::Success;
  if (!stop.stop_requested() && client.send(request, response, error)) {
    response.body = std::move(body);
    return response;
  }
  if (!distrust.empty()) return fail("the certificate of {} {}", access.where(), distrust);
  if (body.size() > kMostBytes) return fail("{} sent an answer of over 4 MiB", access.where());
  return fail(
      ErrorKind::Unavailable,
      "{} does not answer in time over HTTPS; check its address, and that Redfish is enabled",
      access.where());
}

Result<httplib::Response> RedfishClient::Wire::ask(const char* method, const std::string& path,
                                                   const std::string& body) {
  if (!prepared) return pass_on(prepared);
  httplib::Request request;
  request.method = method;
  request.path = path;
  request.body = body;
  request.headers = {{"Accept", "application/json"}, {"OData-Version", "4.0"}};
  if (!body.empty()) request.set_header("Content-Type", "application/json");
  if (request.method == "PATCH" && !etag.empty()) request.set_header("If-Match", etag);
  for (int redirections = 0;; ++redirections) {
    if (!request.path.starts_with('/') || request.path.find(' ') != std::string::npos ||
        printable(request.path) != request.path) {
      return fail("{} links to {}, which is no path", access.where(),
                  in_quotes(access.without_password(request.path)));
    }
    Result<httplib::Response> response = exchange(request);
    if (!response || response->status / 100 == 2) return response;
    // Some services turn down the very ETag that they gave.
    if (response->status == 412 && request.get_header_value("If-Match") != "*") {
      request.headers.erase("If-Match");
      request.set_header("If-Match", "*");
      continue;
    }
    const std::string location = response->get_header_value("Location");
    const std::size_t start = location.find("/redfish/");
    if (response->status / 100 != 3 || response->status == 303 || start == std::string::npos ||
        redirections >= 3) {
      return refusal(request.path, *response);
    }
    request.path = location.substr(start);
  }
}

Failure RedfishClient::Wire::refusal(const std::string& path,
                                     const httplib::Response& response) const {
  if (response.status == 401 || response.status == 403) {
    return fail(ErrorKind::Denied,
                "{} refuses the user {} or its password; correct them, and check that it is an "
                "administrator there",
                access.where(), in_quotes(access.bmc.user));
  }
  const auto body = nlohmann::json::parse(response.body, nullptr, false);
  std::string message = redfish_text(body, "/error/@Message.ExtendedInfo/0/Message");
  if (message.empty()) message = redfish_text(body, "/error/message");
  return fail(response.status == 404 ? ErrorKind::NotFound : ErrorKind::System,
              "{} answers {} for {}{}{}", access.where(), response.status,
              access.without_password(path), message.empty() ? "" : ": ",
              last_complaint(access.without_password(message)));
}

RedfishClient::RedfishClient(const BmcAccess& access, const std::stop_token& stop)
    : wire_(std::make_unique<Wire>(access, stop)) {}

RedfishClient::~RedfishClient() = default;

Result<nlohmann::json> RedfishClient::get(const std::string& path) {
  const Result<httplib::Response> response = wire_->ask("GET", path);
  if (!response) return pass_on(response);
  wire_->etag = response->get_header_value("ETag");
  Result<nlohmann::json> resource{tl::in_place,
                                  nlohmann::json::parse(response->body, nullptr, false)};
  if (resource->is_object()) return resource;
  return fail("{} does not answer in JSON; check that it is a Redfish service",
              wire_->access.where());
}

Result<void> RedfishClient::post(const std::string& path, const nlohmann::json& body) {
  return wire_->ask("POST", path, body.dump()).map([](const httplib::Response& /*answer*/) {});
}

Result<void> RedfishClient::patch(const std::string& path, const nlohmann::json& body) {
  return wire_->ask("PATCH", path, body.dump()).map([](const httplib::Response& /*answer*/) {});
}

const nlohmann::json& redfish_member(const nlohmann::json& value, const char* pointer) {
  static const nlohmann::json kNothing;
  const nlohmann::json::json_pointer place{pointer};
  return value.contains(place) ? value.at(place) : kNothing;
}

std::string redfish_text(const nlohmann::json& value, const char* pointer) {
  const nlohmann::json& member = redfish_member(value, pointer);
  return member.is_string() ? member.get<std::string>() : "";
}

std::vector<std::string> redfish_links(const nlohmann::json& value, const char* pointer) {
  const nlohmann::json& member = redfish_member(value, pointer);
  std::vector<std::string> paths = {redfish_text(member, "/@odata.id")};
  if (member.is_array()) {
    for (const nlohmann::json& link : member) paths.push_back(redfish_text(link, "/@odata.id"));
  }
  std::erase(paths, "");
  return paths;
}

}  // namespace rota::provision
