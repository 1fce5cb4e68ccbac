// librota-lam.so: preloaded into LAM's programs, it mends a fault of LAM 7.1.4.
//
// For a message with no body, LAM gives writev() and readv() a part of length 0 whose address it
// has never set. Linux checks even that address, so MPI_Init fails with "Bad address", or not, by
// what lay on the stack.
#include <dlfcn.h>
#include <sys/uio.h>

#include <cerrno>

namespace {

using Transfer = ssize_t (*)(int, const iovec*, int);

ssize_t transfer(void*& real, const char* name, int descriptor, const iovec* parts, int count) {
  if (real == nullptr) real = ::dlsym(RTLD_NEXT, name);
  const auto call = reinterpret_cast<Transfer>(real);  // NOLINT(*-reinterpret-cast)
  const ssize_t done = call(descriptor, parts, count);
  if (done >= 0 || errno != EFAULT || count != 2 || parts[1].iov_len != 0) return done;
  return call(descriptor, parts, 1);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved.
extern "C" [[gnu::visibility("default")]] ssize_t writev(int descriptor, const iovec* parts,
                                                         int count) {
  static void* real = nullptr;
  return transfer(real, "writev", descriptor, parts, count);
}

extern "C" [[gnu::visibility("default")]] ssize_t readv(int descriptor, const iovec* parts,
                                                        int count) {
  static void* real = nullptr;
  return transfer(real, "readv", descriptor, parts, count);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
