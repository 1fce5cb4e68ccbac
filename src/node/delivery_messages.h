// What two couriers say to each other through their agents: a Consignment, then for each stream or
// file an Open, Chunks and a Close. The sender waits for an Answer to every frame, so one chunk is
// all that anyone holds in memory.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "model/job.h"

namespace rota::node {

inline constexpr std::size_t kChunkBytes = std::size_t{256} << 10U;

enum class JobStream : std::uint8_t { Output, Error };

// A claim, which the receiver checks with the controller.
struct Consignment {
  RunKey run;
  User owner;
  Time submitted{};  // Ids come again after a restore from a backup.
  std::uint32_t umask = 0;
  ROTA_FIELDS(run, owner, submitted, umask)
};

struct OpenStream {
  JobStream stream{};
  ROTA_FIELDS(stream)
};

// A file or folder for --stage-out.
struct OpenFile {
  std::string name;
  std::uint32_t mode = 0;  // With its type.
  ROTA_FIELDS(name, mode)
};

// What the receiver has is not the start of what the sender has now, as after `echo >/dev/stdout`.
// The chunks start at offset 0.
struct Rewind {
  ROTA_FIELDS()
};

struct Chunk {
  std::string bytes;
  ROTA_FIELDS(bytes)
};

// A stream is on the receiver's disk when this is answered; a file only after a Settle.
struct Close {
  ROTA_FIELDS()
};

// Puts the files that were closed since the last one on the disk, which is quicker for many at
// once.
struct Settle {
  ROTA_FIELDS()
};
inline constexpr std::size_t kMostUnsettled = 128;

// The bundle is gone, so the receiver may forget the run. It hangs up when it has.
struct Farewell {
  ROTA_FIELDS()
};

using DeliveryStep = std::variant<OpenStream, OpenFile, Rewind, Chunk, Close, Settle, Farewell>;

// How much of a stream or file the receiver has.
struct Extent {
  std::uint64_t size = 0;
  std::string tail;  // The last of those bytes, if it keeps any.
  ROTA_FIELDS(size, tail)
};

struct Answer {
  std::optional<Error> error;  // Ends that stream or file; the next may be opened.
  Extent extent;               // For an Open.
  ROTA_FIELDS(error, extent)
};

// A Consignment's frame cannot be mistaken for the first of a tunnel.
bool is_consignment(std::string_view frame);
std::string encode_consignment(const Consignment& consignment);
std::string encode_step(const DeliveryStep& step);
std::string encode_answer(const Answer& answer);
Result<Consignment> decode_consignment(std::string_view frame);
Result<DeliveryStep> decode_step(std::string_view frame);
// A failure if it holds an error.
Result<Extent> decode_answer(std::string_view frame);

}  // namespace rota::node
