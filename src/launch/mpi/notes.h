// What the MPI service of each node, rota-mpi, and the hub in a step's client say to each other.
//
// Notes travel in the step's streams, so each arrives once and in order. The supervisor passes them
// on unread. Nodes are named by their index in the job.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "launch/step_messages.h"

namespace rota::launch::mpi {

// The service's descriptors: to the supervisor, for PMIx's callers, and each local task's PMI.
inline constexpr int kLine = 5;
inline constexpr int kPmixListener = 6;
inline constexpr int kFirstPmiSocket = 7;

// The first frame on the line.
struct Setup {
  JobId job{};
  StepLayout layout;
  std::vector<std::string> node_names;
  std::uint32_t node = 0;
  MpiOffer offer;
  ROTA_FIELDS(job, layout, node_names, node, offer)

  // PMIx's namespace. It is a secret among the step's tasks.
  std::string space() const;
  // For what others can see. It differs between clusters that share a machine.
  std::string public_name() const;
};

enum class Protocol : std::uint8_t { Pmi, Pmix };

// The first task on a node has spoken this.
struct Calling {
  Protocol protocol{};
  ROTA_FIELDS(protocol)
};

// MPI_Init.
struct Joined {
  std::uint32_t rank = 0;
  ROTA_FIELDS(rank)
};

// MPI_Finalize. It is sent before the rank gets its answer, and so before the rank can end.
struct Left {
  std::uint32_t rank = 0;
  ROTA_FIELDS(rank)
};

struct Aborted {
  std::uint32_t rank = 0;
  std::int32_t code = 0;
  ROTA_FIELDS(rank, code)
};

// A rank has been refused something that only the MPI's own launcher gives.
struct Unsupported {
  static constexpr const char* kSpawn = "MPI_Comm_spawn";
  static constexpr const char* kNames = "MPI_Publish_name and MPI_Lookup_name";
  std::uint32_t rank = 0;
  std::string call;
  ROTA_FIELDS(rank, call)
};

// The node cannot serve its ranks.
struct Broken {
  std::string reason;
  ROTA_FIELDS(reason)
};

// One node's part of a barrier or fence. Rounds of one topic complete in order.
struct Contribution {
  std::string topic;
  std::vector<std::uint32_t> nodes;  // All that take part, rising. Empty is the whole step.
  std::string bytes;
  ROTA_FIELDS(topic, nodes, bytes)
};

// Every part of a round, in the order of the nodes, in as many notes as they need.
struct Gathered {
  std::string topic;
  std::vector<std::string> parts;
  bool last = true;
  ROTA_FIELDS(topic, parts, last)
};

// From one node to another: PMIx's direct exchange, and PMI-2's node attributes.
struct Letter {
  enum class Kind : std::uint8_t { Fetch, Fetched, NotFetched, Attribute };
  Kind kind{};
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  std::uint32_t rank = 0;  // Whose data is fetched.
  std::string name;
  std::string bytes;
  ROTA_FIELDS(kind, from, to, rank, name, bytes)
};

using Note = std::variant<Calling, Joined, Left, Aborted, Unsupported, Broken, Contribution,
                          Gathered, Letter>;

// Leaves room in a frame for what wraps a note.
inline constexpr std::size_t kLargestNote = std::size_t{15} << 20U;

std::string encode_note(const Note& note);
Result<Note> decode_note(std::string_view bytes);
std::string encode_setup(const Setup& setup);
Result<Setup> decode_setup(std::string_view bytes);

}  // namespace rota::launch::mpi
