#include "cli/session/raw_terminal.h"

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>

namespace rota::cli {
namespace {

termios cooked_modes;  // NOLINT(*-non-const-global-variables): a signal handler needs it.

void restore_and_die(int signal) {
  ::tcsetattr(STDIN_FILENO, TCSANOW, &cooked_modes);
  (void)::raise(signal);
}

launch::WindowSize window_size() {
  winsize window{};
  ::ioctl(STDIN_FILENO, TIOCGWINSZ, &window);
  return {window.ws_row, window.ws_col};
}

}  // namespace

RawTerminal::RawTerminal(bool keeps_lines) : keeps_lines_(keeps_lines) {
  // In the background this waits for `fg`. The modes until then are those of a shell's prompt.
  if (::tcdrain(STDIN_FILENO) != 0 || ::tcgetattr(STDIN_FILENO, &cooked_modes) != 0) return;
  Result<os::SignalReader> signals = os::SignalReader::open({SIGWINCH, SIGCONT});
  if (!signals) return;
  signals_ = std::move(*signals);
  setup_ = {window_size(),
            cooked_modes.c_iflag,
            cooked_modes.c_oflag,
            cooked_modes.c_lflag,
            {std::begin(cooked_modes.c_cc), std::end(cooked_modes.c_cc)}};
  struct sigaction fatal {};
  fatal.sa_handler = restore_and_die;
  fatal.sa_flags = static_cast<int>(SA_RESETHAND);
  for (const int signal : {SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGXCPU, SIGXFSZ})
    ::sigaction(signal, &fatal, nullptr);
  make_raw();
}

RawTerminal::~RawTerminal() {
  if (signals_) ::tcsetattr(STDIN_FILENO, TCSADRAIN, &cooked_modes);
}

void RawTerminal::make_raw() const {
  termios raw = cooked_modes;
  ::cfmakeraw(&raw);
  raw.c_cflag = cooked_modes.c_cflag;
  if (keeps_lines_) raw.c_oflag = cooked_modes.c_oflag;
  ::tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
}

void RawTerminal::watch(os::PollSet& events, std::function<void(launch::WindowSize)> on_resize) {
  if (!signals_) return;
  events.watch(signals_->descriptor(), POLLIN, [this, on_resize = std::move(on_resize)] {
    // While this process was stopped, the shell had the terminal.
    while (const auto received = signals_->next()) {
      if (received->signal == SIGCONT) make_raw();
    }
    on_resize(window_size());
  });
}

}  // namespace rota::cli
