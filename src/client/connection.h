// Connection: typed calls to the controller, through the local agent.
//
// Every request is safe to repeat, so a call that meets a restart of either daemon is sent again
// until an outage has lasted a minute ($ROTA_TIMEOUT). It then fails as Unavailable: no call takes
// part of an answer for the whole. A wait gets that minute anew for each outage.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "wire/frame_socket.h"
#include "wire/requests.h"

namespace rota::client {

// For SubmitRequest::key and Control::key.
std::string random_key();

Failure no_such_job(const JobRef& job);

class Connection {
 public:
  // To the cluster that client/locate.h finds. Nothing is sent before the first call.
  static Result<Connection> open();
  Connection(std::string socket_path, Duration patience);
  const std::string& socket_path() const { return socket_path_; }

  // Any request that has one answer.
  template <typename Answer>
  Result<Answer> call(const wire::Request& request) {
    begin(request);
    Result<wire::Response> response = next_response();
    if (!response) return pass_on(response);
    if (Answer* answer = std::get_if<Answer>(&*response)) return std::move(*answer);
    return unexpected_answer();
  }

  // These two make the key if the request has none.
  Result<wire::Accepted> submit(wire::SubmitRequest request);
  Result<std::vector<ControlResult>> control(Control request);
  Result<Quote> quote(const JobSpec& spec);
  Result<wire::Accepted> update(const JobRef& job, const JobSpec& spec, bool force = false);
  Result<void> finish(RunKey run, ExitStatus exit);
  Result<std::vector<NodeView>> nodes();
  Result<JobView> await(const wire::AwaitRequest& request);

  // For admins.
  Result<std::vector<wire::NodeResult>> change_nodes(const wire::NodeRequest& request);
  Result<void> reload();
  Result<std::vector<AuditEntry>> admin_log(const wire::AuditRequest& request);
  Result<void> note_in_admin_log(std::string action);

  Result<std::vector<wire::OperationSummary>> operations();
  // Makes the key if the request has none, and waits for as long as the operation takes.
  Result<std::vector<wire::OperationResult>> operate(wire::OperationRequest request);

  Result<std::vector<JobView>> list(const JobQuery& query);
  // For long listings: hands over each view once, a part at a time. The cluster goes on meanwhile,
  // and `visit` may take as long as it likes, but must make no call. A failure can follow some
  // views.
  Result<void> scan(const JobQuery& query, const std::function<void(JobView&)>& visit);
  // The one job, array or task that `job` names, live or ended.
  Result<JobView> find(const JobRef& job, bool explain = false);

  // A wait for a poll loop. After begin_await(), poll descriptor() for input, for at most
  // poll_timeout(), and call continue_await(), which never blocks for long, until it gives a view.
  // Both values change from one turn to the next. Any other call abandons the wait.
  void begin_await(const wire::AwaitRequest& request);
  int descriptor() const;    // -1, which poll() skips, between attempts.
  int poll_timeout() const;  // Milliseconds; -1 is for ever.
  Result<std::optional<JobView>> continue_await();

 private:
  using Clock = std::chrono::steady_clock;

  // The call in progress.
  struct Call {
    std::string frame;
    bool open_ended = false;  // The answer may take as long as a job does.
    bool sent = false;        // In this attempt.
    bool probing = false;     // Asking whether the controller is back, before a wait goes on.
    bool announced = false;
    std::uint32_t attempts = 0;  // Those that reached the agent.
    std::uint32_t failures = 0;
    Clock::time_point retry_at;
    std::optional<Clock::time_point> answer_by;
    std::optional<Clock::time_point> outage_since;
  };

  void begin(const wire::Request& request);
  Result<void> send_attempt();
  Result<std::optional<wire::Response>> take_response(wire::FrameSocket& socket);
  Result<void> retry_later(const Error& cause);
  Result<std::optional<wire::Response>> advance();
  Result<wire::Response> next_response();
  Result<wire::JobPage> list_part(const JobQuery& query, const std::string& part);
  static Failure unexpected_answer();

  std::string socket_path_;
  Duration patience_;
  std::optional<wire::FrameSocket> socket_;
  bool found_socket_ = false;  // Once it was there, its absence is a restart.
  Call call_;
};

}  // namespace rota::client
