#include <doctest/doctest.h>

#include <random>

#include "launch/line_buffer.h"
#include "launch/resumable_stream.h"

namespace rota::launch {
namespace {

void exchange_messages(unsigned seed) {
  std::mt19937 random{seed};
  ResumableStream sender;
  ResumableStream receiver;
  std::deque<std::string> outward;
  std::deque<std::string> back;
  std::vector<std::string> sent;
  std::vector<std::string> arrived;
  while (sent.size() < 50 || sender.unacknowledged_bytes() > 0) {
    const unsigned choice = random() % 20;
    if (choice == 0) {
      outward.clear();
      back.clear();
      sender.begin_connection();
      receiver.begin_connection();
    } else if (choice < 4 && sent.size() < 50) {
      sender.send(sent.emplace_back(std::to_string(sent.size())));
    } else if (choice < 9) {
      if (const std::string* frame = sender.next_frame()) outward.push_back(*frame);
    } else if (choice < 14 && !outward.empty()) {
      const Numbered message = std::get<Numbered>(*decode_frame(outward.front()));
      outward.pop_front();
      if (receiver.accept(message)) arrived.push_back(message.message);
    } else if (choice < 17) {
      if (auto receipt = receiver.take_receipt()) back.push_back(*receipt);
    } else if (!back.empty()) {
      sender.acknowledge(std::get<Received>(*decode_frame(back.front())));
      back.pop_front();
    }
  }
  CHECK(arrived == sent);
}

TEST_CASE("messages arrive once and in order, wherever connections break") {
  for (unsigned seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    exchange_messages(seed);
  }
}

TEST_CASE("a receipt for more than was sent is harmless") {
  ResumableStream stream;
  stream.send("only");
  stream.acknowledge({1000});
  CHECK(stream.unacknowledged_bytes() == 0);
  CHECK(stream.next_frame() == nullptr);
}

TEST_CASE("only the unfinished line is held back") {
  LineBuffer lines;
  CHECK(lines.add("one").empty());
  CHECK(lines.add(" two\nthree\nfo") == "one two\nthree\n");
  CHECK(lines.take_rest() == "fo");
  CHECK(!lines.holding());
}

TEST_CASE("an endless line does not fill the memory") {
  LineBuffer lines;
  CHECK(lines.add(std::string(LineBuffer::kLongestLine - 1, 'x')).empty());
  CHECK(lines.add("x").size() == LineBuffer::kLongestLine);
}

TEST_CASE("a line that stdio cut is awaited longer than a prompt") {
  LineBuffer prompt;
  LineBuffer block;
  prompt.add("Name? ");
  block.add(std::string(4096, 'x'));
  CHECK(prompt.patience() < std::chrono::seconds{1});
  CHECK(block.patience() > std::chrono::seconds{10});
}

}  // namespace
}  // namespace rota::launch
