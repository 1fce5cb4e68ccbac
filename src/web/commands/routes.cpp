#include "web/commands/routes.h"

#include <algorithm>
#include <condition_variable>
#include <future>
#include <list>
#include <thread>

#include "client/connection.h"
#include "model/text.h"
#include "web/commands/channel.h"

namespace rota::web {
namespace {

using namespace std::chrono_literals;

// The open channels. A thread, from the first one on, ends those that are forsaken.
class Channels {
 public:
  Channels() = default;
  Channels(const Channels&) = delete;
  Channels& operator=(const Channels&) = delete;
  ~Channels() {
    sweeper_ = {};
    for (auto& entry : open_) end_apart(std::move(entry.second));
  }

  std::string add(std::shared_ptr<Channel> channel) {
    std::string id = client::random_key();
    const std::scoped_lock lock{mutex_};
    open_.emplace(id, std::move(channel));
    if (!sweeper_.joinable())
      sweeper_ = std::jthread{[this](const std::stop_token& stop) { sweep(stop); }};
    changed_.notify_one();
    return id;
  }

  Result<std::shared_ptr<Channel>> find(const Call& call) {
    const std::scoped_lock lock{mutex_};
    const auto found = open_.find(call.part("id"));
    if (found != open_.end() && found->second->owner() == call.caller().uid) return found->second;
    return fail(ErrorKind::NotFound,
                "the server has ended the command, since it was restarted or this machine was "
                "silent for too long");
  }

  void remove(const std::string& id) {
    const std::scoped_lock lock{mutex_};
    open_.erase(id);
  }

 private:
  // Its end waits for its keeper, which the user may have stopped. That must delay no other.
  void end_apart(std::shared_ptr<Channel> channel) {
    endings_.push_back(std::async([last = std::move(channel)]() mutable { last.reset(); }));
  }

  void sweep(const std::stop_token& stop) {
    std::unique_lock lock{mutex_};
    const auto has_work = [this] { return !open_.empty() || !endings_.empty(); };
    while (changed_.wait(lock, stop, has_work) && !stop.stop_requested()) {
      changed_.wait_for(lock, stop, 1s, [] { return false; });
      for (auto& entry : open_) {
        if (entry.second->is_forsaken()) end_apart(std::move(entry.second));
      }
      std::erase_if(open_, [](const auto& entry) { return !entry.second; });
      lock.unlock();
      endings_.remove_if([](const std::future<void>& ending) {
        return ending.wait_for(0s) != std::future_status::timeout;
      });
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::string, std::shared_ptr<Channel>> open_;
  std::list<std::future<void>> endings_;  // The sweeper's alone, while it runs.
  std::jthread sweeper_;
};

Result<std::uint64_t> count_parameter(const Call& call, const std::string& name,
                                      const char* otherwise) {
  const std::string text = call.request().parameter(name).value_or(otherwise);
  if (const std::optional<std::uint64_t> count = parse_unsigned(text)) return *count;
  return fail("{}: {} is not a whole number", name, in_quotes(text));
}

// The keeper does nothing until its input names a command, so this too is safe to repeat.
Result<Response> open_channel(Channels& channels, const Call& call) {
  const Result<std::uint64_t> seconds = count_parameter(call, "lease", "60");
  if (!seconds) return pass_on(seconds);
  const std::chrono::seconds lease{std::clamp<std::uint64_t>(*seconds, 5, 3600)};
  Result<std::shared_ptr<Child>> keeper = call.start({.arguments = {kCommandKeeper},
                                                      .program = "rota-web",
                                                      .limit = std::chrono::days{365},
                                                      .lasting = true,
                                                      .files = FileUse::FromHome});
  if (!keeper) return pass_on(keeper);
  const std::string id =
      channels.add(std::make_shared<Channel>(std::move(*keeper), call.caller().uid, lease));
  return json_response(compose(R"({{"id":"{}","lease":{}}})", id, lease.count()), 201);
}

Result<Response> write_to_channel(Channels& channels, const Call& call) {
  const Result<std::string> bytes = call.body(kMostChannelBytes);
  if (!bytes) return pass_on(bytes);
  const Result<std::uint64_t> offset = count_parameter(call, "offset", "0");
  if (!offset) return pass_on(offset);
  return channels.find(call)
      .and_then([&](const auto& channel) {
        return channel->write(*offset, *bytes, call.request().abandoned);
      })
      .map([] { return Response{.status = 204}; });
}

Result<Response> read_from_channel(Channels& channels, const Call& call) {
  const Result<std::uint64_t> offset = count_parameter(call, "offset", "0");
  if (!offset) return pass_on(offset);
  Result<std::optional<std::string>> bytes = channels.find(call).and_then(
      [&](const auto& channel) { return channel->read(*offset, call.request().abandoned); });
  if (!bytes) return pass_on(bytes);
  if (!*bytes) return Response{.status = 204};
  return Response{.type = "application/octet-stream", .body = std::move(**bytes)};
}

Result<Response> close_channel(Channels& channels, const Call& call) {
  const Result<std::shared_ptr<Channel>> channel = channels.find(call);
  if (!channel) return pass_on(channel);
  (*channel)->close();
  channels.remove(call.part("id"));
  return Response{.status = 204};
}

}  // namespace

void add_command_routes(Router& router) {
  const auto channels = std::make_shared<Channels>();
  const auto add = [&](const char* method, const char* pattern, auto* handler,
                       std::vector<std::string> parameters) {
    router.add(
        method, pattern, [channels, handler](const Call& call) { return handler(*channels, call); },
        std::move(parameters));
  };
  add("POST", "/commands", open_channel, {"lease"});
  add("POST", "/commands/{id}/input", write_to_channel, {"offset"});
  add("GET", "/commands/{id}/output", read_from_channel, {"offset"});
  add("DELETE", "/commands/{id}", close_channel, {});
}

}  // namespace rota::web
