// Line: this machine's end of the channel to a command's keeper.
//
// One thread sends and another receives, each on its own connection, so that neither a stalled
// reader nor a stalled network keeps the caller from its signals. Both repeat a request until an
// outage has lasted for the patience. They may be deep in a request at any time, so a Line is
// never destroyed: the process ends with _exit().
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "cli/remote/messages.h"
#include "os/descriptor.h"
#include "web/remote/http_client.h"

namespace rota::cli::remote {

class Line {
 public:
  Line(const web::Endpoint& endpoint, Duration patience);

  // Nothing runs yet.
  Result<void> open();
  // Starts the command. From now on its output goes to stdout and stderr.
  void begin(const Begin& begin);
  void send(const ToKeeper& message);

  // Readable when outcome() or taken() has changed. Read it to empty it.
  int news() const { return news_.get(); }
  // Set once the command has ended or cannot be followed any more.
  std::optional<Result<ExitStatus>> outcome();
  std::uint64_t taken() const { return taken_; }
  // Whether the network, or whoever reads the output, holds things up.
  bool is_stuck() const { return printing_ || sending_ || cut_off_; }
  // Ends the command now, if the server answers at once. Otherwise its lease runs out.
  void hang_up() const;

 private:
  template <typename Request>
  auto insist(const Request& request) -> decltype(request());
  Result<void> send_bytes(web::HttpClient& server, std::string_view bytes);
  void keep_sending();
  Result<ExitStatus> keep_receiving();
  // Set if it was the last.
  std::optional<Result<ExitStatus>> take(const FromKeeper& message);
  void conclude(Result<ExitStatus> outcome);

  web::HttpClient server_;  // The receiving thread's.
  Duration patience_;
  std::string id_;
  os::Descriptor news_;
  std::uint64_t sent_ = 0;
  std::atomic<std::uint64_t> taken_ = 0;
  std::atomic<bool> printing_ = false;
  std::atomic<bool> sending_ = false;
  std::atomic<bool> cut_off_ = false;
  std::atomic<bool> ended_ = false;

  std::mutex mutex_;
  std::condition_variable queued_;
  std::string queue_;
  std::optional<Result<ExitStatus>> outcome_;
};

}  // namespace rota::cli::remote
