// Every decoder. What one accepts must encode to something that it accepts and encodes the same.
#include <algorithm>

#include "controller/etcd/http_reply.h"
#include "launch/step_messages.h"
#include "model/index_set.h"
#include "node/delivery_messages.h"
#include "node/supervisor_messages.h"
#include "targets.h"
#include "wire/framing.h"
#include "wire/local_messages.h"
#include "wire/net/joining.h"
#include "wire/requests.h"
#include "wire/versioned.h"

namespace rota::fuzz {
namespace {

template <typename Message>
void round_trip(std::string_view input, Result<Message> (*decode)(std::string_view),
                std::string (*encode)(const Message&)) {
  const Result<Message> message = decode(input);
  if (!message) return;
  const std::string bytes = encode(*message);
  const Result<Message> again = decode(bytes);
  ROTA_ASSERT(again && encode(*again) == bytes);
}

void decode_all(std::string_view input) {
  if (node::is_consignment(input)) (void)node::decode_consignment(input);
  // They all begin with this, and its exception costs more than the rest together.
  if (!input.empty() && !codec::Document::parse(input.substr(1))) return;
  round_trip(input, wire::decode_local_call, wire::encode);
  round_trip(input, wire::decode_request, wire::encode);
  round_trip(input, wire::decode_response, wire::encode);
  round_trip(input, wire::decode_from_agent, wire::encode);
  round_trip(input, wire::decode_to_agent, wire::encode);
  round_trip(input, node::decode_for_supervisor, node::encode_for_supervisor);
  round_trip(input, launch::decode_frame, launch::encode_frame);
  round_trip(input, launch::decode_order, launch::encode_order);
  round_trip(input, launch::decode_news, launch::encode_news);
  round_trip(input, wire::decode_versioned<wire::JoinRequest>,
             wire::encode_versioned<wire::JoinRequest>);
  round_trip(input, wire::decode_versioned<wire::JoinAnswer>,
             wire::encode_versioned<wire::JoinAnswer>);
  (void)node::decode_step(input);
  (void)node::decode_answer(input);
}

// The first byte says in what pieces the rest arrives. The frames must add up to the stream.
void read_frames(std::string_view input) {
  if (input.empty()) return;
  const std::size_t piece = 1U + static_cast<unsigned char>(input.front());
  input.remove_prefix(1);
  wire::FrameReader reader;
  std::string rebuilt;
  for (std::string_view rest = input; !rest.empty();) {
    if (piece % 2 == 0) reader.trim();
    const std::span<char> room = reader.room();
    const std::size_t count = rest.copy(room.data(), std::min(room.size(), piece * piece));
    rest.remove_prefix(count);
    reader.filled(count);
    auto frame = reader.next();
    for (; frame && *frame; frame = reader.next()) wire::append_frame(rebuilt, frame->value_or(""));
    if (!frame) break;
  }
  ROTA_ASSERT(input.starts_with(rebuilt));
}

void read_invitation(std::string_view input) {
  const std::string words{input};
  const std::size_t space = words.find(' ');
  const auto invitation = wire::parse_invitation(words.substr(0, space), words.substr(space + 1));
  if (invitation) ROTA_ASSERT(wire::join_line(*invitation).starts_with("rota join "));
}

void read_http_reply(std::string_view input) {
  const auto reply = etcd::parse_http_reply(input).value_or(std::nullopt);
  if (reply) ROTA_ASSERT(reply->body.size() < input.size());
}

template <typename... Kinds>
void add_each_kind(std::vector<std::string>& seeds,
                   std::string (*encode)(const std::variant<Kinds...>&)) {
  (seeds.push_back(encode(Kinds{})), ...);
}

template <typename Message>
void add_kinds(std::vector<std::string>& seeds, std::string (*encode)(const Message&)) {
  add_each_kind(seeds, encode);
}

std::vector<std::string> request_seeds() {
  std::vector<std::string> seeds;
  add_kinds<wire::Request>(seeds, wire::encode);
  JobSpec spec{.name = "job", .limit = std::chrono::minutes{5}};
  seeds.push_back(wire::encode(wire::SubmitRequest{"key", spec, {}, false, true}));
  seeds.push_back(wire::encode(wire::UpdateRequest{{JobId{2}}, spec}));
  seeds.push_back(wire::encode(wire::QuoteRequest{spec}));
  spec.array = ArraySpec{IndexSet::parse("1-9:2").value(), 2};
  spec.dependency = parse_dependency("afterok:1,afterany:3_2").value();
  seeds.push_back(wire::encode(wire::SubmitRequest{"key", spec}));
  const JobFilter filter{.refs = {{JobId{1}}, parse_job_ref("3_[1-4]").value()}};
  seeds.push_back(wire::encode(wire::ListRequest{{.filter = filter, .explain = true}}));
  seeds.push_back(wire::encode(Control{"key", Action::Hold, filter}));
  seeds.push_back(wire::encode(wire::AwaitRequest{parse_job_ref("3_2").value()}));
  return seeds;
}

std::vector<std::string> message_seeds() {
  std::vector<std::string> seeds = request_seeds();
  add_kinds<wire::LocalCall>(seeds, wire::encode);
  add_kinds<wire::Response>(seeds, wire::encode);
  add_kinds<wire::FromAgent>(seeds, wire::encode);
  add_kinds<wire::ToAgent>(seeds, wire::encode);
  add_kinds(seeds, node::encode_for_supervisor);
  add_kinds(seeds, launch::encode_frame);
  add_kinds(seeds, launch::encode_order);
  add_kinds(seeds, launch::encode_news);
  add_kinds(seeds, node::encode_step);
  seeds.push_back(node::encode_consignment({}));
  seeds.push_back(wire::encode_versioned(wire::JoinRequest{"secret", "request"}));
  seeds.push_back(wire::encode(wire::JobPage{.jobs = {JobView{}}}));
  seeds.push_back(wire::encode(wire::NodeList{.nodes = {NodeView{}}}));
  seeds.push_back(wire::encode(wire::Hello{.running = {RunKey{}}, .ended = {RunReport{}}}));
  return seeds;
}

}  // namespace

std::vector<Target> wire_targets() {
  std::string stream = "\3";
  for (const std::size_t size : {0, 5, 6000, 70})
    wire::append_frame(stream, std::string(size, 'x'));
  const std::string token = std::string(32, 'a') + "." + std::string(64, '0');
  return {{"messages", decode_all, message_seeds()},
          {"requests", serve_request, request_seeds()},
          {"frames", read_frames, {stream}},
          {"invitations", read_invitation, {"[fd00::1]:7622 " + token, "head,head2 " + token}},
          {"http",
           read_http_reply,
           {"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}",
            "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n"}}};
}

}  // namespace rota::fuzz
