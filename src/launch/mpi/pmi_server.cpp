#include "launch/mpi/pmi_server.h"

#include <charconv>

#include "model/codec.h"
#include "model/text.h"

namespace rota::launch::mpi {
namespace {

const std::string* look_up(const std::map<std::string, std::string>& table,
                           const std::string& key) {
  const auto found = table.find(key);
  return found == table.end() ? nullptr : &found->second;
}

std::string ring_key(std::string_view side, std::uint32_t rank) {
  return compose("rota {} {}", side, rank);
}

std::int32_t abort_code(const PmiMessage& request) {
  const std::string text = request.get("exitcode");
  std::int32_t code = 1;
  std::from_chars(text.data(), text.data() + text.size(), code);
  return code;
}

}  // namespace

PmiServer::PmiServer(const World& world, Exchange& exchange, Send send)
    : world_(world), exchange_(exchange), send_(std::move(send)) {
  for (const std::uint32_t rank : world.own_ranks) callers_.push_back({callers_.size(), rank});
  std::vector<std::uint32_t> machines(world.size());
  for (std::uint32_t rank = 0; rank < world.size(); ++rank) machines[rank] = world.machine_of(rank);
  if (const std::string mapping = process_mapping(machines); !mapping.empty())
    values_["PMI_process_mapping"] = job_attributes_["PMI_process_mapping"] = mapping;
  job_attributes_["universeSize"] = std::to_string(world.size());
}

void PmiServer::on_bytes(std::size_t local_rank, std::string_view bytes) {
  Caller& caller = callers_[local_rank];
  if (!caller.confused) caller.input += bytes;
  while (!caller.confused) {
    const Result<std::optional<PmiMessage>> taken = take_pmi_message(caller.input, caller.version);
    if (!taken) {
      caller.confused = true;
      return exchange_.tell(
          Broken{compose("task {} wrote {} to PMI_FD; if that is no MPI's doing, "
                         "run it with --mpi=none",
                         caller.rank, taken.error().message)});
    }
    const std::optional<PmiMessage>& request = *taken;
    if (!request) return;
    if (caller.version == PmiVersion::Two) {
      serve_second(caller, *request);
    } else if (caller.spawn || request->get("mcmd") == "spawn") {
      read_spawn(caller, *request);
    } else {
      serve_first(caller, *request);
    }
  }
}

void PmiServer::answer(const Caller& caller, Fields fields) {
  send_(caller.local_rank, format_pmi_message({std::move(fields)}, PmiVersion::One));
}

void PmiServer::serve_first(Caller& caller, const PmiMessage& request) {
  const std::string command = request.get("cmd");
  const auto succeed = [&](const char* name, Fields fields = {}) {
    fields.insert(fields.begin(), {{"cmd", name}, {"rc", "0"}});
    answer(caller, std::move(fields));
  };
  const auto refuse = [&](const std::string& name, const char* reason) {
    answer(caller, {{"cmd", name}, {"rc", "-1"}, {"msg", reason}});
  };
  if (command == "init") {
    const bool second = request.get("pmi_version") == "2";
    exchange_.tell(Joined{caller.rank});
    // Some clients of version 2 insist on this order.
    answer(caller, {{"cmd", "response_to_init"},
                    {"pmi_version", second ? "2" : "1"},
                    {"pmi_subversion", second ? "0" : "1"},
                    {"rc", "0"}});
    if (second) caller.version = PmiVersion::Two;
  } else if (command == "get_maxes") {
    succeed("maxes", {{"kvsname_max", "256"},
                      {"keylen_max", "64"},
                      {"vallen_max", std::to_string(kLongestPmiValue)}});
  } else if (command == "get_appnum") {
    succeed("appnum", {{"appnum", "0"}});
  } else if (command == "get_my_kvsname") {
    succeed("my_kvsname", {{"kvsname", world_.setup.public_name()}});
  } else if (command == "get_universe_size") {
    succeed("universe_size", {{"size", std::to_string(world_.size())}});
  } else if (command == "put") {
    put(request.get("key"), request.get("value"));
    succeed("put_result");
  } else if (command == "get") {
    const std::string* value = look_up(values_, request.get("key"));
    if (value == nullptr) return refuse("get_result", "key_not_found");
    succeed("get_result", {{"value", *value}});
  } else if (command == "barrier_in") {
    enter_barrier(caller, request);
  } else if (command == "finalize") {
    exchange_.tell(Left{caller.rank});
    succeed("finalize_ack");
  } else if (command == "abort") {
    exchange_.tell(Aborted{caller.rank, abort_code(request)});
  } else if (command.ends_with("_name")) {
    exchange_.tell(Unsupported{caller.rank, Unsupported::kNames});
    refuse(command.substr(0, command.find('_')) + "_result", "not_supported");
  } else {
    refuse(command + "_result", "unknown_command");
  }
}

void PmiServer::read_spawn(Caller& caller, const PmiMessage& line) {
  PmiMessage& spawn = caller.spawn ? *caller.spawn : caller.spawn.emplace();
  if (line.fields.empty()) return;
  const std::string& key = line.fields.front().first;
  if (key == "totspawns" || key == "spawnssofar") spawn.fields.push_back(line.fields.front());
  if (key != "endcmd") return;
  const bool last = spawn.get("totspawns") == spawn.get("spawnssofar");
  caller.spawn.reset();
  if (!last) return;
  exchange_.tell(Unsupported{caller.rank, Unsupported::kSpawn});
  answer(caller, {{"cmd", "spawn_result"}, {"rc", "-1"}});
}

void PmiServer::respond(const Caller& caller, const PmiMessage& request, Fields fields, int code) {
  // A threaded client looks for its tag right after the command.
  if (const std::string tag = request.get("thrid"); !tag.empty())
    fields.insert(fields.begin(), {"thrid", tag});
  fields.insert(fields.begin(), {"cmd", request.get("cmd") + "-response"});
  fields.emplace_back("rc", std::to_string(code));
  send_(caller.local_rank, format_pmi_message({std::move(fields)}, PmiVersion::Two));
}

void PmiServer::respond_with(const Caller& caller, const PmiMessage& request,
                             const std::string* value) {
  if (value == nullptr) return respond(caller, request, {{"found", "FALSE"}});
  respond(caller, request, {{"found", "TRUE"}, {"value", *value}});
}

void PmiServer::serve_second(Caller& caller, const PmiMessage& request) {
  const std::string command = request.get("cmd");
  const std::string key = request.get("key");
  if (command == "fullinit") {
    respond(caller, request,
            {{"pmi-version", "2"},
             {"pmi-subversion", "0"},
             {"rank", std::to_string(caller.rank)},
             {"size", std::to_string(world_.size())},
             {"appnum", "0"},
             {"debugged", "FALSE"},
             {"pmiverbose", "FALSE"}});
  } else if (command == "job-getid") {
    respond(caller, request, {{"jobid", world_.setup.public_name()}});
  } else if (command == "kvs-put") {
    put(key, request.get("value"));
    respond(caller, request);
  } else if (command == "kvs-get") {
    respond_with(caller, request, look_up(values_, key));
  } else if (command == "kvs-fence") {
    enter_barrier(caller, request);
  } else if (command == "ring") {
    for (const char* side : {"ring-left", "ring-right"})
      put(ring_key(side, caller.rank), request.get(side));
    enter_barrier(caller, request);
  } else if (command == "info-getjobattr") {
    respond_with(caller, request, look_up(job_attributes_, key));
  } else if (command == "info-putnodeattr") {
    put_node_attribute(key, request.get("value"));
    respond(caller, request);
  } else if (command == "info-getnodeattr") {
    const std::string* value = look_up(node_attributes_, key);
    if (value != nullptr || upper_case(request.get("wait")) != "TRUE")
      return respond_with(caller, request, value);
    awaited_attributes_.emplace(key, Waiting{&caller, request});
  } else if (command == "finalize") {
    exchange_.tell(Left{caller.rank});
    respond(caller, request);
    caller.version = PmiVersion::One;
  } else if (command == "abort") {
    exchange_.tell(Aborted{caller.rank, abort_code(request)});
  } else {
    if (command == "spawn") exchange_.tell(Unsupported{caller.rank, Unsupported::kSpawn});
    if (command.starts_with("name-")) exchange_.tell(Unsupported{caller.rank, Unsupported::kNames});
    respond(caller, request, {{"errmsg", "not supported"}}, -1);
  }
}

void PmiServer::put(const std::string& key, const std::string& value) {
  values_[key] = value;
  unshared_.push_back(key);
  unshared_.push_back(value);
}

void PmiServer::put_node_attribute(const std::string& name, const std::string& value) {
  set_node_attribute(name, value);
  const std::uint32_t own = world_.setup.node;
  for (const std::uint32_t node : world_.sibling_nodes()) {
    if (node != own) exchange_.tell(Letter{Letter::Kind::Attribute, own, node, 0, name, value});
  }
}

void PmiServer::set_node_attribute(const std::string& name, const std::string& value) {
  node_attributes_[name] = value;
  const auto [first, end] = awaited_attributes_.equal_range(name);
  for (auto entry = first; entry != end; ++entry)
    respond_with(*entry->second.caller, entry->second.request, &value);
  awaited_attributes_.erase(first, end);
}

void PmiServer::enter_barrier(Caller& caller, const PmiMessage& request) {
  caller.in_barrier = true;
  in_barrier_.push_back({&caller, request});
  if (in_barrier_.size() < callers_.size()) return;
  exchange_.gather(
      {.topic = "pmi", .bytes = codec::encode(std::exchange(unshared_, {}))},
      [this, entered = std::exchange(in_barrier_, {})](const std::vector<std::string>& parts) {
        for (const std::string& part : parts) {
          auto texts =
              codec::decode<std::vector<std::string>>(part).value_or(std::vector<std::string>{});
          for (std::size_t at = 0; at + 1 < texts.size(); at += 2) {
            has_addresses_ = texts[at].starts_with("-allgather-shm-");
            values_[texts[at]] = std::move(texts[at + 1]);
          }
        }
        for (const Waiting& waiting : entered) leave_barrier(waiting);
      });
}

bool PmiServer::waits_after_start(std::size_t local_rank) const {
  const Caller& caller = callers_[local_rank];
  return has_addresses_ && caller.in_barrier && caller.version == PmiVersion::One;
}

void PmiServer::release(std::size_t local_rank) {
  Caller& caller = callers_[local_rank];
  if (std::exchange(caller.in_barrier, false)) answer(caller, {{"cmd", "barrier_out"}});
}

void PmiServer::leave_barrier(const Waiting& waiting) {
  const Caller& caller = *waiting.caller;
  if (caller.version == PmiVersion::One) return release(caller.local_rank);
  if (waiting.request.get("cmd") != "ring") return respond(caller, waiting.request);
  const std::uint32_t size = world_.size();
  respond(caller, waiting.request,
          {{"ring-count", std::to_string(caller.rank)},
           {"ring-left", values_[ring_key("ring-right", (caller.rank + size - 1) % size)]},
           {"ring-right", values_[ring_key("ring-left", (caller.rank + 1) % size)]}});
}

}  // namespace rota::launch::mpi
