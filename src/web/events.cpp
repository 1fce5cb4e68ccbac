#include "web/events.h"

#include "client/connection.h"
#include "web/json.h"

namespace rota::web {
namespace {

constexpr std::size_t kJournalEntries = 2048;
constexpr Duration kNewsInterval{500};

std::string event_text(std::string_view name, const Json& data = Json::object()) {
  return compose("event: {}\ndata: {}\n\n", name, json_text(data));
}

}  // namespace

Events::Events(std::string socket)
    : watcher_([this, socket = std::move(socket)] { watch(socket); }) {}

Events::~Events() {
  {
    const std::scoped_lock lock{mutex_};
    stopping_ = true;
  }
  wanted_.notify_all();
  watcher_.join();
}

void Events::watch(const std::string& socket) {
  client::Connection cluster{socket, std::chrono::seconds{2}};
  std::optional<ClusterNews> before;
  std::unique_lock lock{mutex_};
  while (!stopping_) {
    if (listeners_ == 0) {
      before.reset();
      current_ = false;
      wanted_.wait(lock);
      continue;
    }
    lock.unlock();
    wire::NewsRequest request;
    if (before) request.since = before->cursor;
    Result<ClusterNews> news = cluster.call<ClusterNews>(request);
    lock.lock();
    if (news) {
      record(*news, before ? &*before : nullptr);
      before = std::move(*news);
    }
    current_ = true;
    changed_.notify_all();
    wanted_.wait_for(lock, kNewsInterval, [this] { return stopping_; });
  }
}

void Events::record(const ClusterNews& news, const ClusterNews* before) {
  if (before == nullptr || news.revision != before->revision) ++plans_;
  const auto add = [this](Entry entry) {
    journal_.push_back(std::move(entry));
    ++end_;
    if (journal_.size() > kJournalEntries) journal_.pop_front();
  };
  if (before == nullptr) {
    if (!current_) return;
    // The listeners were let in while the controller was away, so anything may have changed.
    ++messages_;
    return add({event_text("missed")});
  }
  if (news.message_revision != before->message_revision) ++messages_;
  if (news.incomplete) add({event_text("missed")});
  for (const JobNews& job : news.jobs) {
    const auto text = [&job](bool mine) {
      return event_text("job", {{"id", number(job.id)},
                                {"label", job.label},
                                {"state", state_name(job.state)},
                                {"mine", mine}});
    };
    add({text(false), number(job.owner), text(true)});
  }
  for (const NodeNews& node : news.nodes)
    add({event_text("node", {{"name", node.name}, {"state", node_state_name(node.state)}})});
}

Events::Listener::Listener(Events& events, std::optional<uid_t> user)
    : events_(events), user_(user) {
  const std::scoped_lock lock{events_.mutex_};
  messages_ = events_.messages_;
  position_ = events_.end_;
  ++events_.listeners_;
  events_.wanted_.notify_all();
}

Events::Listener::~Listener() {
  const std::scoped_lock lock{events_.mutex_};
  --events_.listeners_;
}

std::string Events::Listener::next(Duration patience) {
  std::unique_lock lock{events_.mutex_};
  const auto has_news = [this] {
    return events_.current_ &&
           (plans_ != events_.plans_ ||
            (user_ && (messages_ != events_.messages_ || position_ != events_.end_)));
  };
  if (!events_.changed_.wait_for(lock, patience, has_news)) return "";
  std::string text;
  if (std::exchange(plans_, events_.plans_) != events_.plans_) text = event_text("plan");
  if (!user_) return text;
  if (std::exchange(messages_, events_.messages_) != events_.messages_)
    text += event_text("message");
  const std::uint64_t first = events_.end_ - events_.journal_.size();
  if (position_ < first) text += event_text("missed");
  for (position_ = std::max(position_, first); position_ < events_.end_; ++position_) {
    const Entry& entry = events_.journal_[position_ - first];
    text += entry.owner == user_ ? entry.text_for_owner : entry.text;
  }
  return text;
}

}  // namespace rota::web
