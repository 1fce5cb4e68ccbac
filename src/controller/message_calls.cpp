#include "controller/message_calls.h"

#include "core/messages.h"
#include "model/text.h"
#include "wire/node_messages.h"

namespace rota::controller {
namespace {

constexpr std::size_t kMessagesPerPart = 200;

// The line leaves the text out, so that it is read once, and by its reader's choice.
void announce_message(State& state, const policy::Caller& sender, const MessageDraft& draft) {
  wire::TellUser line{.audience = draft.audience,
                      .text = compose("A message from {} has come; `rota message` shows it.",
                                      printable(sender.user.name))};
  if (draft.audience == Audience::Users) {
    for (const User& user : draft.users) line.users.push_back(user.uid);
  }
  const std::string frame = wire::encode(wire::ToAgent{std::move(line)});
  for (const auto& [name, reference] : state.hosts) {
    const std::shared_ptr<Session> session = reference.lock();
    // A personal cluster's hosts are one machine, or nodes that nobody is logged in to.
    if (!session || (state.only_user && name != sender.host)) continue;
    const wire::Identity& host = session->identity;
    if (host.admin || (host.login && draft.audience != Audience::Admins)) {
      state.journal.send(session, frame);
    }
  }
}

Answer send_message(State& state, const policy::Caller& sender, const MessageDraft& draft) {
  for (const User& user : draft.users) {
    if (user.uid == state.only_user.value_or(user.uid)) continue;
    return fail("{} cannot read a message here, since a personal cluster serves only you",
                in_quotes(user.name));
  }
  const Result<bool> is_new = core::on_message_sent(state.cluster, sender, draft, state.now());
  if (!is_new) return pass_on(is_new);
  if (*is_new && state.cluster.settings.notices.terminal) announce_message(state, sender, draft);
  return wire::Done{};
}

}  // namespace

Answer handle_call(State& state, const Origin& origin, const wire::MessageRequest& request) {
  switch (request.action) {
    case wire::MessageAction::List: {
      state.cluster.advance(state.now());
      wire::MessageList list{
          core::list_messages(state.cluster, origin.caller, request.after, kMessagesPerPart)};
      list.more = list.messages.size() == kMessagesPerPart;
      return list;
    }
    case wire::MessageAction::MarkRead:
      core::on_messages_read(state.cluster, origin.caller, request.ids, state.now());
      return wire::Done{};
    case wire::MessageAction::Send: return send_message(state, origin.caller, request.draft);
  }
  return fail("this controller does not know that request about messages");
}

}  // namespace rota::controller
