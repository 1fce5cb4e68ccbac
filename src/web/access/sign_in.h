// How `rota web login` and its kin ask the server: one question and one answer on a Unix socket,
// where the kernel says who asks.
#pragma once

#include <list>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "client/clusters.h"
#include "os/descriptor.h"
#include "os/poll_set.h"
#include "web/access/tokens.h"
#include "wire/frame_socket.h"

namespace rota::web {

struct Site;

enum class SignInAction : std::uint8_t { Link, Issue, List, Revoke };

struct SignInQuestion {
  SignInAction action{};
  std::string name;
  std::optional<Duration> life;
  std::optional<std::string> id;  // For Revoke. Without it, all.
  std::string user;               // For List and Revoke by root: another's, or "*" for everybody's.
  ROTA_FIELDS(action, name, life, id, user)
};

struct SignInAnswer {
  std::optional<Error> error;
  std::vector<Token> tokens;  // Without their hashes.
  std::string secret;         // The token, or the whole link.
  std::string url;
  std::string pin;
  ROTA_FIELDS(error, tokens, secret, url, pin)
};

Result<SignInAnswer> ask_web_server(const client::KnownCluster& cluster,
                                    const SignInQuestion& question);
Result<SignInAnswer> answer_sign_in(Site& site, uid_t asker, const SignInQuestion& question);

// The server's end. It never waits for an asker. It has a thread of its own, since it does wait
// for the disk and for the host's accounts.
class SignInDesk {
 public:
  SignInDesk(Site& site, std::string path) : site_(site), path_(std::move(path)) {}
  SignInDesk(const SignInDesk&) = delete;
  SignInDesk& operator=(const SignInDesk&) = delete;
  ~SignInDesk();

  Result<void> open();

 private:
  struct Asker {
    wire::FrameSocket socket;
    uid_t uid = 0;
    os::Instant deadline;
    bool answered = false;
  };

  // Does nothing while its socket is still in place.
  Result<void> listen();
  void work();
  void admit();
  void serve(Asker& asker);

  Site& site_;
  std::string path_;
  wire::Descriptor listener_;
  std::list<Asker> askers_;
  os::Pipe stop_;  // The thread ends when this is closed.
  std::thread thread_;
};

}  // namespace rota::web
