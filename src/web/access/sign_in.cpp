#include "web/access/sign_in.h"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>

#include "model/text.h"
#include "web/access/accounts.h"
#include "web/access/places.h"
#include "web/site.h"
#include "wire/unix_socket.h"
#include "wire/versioned.h"

namespace rota::web {
namespace {

constexpr std::chrono::seconds kSignInPatience{20};
constexpr std::ptrdiff_t kMostAskersOfAUser = 16;

// Empty is everybody. A name is looked for among the tokens, since its account may be gone.
Result<std::optional<uid_t>> token_owner(const Site& site, const Caller& asker,
                                         const SignInQuestion& question) {
  if (question.user.empty() && question.id && asker.uid == 0) return std::optional<uid_t>{};
  if (question.user.empty() || question.user == asker.name) return std::optional{asker.uid};
  if (asker.uid != ::geteuid())
    return fail(ErrorKind::Denied, "only root may see or revoke the tokens of others");
  if (question.user == "*") return std::optional<uid_t>{};
  if (const std::optional<uid_t> uid = site.tokens.holder(question.user)) return uid;
  return fail(ErrorKind::NotFound, "{} has no tokens; `rota web tokens --user '*'` lists all",
              in_quotes(question.user));
}

Result<void> give_secret(Site& site, const Caller& asker, const SignInQuestion& question,
                         SignInAnswer& answer) {
  const TokenOrder order{asker.uid, asker.name, question.name, TokenKind::Bearer, question.life};
  const bool is_link = question.action == SignInAction::Link;
  const Result<IssuedToken> issued =
      is_link ? site.tokens.make_link(order) : site.tokens.issue(order);
  if (!issued) return pass_on(issued);
  answer.tokens = {issued->token};
  answer.secret = issued->secret;
  if (is_link) {
    answer.secret = compose("{}/login?code={}{}{}", answer.url, issued->secret,
                            answer.pin.empty() ? "" : "&pin=", answer.pin);
  }
  return {};
}

Result<std::vector<Token>> select_tokens(Site& site, const Caller& asker,
                                         const SignInQuestion& question) {
  const Result<std::optional<uid_t>> owner = token_owner(site, asker, question);
  if (!owner) return pass_on(owner);
  if (question.action == SignInAction::List) return site.tokens.list(*owner);
  if (question.action == SignInAction::Revoke) return site.tokens.revoke(*owner, question.id);
  return fail("the web server is older than this command; restart it");
}

Failure no_web_server(const client::KnownCluster& cluster) {
  if (::access(cluster.socket.c_str(), F_OK) != 0) {
    return fail(ErrorKind::Unavailable,
                "no cluster runs here; log in to one of its hosts, or start your own with `rota "
                "up` and then `rota web &`");
  }
  const bool is_usual = cluster.socket == client::usual_cluster().socket || cluster.personal;
  return fail(ErrorKind::Unavailable,
              "no web server runs for {} on this host; start one with `rota web{} &`{}",
              cluster.name, is_usual ? "" : " --cluster " + cluster.name,
              cluster.personal ? "" : ", or ask an admin where the site's is");
}

}  // namespace

Result<SignInAnswer> answer_sign_in(Site& site, uid_t asker, const SignInQuestion& question) {
  const Result<Caller> caller = find_caller(asker);
  if (!caller) return pass_on(caller);
  SignInAnswer answer{.url = site.settings.url, .pin = site.settings.pin};
  if (question.action == SignInAction::Link || question.action == SignInAction::Issue) {
    if (const Result<void> given = give_secret(site, *caller, question, answer); !given)
      return pass_on(given);
  } else {
    Result<std::vector<Token>> tokens = select_tokens(site, *caller, question);
    if (!tokens) return pass_on(tokens);
    answer.tokens = std::move(*tokens);
  }
  for (Token& token : answer.tokens) token.hash.clear();
  return answer;
}

Result<SignInAnswer> ask_web_server(const client::KnownCluster& cluster,
                                    const SignInQuestion& question) {
  // After `rota web &` in a script, the server may not have begun yet.
  const os::Instant give_up = os::Clock::now() + std::chrono::seconds{2};
  while (os::Clock::now() < give_up) {
    for (const std::string& path : sign_in_sockets(cluster)) {
      Result<wire::FrameSocket> socket = wire::FrameSocket::connect(path);
      if (!socket) continue;
      const Result<std::string> frame =
          socket->send(wire::encode_versioned(question)).and_then([&socket] {
            return socket->receive(kSignInPatience);
          });
      if (!frame) {
        return fail(ErrorKind::Unavailable, "the web server does not answer ({}); try again",
                    frame.error().message);
      }
      Result<SignInAnswer> answer = wire::decode_versioned<SignInAnswer>(*frame);
      if (answer && answer->error) return Failure{*answer->error};
      return answer;
    }
    ::poll(nullptr, 0, 50);
  }
  return no_web_server(cluster);
}

SignInDesk::~SignInDesk() {
  // Closing the pipe would not do: a child that has yet to exec holds it too.
  if (stop_.write_end) static_cast<void>(os::write_all(stop_.write_end.get(), "."));
  if (thread_.joinable()) thread_.join();
  if (listener_) ::unlink(path_.c_str());
}

Result<void> SignInDesk::open() {
  return listen().and_then(os::make_pipe).map([this](os::Pipe stop) {
    stop_ = std::move(stop);
    thread_ = std::thread{[this] { work(); }};
  });
}

Result<void> SignInDesk::listen() {
  if (listener_ && ::access(path_.c_str(), F_OK) == 0) return {};
  return wire::listen_unix(path_).map(
      [this](wire::Descriptor listener) { listener_ = std::move(listener); });
}

void SignInDesk::work() {
  for (bool working = true; working;) {
    static_cast<void>(listen());  // If its folder is missing, the next round tries again.
    const os::Instant now = os::Clock::now();
    askers_.remove_if([now](const Asker& asker) { return asker.deadline <= now; });
    os::PollSet polls;
    polls.watch(stop_.read_end.get(), POLLIN, [&working] { working = false; });
    polls.watch(listener_.get(), POLLIN, [this] { admit(); });
    for (Asker& asker : askers_) {
      polls.watch(asker.socket.descriptor(), asker.answered ? POLLOUT : POLLIN,
                  [this, &asker] { serve(asker); });
    }
    polls.at(now + std::chrono::seconds{1}, [] {});
    polls.wait();
  }
}

void SignInDesk::admit() {
  wire::Descriptor socket{
      ::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)};
  ucred peer{};
  socklen_t size = sizeof peer;
  if (!socket || ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return;
  if (std::ranges::count(askers_, peer.uid, &Asker::uid) >= kMostAskersOfAUser) return;
  askers_.push_back(
      {wire::FrameSocket{socket.release()}, peer.uid, os::Clock::now() + kSignInPatience});
}

void SignInDesk::serve(Asker& asker) {
  if (!asker.answered) {
    const Result<std::optional<std::string>> frame = asker.socket.try_receive();
    if (!frame) asker.deadline = {};
    if (!frame || !*frame) return;
    const Result<SignInAnswer> answer = wire::decode_versioned<SignInQuestion>(**frame).and_then(
        [&](const SignInQuestion& asked) { return answer_sign_in(site_, asker.uid, asked); });
    asker.socket.queue(
        wire::encode_versioned(answer ? *answer : SignInAnswer{.error = answer.error()}));
    asker.answered = true;
  }
  if (!asker.socket.flush() || asker.socket.unsent_bytes() == 0) asker.deadline = {};
}

}  // namespace rota::web
