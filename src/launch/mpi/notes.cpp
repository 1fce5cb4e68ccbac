#include "launch/mpi/notes.h"

#include "model/codec.h"

namespace rota::launch::mpi {

std::string Setup::space() const {
  return compose("rota-{}-{}-{:016x}", number(job), layout.id, offer.key);
}

std::string Setup::public_name() const {
  return compose("rota-mpi-{}-{}-{:05x}", number(job), layout.id, offer.key & 0xfffffU);
}

std::string encode_note(const Note& note) { return codec::encode(note); }
Result<Note> decode_note(std::string_view bytes) { return codec::decode<Note>(bytes); }
std::string encode_setup(const Setup& setup) { return codec::encode(setup); }
Result<Setup> decode_setup(std::string_view bytes) { return codec::decode<Setup>(bytes); }

}  // namespace rota::launch::mpi
