#include "node/chore.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "model/text.h"

namespace rota::node {
namespace {

constexpr std::size_t kTailBytes = 500;

}  // namespace

Result<Chore> Chore::start(ProcessTree& tree, const std::function<int()>& work) {
  Result<os::Pipe> pipe = os::make_pipe();
  if (!pipe) return pass_on(pipe);
  const Result<pid_t> child = tree.fork_member();
  if (!child) return pass_on(child);
  if (*child == 0) {
    ::dup2(pipe->write_end.get(), STDOUT_FILENO);
    ::dup2(pipe->write_end.get(), STDERR_FILENO);
    sigset_t none;
    ::sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    ::_exit(work());
  }
  Chore chore;
  chore.process_ = *child;
  chore.output_ = std::move(pipe->read_end);
  os::set_nonblocking(chore.output_.get());
  return chore;
}

bool Chore::read_some() {
  std::array<char, 4096> block{};
  const ssize_t count = ::read(output_.get(), block.data(), block.size());
  if (count == 0 || (count < 0 && errno != EAGAIN)) output_.reset();
  if (count <= 0) return false;
  tail_.append(block.data(), static_cast<std::size_t>(count));
  if (tail_.size() > kTailBytes) tail_.erase(0, tail_.size() - kTailBytes);
  return true;
}

void Chore::watch(os::PollSet& events) {
  if (output_) events.watch(output_.get(), POLLIN, [this] { read_some(); });
}

std::string Chore::last_words() {
  while (output_ && read_some()) {
  }
  return printable(split(trim(tail_), '\n').back());
}

}  // namespace rota::node
