#include "web/remote/http_client.h"

#include <httplib.h>

#include <csignal>

#include "model/text.h"
#include "web/json.h"
#include "web/net/tls.h"

namespace rota::web {
namespace {

constexpr std::size_t kMostAnswerBytes = std::size_t{64} << 20U;

int check_certificate(X509_STORE_CTX* chain, void* context) {
  Trust& trust = *static_cast<Trust*>(context);
  const Endpoint& endpoint = *trust.endpoint;
  if (!endpoint.pin.empty()) {
    if (certificate_pin(::X509_STORE_CTX_get0_cert(chain)) == endpoint.pin) return 1;
    ::X509_STORE_CTX_set_error(chain, X509_V_ERR_CERT_REJECTED);
    trust.doubt = compose(
        "{} shows another certificate than the pinned one, so nothing was sent; if the site has "
        "changed it, connect anew with a link from `rota web login`",
        endpoint.url());
    return 0;
  }
  X509_VERIFY_PARAM* wanted = ::X509_STORE_CTX_get0_param(chain);
  const bool named = ::X509_VERIFY_PARAM_set1_ip_asc(wanted, endpoint.host.c_str()) == 1 ||
                     ::X509_VERIFY_PARAM_set1_host(wanted, endpoint.host.c_str(), 0) == 1;
  if (named && ::X509_verify_cert(chain) == 1) return 1;
  trust.doubt = compose(
      "the certificate of {} is not trusted ({}), so nothing was sent; connect with the whole link "
      "from `rota web login`, in quotes, or set ROTA_PIN or ROTA_CA_FILE",
      endpoint.url(), ::X509_verify_cert_error_string(::X509_STORE_CTX_get_error(chain)));
  return 0;
}

std::unique_ptr<httplib::ClientImpl> tls_client(Trust& trust) {
  const Endpoint& endpoint = *trust.endpoint;
  auto client = std::make_unique<httplib::SSLClient>(endpoint.host, endpoint.port);
  // The library's own check knows no pins. With it off, the context's is what counts.
  client->enable_server_certificate_verification(false);
  SSL_CTX* context = client->ssl_context();
  ::SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  ::SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  ::SSL_CTX_set_cert_verify_callback(context, check_certificate, &trust);
  if (!endpoint.pin.empty()) return client;
  if (endpoint.ca_file.empty()) {
    ::SSL_CTX_set_default_verify_paths(context);
  } else if (::SSL_CTX_load_verify_locations(context, endpoint.ca_file.c_str(), nullptr) != 1) {
    trust.doubt = compose("{} has no certificate that can be read; name a file in PEM form",
                          printable(endpoint.ca_file));
  }
  return client;
}

Failure refusal_in(const Answer& answer, const Endpoint& endpoint) {
  const Json body = Json::parse(answer.body, nullptr, false);
  const auto said = body.find("error");
  std::string message =
      said != body.end() && said->is_string()
          ? said->get<std::string>()
          : compose("{} answers with status {}, and not as `rota web` does; check the address",
                    endpoint.url(), answer.status);
  ErrorKind kind = ErrorKind::Invalid;
  if (answer.status == 401 || answer.status == 403) kind = ErrorKind::Denied;
  if (answer.status == 401 && !endpoint.token.empty()) {
    message = compose(
        "{} does not take your token, which may have expired or been revoked; run `rota web "
        "login` on the cluster, and here `rota web connect 'LINK'`",
        endpoint.url());
  }
  if (answer.status == 404 && said != body.end()) kind = ErrorKind::NotFound;
  if (answer.status == 409) kind = ErrorKind::WrongState;
  if (answer.status == 429 || answer.status > 501) kind = ErrorKind::Unavailable;
  return Failure{Error{std::move(message), kind}};
}

Failure no_answer(httplib::Error error, const Endpoint& endpoint) {
  if (error == httplib::Error::Connection || error == httplib::Error::ConnectionTimeout) {
    return fail(ErrorKind::Unavailable,
                "cannot reach {}; check the network, and that `rota web` runs there",
                endpoint.url());
  }
  if (error == httplib::Error::SSLConnection) {
    return fail(ErrorKind::Unavailable, "{} does not answer in TLS; check the address and its port",
                endpoint.url());
  }
  return fail(ErrorKind::Unavailable, "the connection to {} broke; try again", endpoint.url());
}

httplib::ContentProvider file_provider(int file, bool& unreadable) {
  return [file, &unreadable](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
    std::string block(std::min(length, std::size_t{256} << 10U), '\0');
    const ssize_t count = ::pread(file, block.data(), block.size(), static_cast<off_t>(offset));
    unreadable = count <= 0 && length > 0;
    return !unreadable && sink.write(block.data(), static_cast<std::size_t>(count));
  };
}

}  // namespace

struct HttpClient::Socket {
  Trust trust;
  std::unique_ptr<httplib::ClientImpl> client;
};

HttpClient::HttpClient(Endpoint endpoint, Duration timeout)
    : endpoint_(std::move(endpoint)), socket_(std::make_unique<Socket>()) {
  (void)std::signal(SIGPIPE, SIG_IGN);
  socket_->trust.endpoint = &endpoint_;
  socket_->client = endpoint_.tls
                        ? tls_client(socket_->trust)
                        : std::make_unique<httplib::ClientImpl>(endpoint_.host, endpoint_.port);
  httplib::ClientImpl& client = *socket_->client;
  client.set_keep_alive(true);
  client.set_tcp_nodelay(true);
  client.set_url_encode(false);
  client.set_decompress(false);
  client.set_connection_timeout(std::min<Duration>(timeout, std::chrono::seconds{15}));
  client.set_read_timeout(timeout);
  client.set_write_timeout(timeout);
  if (!endpoint_.token.empty()) client.set_bearer_token_auth(endpoint_.token);
}

HttpClient::~HttpClient() = default;

Result<Answer> HttpClient::attempt(const Ask& ask, bool& repeatable) {
  Answer answer;
  bool unreadable = false;
  httplib::Request request;
  request.method = ask.method;
  request.path = endpoint_.prefix + ask.target;
  request.body = ask.body;
  if (!ask.body.empty() || ask.file >= 0)
    request.set_header("Content-Type", "application/octet-stream");
  if (ask.file >= 0) {
    request.content_length_ = ask.file_size;
    request.content_provider_ = file_provider(ask.file, unreadable);
  }
  request.response_handler = [&](const httplib::Response& head) {
    answer.status = head.status;
    repeatable = false;
    return true;
  };
  request.content_receiver = [&](const char* data, std::size_t size, std::uint64_t, std::uint64_t) {
    if (ask.sink && answer.status == 200) return ask.sink({data, size});
    return answer.body.append(data, size).size() <= kMostAnswerBytes;
  };
  const httplib::Result response = socket_->client->send(request);
  if (!socket_->trust.doubt.empty()) return Failure{Error{socket_->trust.doubt, ErrorKind::Denied}};
  if (unreadable) return fail(ErrorKind::System, "it shrank or could not be read; try again");
  if (!response) return no_answer(response.error(), endpoint_);
  answer.status = response->status;
  return answer;
}

Result<Answer> HttpClient::send(const Ask& ask) {
  answered_ = false;
  if (!socket_->trust.doubt.empty()) return Failure{Error{socket_->trust.doubt, ErrorKind::Denied}};
  bool repeatable = socket_->client->is_socket_open() != 0;
  Result<Answer> answer = attempt(ask, repeatable);
  if (!answer && answer.error().kind == ErrorKind::Unavailable && repeatable)
    answer = attempt(ask, repeatable);
  answered_ = answer.has_value();
  if (answer && answer->status >= 300) return refusal_in(*answer, endpoint_);
  return answer;
}

}  // namespace rota::web
