// librota-traffic.so: preloaded by `rota run --profile`, it counts a rank's MPI calls.
//
// One library serves every MPI, with no mpi.h. Handles are pointers in some and numbers in others,
// but all travel as machine words, so each call is passed on as twelve words, which is the most
// that any has. Both MPI_X and PMPI_X are caught, because Fortran's bindings call the second; only
// the outermost call counts. It needs nothing but the C library.
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <ctime>

#include "launch/wrapping/reports.h"

// NOLINTBEGIN(*-reinterpret-cast, *-no-int-to-ptr, *-macro-usage, *-non-const-global-variables)
namespace {

using rota::launch::MpiTraffic;
using Word = std::intptr_t;
using Words = std::array<Word, 12>;
using Call = int (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

constexpr int kNone = -1;

enum class Kind : std::uint8_t { Timed, Message, Collective, Hidden };

// Which arguments say how much a call moves.
struct Rule {
  Kind kind = Kind::Timed;
  int count = kNone;
  int type = kNone;
  int peer = kNone;      // If that rank is negative there is none, and the type may be invalid.
  int buffer = kNone;    // If that is MPI_IN_PLACE, too.
  int for_each = kNone;  // The count is for each rank of this communicator.
  bool listed = false;   // And is an array.
};

constexpr Rule kTimed;
constexpr Rule kHidden{.kind = Kind::Hidden};  // With the calls that the MPI makes inside it.
constexpr Rule kSend{.kind = Kind::Message, .count = 1, .type = 2, .peer = 3};
constexpr Rule kUnsized{.kind = Kind::Collective};
constexpr Rule kBroadcast{.kind = Kind::Collective, .count = 1, .type = 2, .peer = 3};
constexpr Rule kReduce{.kind = Kind::Collective, .count = 2, .type = 3, .peer = 5};
constexpr Rule kAllReduce{.kind = Kind::Collective, .count = 2, .type = 3};
constexpr Rule kGather{.kind = Kind::Collective, .count = 1, .type = 2, .peer = 6, .buffer = 0};
constexpr Rule kGatherV{.kind = Kind::Collective, .count = 1, .type = 2, .peer = 7, .buffer = 0};
constexpr Rule kScatter{.kind = Kind::Collective, .count = 4, .type = 5, .peer = 6, .buffer = 3};
constexpr Rule kScatterV{.kind = Kind::Collective, .count = 5, .type = 6, .peer = 7, .buffer = 4};
constexpr Rule kAllGather{.kind = Kind::Collective, .count = 4, .type = 5};
constexpr Rule kAllGatherV{.kind = Kind::Collective, .count = 1, .type = 2, .buffer = 0};
constexpr Rule kAllToAll{.kind = Kind::Collective, .count = 4, .type = 5, .for_each = 6};
constexpr Rule kAllToAllV{
    .kind = Kind::Collective, .count = 5, .type = 7, .for_each = 8, .listed = true};

MpiTraffic unshared;
MpiTraffic* traffic = &unshared;
[[gnu::tls_model("initial-exec")]] thread_local bool inside = false;

[[gnu::constructor]] void share_counts() {
  const char* path = std::getenv(rota::launch::kTrafficVariable);
  const int file = path != nullptr ? ::open(path, O_RDWR | O_CLOEXEC) : -1;
  if (file < 0) return;
  void* memory = ::mmap(nullptr, sizeof(MpiTraffic), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory != MAP_FAILED) traffic = static_cast<MpiTraffic*>(memory);
  ::close(file);
}

void add(std::uint64_t& counter, std::uint64_t amount) {
  std::atomic_ref{counter}.fetch_add(amount, std::memory_order_relaxed);
}

bool is_ours(void* function) {
  Dl_info theirs{};
  Dl_info ours{};
  return ::dladdr(function, &theirs) != 0 && ::dladdr(&unshared, &ours) != 0 &&
         theirs.dli_fbase == ours.dli_fbase;
}

// An interpreter loads its MPI privately, where RTLD_NEXT does not look.
void* find_real(const char* name) {
  if (void* next = ::dlsym(RTLD_NEXT, name)) return next;
  for (const link_map* object = _r_debug.r_map; object != nullptr; object = object->l_next) {
    void* handle = ::dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD);
    void* found = handle != nullptr ? ::dlsym(handle, name) : nullptr;
    if (found != nullptr && !is_ours(found)) return found;
  }
  std::abort();
}

struct RealFunction {
  const char* name;
  std::atomic<void*> address{nullptr};

  int operator()(const Words& w) {
    if (address.load(std::memory_order_relaxed) == nullptr) address = find_real(name);
    return reinterpret_cast<Call>(address.load(std::memory_order_relaxed))(
        w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11]);
  }
};

RealFunction type_size{"PMPI_Type_size"};
RealFunction is_between_groups{"PMPI_Comm_test_inter"};
RealFunction group_size{"PMPI_Comm_size"};
RealFunction remote_size{"PMPI_Comm_remote_size"};

int ask(RealFunction& question, Word handle) {
  int answer = 0;
  return question({handle, reinterpret_cast<Word>(&answer)}) == 0 && answer > 0 ? answer : 0;
}

// NOLINTBEGIN(*-constant-array-index): the rules are above.
std::int64_t count_of(const Rule& rule, const Words& words) {
  if (rule.for_each == kNone) return static_cast<int>(words[rule.count]);
  const Word group = words[rule.for_each];
  const int ranks = ask(ask(is_between_groups, group) != 0 ? remote_size : group_size, group);
  if (!rule.listed) return std::int64_t{ranks} * static_cast<int>(words[rule.count]);
  std::int64_t sum = 0;
  for (int rank = 0; rank < ranks; ++rank) sum += reinterpret_cast<int*>(words[rule.count])[rank];
  return sum;
}

