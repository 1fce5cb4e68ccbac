// Child: one of Rota's programs, run as the user who made a request.
//
// The server does nothing for a user itself. The child has the user's ids, groups and home, a
// clean environment, and $ROTA_SOCKET. So the kernel names the user to the agent, and the rights,
// the JSON and the errors are the command line's.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "model/result.h"
#include "model/time.h"
#include "os/descriptor.h"

namespace rota::web {

struct Caller {
  uid_t uid = 0;
  gid_t group = 0;
  std::string name;
  std::string home;
  std::string shell;
};

// Those that use a user's files may hang with a file server, so they are counted apart.
enum class FileUse : std::uint8_t {
  None,      // It starts in /.
  ByPath,    // Likewise.
  FromHome,  // It starts in the user's home, or not at all.
};

struct ChildOrder {
  // After the program's name. A user's text goes only as --option=VALUE, after --, or on stdin.
  std::vector<std::string> arguments;
  std::string program = "rota";          // In the server's own folder.
  std::vector<std::string> environment;  // NAME=VALUE, added to the clean one.
  Duration limit = std::chrono::minutes{1};
  // One that lasts as long as its peer likes, such as a download. These are counted apart, so that
  // they cannot keep a user from the short ones.
  bool lasting = false;
  FileUse files = FileUse::None;
};

struct ChildPiece {
  enum class Kind : std::uint8_t { Output, Errors, Quiet, End };
  Kind kind = Kind::End;
  std::string bytes;
};

// Every call fails once the order's limit has passed. The destructor kills what is left.
class Child {
 public:
  // `turn` is held for as long as the child lives.
  static Result<std::shared_ptr<Child>> start(const Caller& caller, const ChildOrder& order,
                                              std::shared_ptr<void> turn);
  Child() = default;
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  // To its stdin. It fails if the child has stopped reading; finish() then says why.
  Result<void> write(std::string_view bytes);
  void close_input();
  // What it writes next. Quiet if `patience` passes first, and End once both streams are closed.
  Result<ChildPiece> next(Duration patience = std::chrono::hours{24});
  // Closes its input and waits for its end. Gives up to 64 MiB that next() has not handed over, or
  // else the error: what the program gave to cli::report(), or its stderr.
  Result<std::string> finish();
  // What it had used when finish() saw its output end.
  std::chrono::nanoseconds cpu_time() const { return cpu_time_; }
  // Hands over the non-blocking ends of its stdin and stdout. finish() still works.
  struct Streams {
    os::Descriptor input;
    os::Descriptor output;
  };
  Streams take_streams() { return {std::move(input_), std::move(output_)}; }
  // To its process group. Any thread may call it.
  void signal(int number) const;

 private:
  using Clock = std::chrono::steady_clock;

  // Collects output until there is some, `until` has come, or (if `writing`) stdin has room.
  Result<void> pump(Clock::time_point until, bool writing);
  Result<int> reap();
  Error failure(int status) const;
  Failure overdue() const;

  std::atomic<pid_t> pid_ = -1;  // Until it is reaped.
  os::Descriptor input_;
  os::Descriptor output_;
  os::Descriptor errors_;
  os::Descriptor report_;
  std::string pending_output_;
  std::string pending_errors_;
  std::chrono::nanoseconds cpu_time_{};
  Duration limit_{};
  Clock::time_point deadline_;
  std::shared_ptr<void> turn_;
};

}  // namespace rota::web
