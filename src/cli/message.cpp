// `rota message`: reads the caller's messages, or writes one to the admins or to users.
#include <pwd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "cli/commands.h"
#include "cli/json.h"
#include "cli/json_values.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "core/messages.h"
#include "model/text.h"

namespace rota::cli {
namespace {

struct MessageOptions {
  std::vector<std::string> to;
  bool all = false;
  std::optional<Duration> lifetime;
  bool keep = false;
  bool json = false;
};

std::string_view audience_word(Audience audience) {
  if (audience == Audience::Admins) return "admins";
  return audience == Audience::Everybody ? "everybody" : "users";
}

std::string_view audience_phrase(Audience audience) {
  if (audience == Audience::Admins) return "the admins";
  return audience == Audience::Everybody ? "everybody" : "you";
}

// Oldest first.
Result<std::vector<MessageView>> fetch_messages(client::Connection& cluster) {
  std::vector<MessageView> messages;
  for (bool more = true; more;) {
    const Result<wire::MessageList> part = cluster.call<wire::MessageList>(
        wire::MessageRequest{.after = messages.empty() ? 0 : messages.back().id});
    if (!part) return pass_on(part);
    messages.insert(messages.end(), part->messages.begin(), part->messages.end());
    more = part->more;
  }
  std::ranges::stable_sort(messages, {}, &MessageView::at);
  return messages;
}

// The text is indented, so that it cannot pass for the heading of another message.
void print_message(const MessageView& message) {
  const Time at = std::chrono::floor<std::chrono::minutes>(message.at);
  print_line(compose("From {} to {}, {}:", printable(message.from),
                     audience_phrase(message.audience), format_local(at, wall_clock())));
  for (std::string_view line : split(message.text, '\n')) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    std::vector<std::string> cells;
    for (const std::string_view cell : split(line, '\t')) cells.push_back(printable(cell));
    print_line("  " + join(cells, "\t"));
  }
}

void print_messages(const std::vector<MessageView>& messages, bool json) {
  std::vector<std::string> objects;
  for (const MessageView& message : messages) {
    if (json) {
      objects.push_back(text_of({{"time", format_rfc3339(message.at)},
                                 {"from", message.from},
                                 {"audience", audience_word(message.audience)},
                                 {"text", message.text}}));
      continue;
    }
    if (&message != &messages.front()) print_line("");
    print_message(message);
  }
  if (json) print_json_list(objects);
  if (!json && messages.empty()) remark("You have no unread messages.");
}

bool input_is_waiting() {
  int bytes = 0;
  return ::isatty(STDIN_FILENO) == 0 && ::ioctl(STDIN_FILENO, FIONREAD, &bytes) == 0 && bytes > 0;
}

int read_messages(client::Connection& cluster, const MessageOptions& options) {
  if (input_is_waiting()) remark("rota: the input is not sent; `rota message -` would send it");
  const Result<std::vector<MessageView>> messages = fetch_messages(cluster);
  if (!messages) return report(messages.error());
  print_messages(*messages, options.json);
  if (!flush_output()) return kFailure;
  if (options.keep || messages->empty()) return 0;
  wire::MessageRequest request{.action = wire::MessageAction::MarkRead};
  for (const MessageView& message : *messages) request.ids.push_back(message.id);
  const Result<wire::Done> done = cluster.call<wire::Done>(request);
  return done ? 0 : report(done.error());
}

// Stops once it is too long, so that an endless input is refused too.
Result<std::string> message_from_input() {
  if (::isatty(STDIN_FILENO) == 1) remark("Type the message, and then Ctrl-D.");
  std::string text;
  std::array<char, 4096> piece{};
  while (text.size() <= core::kMaxMessageText + 1) {
    const ssize_t count = ::read(STDIN_FILENO, piece.data(), piece.size());
    if (count < 0) return fail_errno("cannot read the message");
    if (count == 0) break;
    text.append(piece.data(), static_cast<std::size_t>(count));
  }
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

Result<MessageDraft> draft_message(const MessageOptions& options,
                                   const std::vector<std::string>& words) {
  MessageDraft draft{.key = client::random_key(), .lifetime = options.lifetime};
  if (!options.to.empty()) draft.audience = Audience::Users;
  if (options.all) draft.audience = Audience::Everybody;
  for (const std::string& name : options.to) {
    const passwd* account = ::getpwnam(name.c_str());
    if (account == nullptr) {
      return fail(ErrorKind::NotFound, "there is no user {} on this host; check the spelling",
                  in_quotes(name));
    }
    draft.users.push_back({.uid = UserId{account->pw_uid}, .name = name});
  }
  draft.text = join(words, " ");
  if (!words.empty() && draft.text != "-") return draft;
  return message_from_input().map([&draft](std::string text) {
    draft.text = std::move(text);
    return draft;
  });
}

int write_message(client::Connection& cluster, const MessageOptions& options,
                  const std::vector<std::string>& words) {
  const Result<MessageDraft> draft = draft_message(options, words);
  if (!draft) return report(draft.error());
  const Result<wire::Done> done = cluster.call<wire::Done>(
      wire::MessageRequest{.action = wire::MessageAction::Send, .draft = *draft});
  if (!done) return report(done.error());
  if (options.json) {
    print_line(text_of({{"audience", audience_word(draft->audience)}, {"users", options.to}}));
  } else {
    remark(compose("The message has gone to {}.",
                   options.to.empty() ? std::string{audience_phrase(draft->audience)}
                                      : join(options.to, ", ")));
  }
  return 0;
}

}  // namespace

int message(const std::vector<std::string>& arguments) {
  MessageOptions options;
  const auto parse_lifetime = [](std::string_view text) {
    return parse_duration(text, BareNumber::Refused);
  };
  const client::Command command{
      .name = "rota message",
      .usage = "[OPTIONS] [TEXT... | -]",
      .summary =
          "Prints your unread messages, and marks them read. With TEXT, or with - and the text on\n"
          "standard input, it writes to the admins.",
      .options = {
          json_option(options.json),
          {"keep", 0, "", "leave the messages unread", client::set_flag(options.keep)},
          {"to", 0, "USERS", "for admins: write to these users", client::add_words(options.to)},
          {"all", 0, "", "for admins: write to everybody", client::set_flag(options.all)},
          {"for", 0, "TIME", "with --all: how long it is shown (default 14d)",
           client::set_parsed(options.lifetime, parse_lifetime)}}};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  const bool writes = !line->operands.empty() || !options.to.empty() || options.all;
  if (!options.to.empty() && options.all) return report({"use --to or --all, not both"}, kBadUsage);
  if (options.lifetime && !options.all) {
    return report({"--for goes with --all; any other message is kept until it is read"}, kBadUsage);
  }
  if (writes && options.keep) {
    return report({"--keep is for reading; leave it out to write a message"}, kBadUsage);
  }
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  return writes ? write_message(*cluster, options, line->operands)
                : read_messages(*cluster, options);
}

}  // namespace rota::cli
