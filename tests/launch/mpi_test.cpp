#include <doctest/doctest.h>

#include "launch/mpi/hub.h"
#include "launch/mpi/pmi_server.h"

namespace rota::launch::mpi {
namespace {

using Texts = std::vector<std::string>;

// A step of two nodes with two ranks each, whose notes arrive at once.
class SmallStep {
 public:
  SmallStep() {
    for (std::uint32_t node = 0; node < 2; ++node) nodes_.emplace_back(*this, node);
  }

  // What `rank` has been told since it was last asked.
  std::string say(std::uint32_t rank, std::string_view bytes = "") {
    nodes_[rank / 2].server.on_bytes(rank % 2, bytes);
    return std::exchange(heard_[rank], {});
  }
  Exchange& exchange(std::uint32_t node) { return nodes_[node].exchange; }

  const StepLayout layout{.tasks = {2, 2}};
  Texts troubles;
  Hub hub{
      layout,
      {.send =
           [this](std::size_t node, const MpiNote& note) {
             nodes_[node].exchange.on_gathered(std::get<Gathered>(decode_note(note.bytes).value()));
           },
       .on_call = [](std::size_t, Protocol) {},
       .on_abort =
           [this](const Aborted& abort) {
             troubles.push_back(compose("{} aborted with {}", abort.rank, abort.code));
           },
       .on_desertion =
           [this](std::uint32_t rank, std::string_view missed) {
             troubles.push_back(compose("{} missed {}", rank, missed));
           },
       .on_broken = [this](std::size_t, const std::string& why) { troubles.push_back(why); },
       .on_unsupported = [this](const Unsupported& what) { troubles.push_back(what.call); }}};

 private:
  struct Node {
    Node(SmallStep& step, std::uint32_t index)
        : world({.layout = step.layout, .node_names = {"n1", "n2"}, .node = index}, {"a", "b"}),
          exchange([&step, index](const std::string& bytes) { step.hub.on_note(index, {bytes}); }),
          server(world, exchange, [&step, index](std::size_t local, const std::string& bytes) {
            step.heard_[std::size_t{index} * 2 + local] += bytes;
          }) {}
    World world;
    Exchange exchange;
    PmiServer server;
  };
  std::deque<Node> nodes_;
  Texts heard_ = Texts(4);
};

constexpr std::string_view kInit = "cmd=init pmi_version=1 pmi_subversion=1\n";

TEST_CASE("a value reaches another node when the last rank enters the barrier") {
  SmallStep step;
  CHECK(step.say(0, "cmd=put kvsname=k key=card value=a=b c\n") == "cmd=put_result rc=0\n");
  for (const std::uint32_t rank : {0, 1, 2}) CHECK(step.say(rank, "cmd=barrier_in\n").empty());
  CHECK(step.say(3, "cmd=get kvsname=k key=card\n").starts_with("cmd=get_result rc=-1"));
  CHECK(step.say(3, "cmd=barr").empty());
  CHECK(step.say(3, "ier_in\n") == "cmd=barrier_out\n");
  CHECK(step.say(0) == "cmd=barrier_out\n");
  CHECK(step.say(3, "cmd=get kvsname=k key=card\n") == "cmd=get_result rc=0 value=a=b c\n");
}

TEST_CASE("a round that is larger than a note arrives whole and in order") {
  SmallStep step;
  const Texts parts = {std::string(900'000, 'a'), std::string(900'000, 'b')};
  int whole = 0;
  for (const std::uint32_t node : {1, 0}) {
    step.exchange(node).gather({.topic = "t", .bytes = parts[node]},
                               [&](const Texts& all) { whole += all == parts ? 1 : 0; });
  }
  CHECK(whole == 2);
}

TEST_CASE("a rank that leaves the others waiting is named") {
  SmallStep step;
  SUBCASE("but not if no rank is an MPI program") {
    step.hub.on_task_succeeded(2);
    CHECK(step.troubles.empty());
  }
  SUBCASE("if it ended before the first call") {
    step.hub.on_task_succeeded(2);
    step.say(0, kInit);
    CHECK(step.troubles == Texts{"2 missed MPI_Init"});
  }
  SUBCASE("unless it has finalized") {
    step.say(0, kInit);
    step.say(1, kInit);
    step.say(0, "cmd=finalize\n");
    for (const std::uint32_t rank : {0, 1, 2}) step.hub.on_task_succeeded(rank);
    CHECK(step.troubles == Texts{"1 missed MPI_Finalize", "2 missed MPI_Init"});
  }
}

TEST_CASE("a spawn is refused once all of its commands have come") {
  SmallStep step;
  CHECK(step.say(0, "mcmd=spawn\ntotspawns=2\nspawnssofar=1\nendcmd\n").empty());
  CHECK(step.say(0, "mcmd=spawn\ntotspawns=2\nspawnssofar=2\nendcmd\n") ==
        "cmd=spawn_result rc=-1\n");
  CHECK(step.troubles == Texts{"MPI_Comm_spawn"});
}

TEST_CASE("a rank that does not exist and a message without end are reported") {
  SmallStep step;
  step.exchange(0).tell(Joined{4});
  step.say(0, std::string(70'000, 'x'));
  REQUIRE(step.troubles.size() == 2);
  CHECK(step.troubles[1].find("more than 64 KiB") != std::string::npos);
}

TEST_CASE("PMI-2 doubles a semicolon") {
  const PmiMessage message{{{"cmd", "kvs-put"}, {"value", "a;b"}}};
  std::string text = format_pmi_message(message, PmiVersion::Two);
  CHECK(text == "23    cmd=kvs-put;value=a;;b;");
  CHECK(take_pmi_message(text, PmiVersion::Two).value() == message);
  CHECK(text.empty());
}

TEST_CASE("the process mapping is short for regular layouts, and absent if it cannot be") {
  CHECK(process_mapping({0, 0, 1, 1, 2}) == "(vector,(0,2,2),(2,1,1))");
  const StepLayout cyclic{.tasks = std::vector<std::uint32_t>(100, 128), .plane = 1};
  CHECK(process_mapping(cyclic.rank_nodes()) == "(vector,(0,100,1))");
  StepLayout ragged;
  for (std::uint32_t node = 0; node < 200; ++node) ragged.tasks.push_back(1 + node % 2);
  CHECK(process_mapping(ragged.rank_nodes()).empty());
}

}  // namespace
}  // namespace rota::launch::mpi