void count_call(const Rule& rule, const Words& words) {
  const bool has_peer = rule.peer == kNone || static_cast<int>(words[rule.peer]) >= 0;
  const bool message = rule.kind == Kind::Message;
  if (rule.kind == Kind::Timed || (message && !has_peer)) return;
  add(message ? traffic->messages : traffic->collectives, 1);
  // MPI_IN_PLACE is 1 in Open MPI, and -1 in MPICH.
  const bool in_place = rule.buffer != kNone && std::abs(words[rule.buffer]) == 1;
  const std::int64_t count =
      rule.count == kNone || !has_peer || in_place ? 0 : count_of(rule, words);
  if (count <= 0) return;
  add(message ? traffic->message_bytes : traffic->collective_bytes,
      static_cast<std::uint64_t>(count * ask(type_size, words[rule.type])));
}
// NOLINTEND(*-constant-array-index)

std::uint64_t nanoseconds_now() {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<std::uint64_t>(now.tv_sec * 1'000'000'000LL + now.tv_nsec);
}

int watch_call(RealFunction& real, const Rule& rule, const Words& words) {
  if (inside) return real(words);
  inside = true;
  const std::uint64_t start = nanoseconds_now();
  const int status = real(words);
  inside = false;
  if (rule.kind == Kind::Hidden) return status;
  add(traffic->nanoseconds, nanoseconds_now() - start);
  add(traffic->calls, 1);
  if (status == 0) count_call(rule, words);
  return status;
}

}  // namespace

#define ROTA_CATCH(name, rule)                                                               \
  extern "C" [[gnu::visibility("default")]] int name(Word a, Word b, Word c, Word d, Word e, \
                                                     Word f, Word g, Word h, Word i, Word j, \
                                                     Word k, Word l) {                       \
    static constinit RealFunction real{#name};                                               \
    return watch_call(real, rule, {a, b, c, d, e, f, g, h, i, j, k, l});                     \
  }
#define ROTA_WATCH(name, rule) ROTA_CATCH(MPI_##name, rule) ROTA_CATCH(PMPI_##name, rule)
#define ROTA_WATCH_BOTH(name, immediate, rule) ROTA_WATCH(name, rule) ROTA_WATCH(immediate, rule)

// NOLINTBEGIN(readability-identifier-naming, *-easily-swappable-parameters)
// clang-format off
ROTA_WATCH_BOTH(Send, Isend, kSend)
ROTA_WATCH_BOTH(Bsend, Ibsend, kSend)
ROTA_WATCH_BOTH(Ssend, Issend, kSend)
ROTA_WATCH_BOTH(Rsend, Irsend, kSend)
ROTA_WATCH_BOTH(Sendrecv, Sendrecv_replace, kSend)
ROTA_WATCH_BOTH(Put, Rput, kSend)
ROTA_WATCH_BOTH(Accumulate, Raccumulate, kSend)

ROTA_WATCH_BOTH(Barrier, Ibarrier, kUnsized)
ROTA_WATCH_BOTH(Bcast, Ibcast, kBroadcast)
ROTA_WATCH_BOTH(Reduce, Ireduce, kReduce)
ROTA_WATCH_BOTH(Allreduce, Iallreduce, kAllReduce)
ROTA_WATCH_BOTH(Scan, Iscan, kAllReduce)
ROTA_WATCH_BOTH(Exscan, Iexscan, kAllReduce)
ROTA_WATCH_BOTH(Reduce_scatter_block, Ireduce_scatter_block, kAllReduce)
ROTA_WATCH_BOTH(Reduce_scatter, Ireduce_scatter, kUnsized)
ROTA_WATCH_BOTH(Gather, Igather, kGather)
ROTA_WATCH_BOTH(Gatherv, Igatherv, kGatherV)
ROTA_WATCH_BOTH(Scatter, Iscatter, kScatter)
ROTA_WATCH_BOTH(Scatterv, Iscatterv, kScatterV)
ROTA_WATCH_BOTH(Allgather, Iallgather, kAllGather)
ROTA_WATCH_BOTH(Allgatherv, Iallgatherv, kAllGatherV)
ROTA_WATCH_BOTH(Alltoall, Ialltoall, kAllToAll)
ROTA_WATCH_BOTH(Alltoallv, Ialltoallv, kAllToAllV)
ROTA_WATCH_BOTH(Alltoallw, Ialltoallw, kUnsized)

ROTA_WATCH_BOTH(Recv, Irecv, kTimed)
ROTA_WATCH_BOTH(Mrecv, Imrecv, kTimed)
ROTA_WATCH_BOTH(Probe, Iprobe, kTimed)
ROTA_WATCH_BOTH(Mprobe, Improbe, kTimed)
ROTA_WATCH_BOTH(Wait, Test, kTimed)
ROTA_WATCH_BOTH(Waitall, Testall, kTimed)
ROTA_WATCH_BOTH(Waitany, Testany, kTimed)
ROTA_WATCH_BOTH(Waitsome, Testsome, kTimed)
ROTA_WATCH_BOTH(Start, Startall, kTimed)
ROTA_WATCH_BOTH(Get, Rget, kTimed)
ROTA_WATCH(Win_fence, kTimed)
ROTA_WATCH_BOTH(Init, Init_thread, kHidden)
ROTA_WATCH(Finalize, kHidden)
// clang-format on
// NOLINTEND(readability-identifier-naming, *-easily-swappable-parameters)
// NOLINTEND(*-reinterpret-cast, *-no-int-to-ptr, *-macro-usage, *-non-const-global-variables)
