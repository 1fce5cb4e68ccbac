#include "controller/controller.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <fstream>

#include "controller/server.h"

namespace rota::controller {
namespace {

// Held until the process ends. Two controllers on one store would each hand out the same nodes.
Result<void> lock_directory(const std::string& directory) {
  const int descriptor = ::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return fail_errno("cannot open " + directory);
  if (::flock(descriptor, LOCK_EX | LOCK_NB) == 0) return {};
  ::close(descriptor);
  return fail("another controller is using {}; stop it first", directory);
}

Result<void> publish_address(const std::string& directory, const std::string& address) {
  const std::string path = directory + "/address";
  const std::string draft = path + ".new";
  std::ofstream file{draft};
  file << address << '\n';
  file.close();
  if (!file || std::rename(draft.c_str(), path.c_str()) != 0)
    return fail_errno("cannot write " + path);
  return {};
}

// Runs one server after another: a new one takes over whenever the store has failed and recovered.
Result<void> serve(const Server::Setting& setting, std::unique_ptr<Server>& server,
                   Settings settings, Epoch first_epoch) {
  wire::EventLoop& loop = setting.loop;
  Result<void> result;
  std::function<void(Epoch)> begin = [&](Epoch epoch) {
    if (server) settings = server->settings();
    server.reset();
    server = std::make_unique<Server>(setting, settings, epoch, [&](Epoch next) {
      spdlog::info("the store can be written again");
      loop.post([&begin, next] { begin(next); });
    });
    result = server->start();
    if (!result) loop.stop();
  };
  begin(first_epoch);
  if (result) loop.run();
  server.reset();
  return result;
}

}  // namespace

Result<void> run(const Options& options) {
  Result<Settings> settings = load_settings(options.config_file, options.only_user.has_value());
  if (!settings) return pass_on(settings);
  Result<wire::Credentials> credentials = wire::Credentials::load(options.directory + "/tls");
  if (!credentials) return pass_on(credentials);
  if (Result<void> locked = lock_directory(options.directory); !locked) return locked;

  const std::string path = options.directory + "/rota.db";
  Result<store::Store> writer = store::Store::open(path);
  if (!writer) return pass_on(writer);
  const Result<Epoch> epoch = writer->next_epoch();
  if (!epoch) return pass_on(epoch);
  Result<store::Store> reader = store::Store::open_reader(path);
  if (!reader) return pass_on(reader);

  wire::EventLoop loop;
  const wire::Subscription signals = loop.on_signals({SIGTERM, SIGINT}, [&](int) { loop.stop(); });
  std::unique_ptr<Server> server;
  const Result<wire::SecureListener> listener =
      wire::listen_secure(loop, *credentials, options.address,
                          [&](wire::SecureChannel peer) { server->accept(std::move(peer)); });
  if (!listener) return pass_on(listener);
  const Result<std::unique_ptr<Enrolment>> enrolment =
      Enrolment::open(loop, options.directory, *credentials, listener->address);
  if (!enrolment) return pass_on(enrolment);
  Notifier notifier{loop};
  return publish_address(options.directory, listener->address).and_then([&] {
    return serve({loop, options, *writer, *reader, notifier, enrolment->get()}, server,
                 std::move(*settings), *epoch);
  });
}

}  // namespace rota::controller
