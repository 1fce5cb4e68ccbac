#include "controller/controller.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <fstream>

#include "controller/failover/standby.h"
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

// What a controller reads before it serves.
struct Papers {
  Settings settings;
  wire::Credentials credentials;
};

Result<Papers> read_papers(const Options& options) {
  Result<Settings> settings = load_settings(options);
  if (!settings) return pass_on(settings);
  return wire::Credentials::load(options.directory + "/tls").map([&](wire::Credentials own) {
    return Papers{std::move(*settings), std::move(own)};
  });
}

// Until a signal comes, which is a success, or the `duty` ends.
Result<void> listen_and_serve(const Options& options, Papers papers, store::Store& writer,
                              failover::Duty* duty) {
  const Result<Epoch> epoch = writer.next_epoch();
  if (!epoch) return pass_on(epoch);
  Result<store::Store> reader = store::Store::open_reader(writer.path());
  if (!reader) return pass_on(reader);

  wire::EventLoop loop;
  Result<void> end;
  wire::Subscription lease_timer;
  const std::function<void()> watch_lease = [&] {
    end = duty->confirm();
    if (!end) return loop.stop();
    lease_timer = loop.after(Duration{100}, watch_lease);
  };
  if (duty != nullptr) loop.post(watch_lease);
  const wire::Subscription signals = loop.on_signals({SIGTERM, SIGINT}, [&](int) { loop.stop(); });
  std::unique_ptr<Server> server;
  const Result<wire::SecureListener> listener =
      wire::listen_secure(loop, papers.credentials, options.address,
                          [&](wire::SecureChannel peer) { server->accept(std::move(peer)); });
  if (!listener) return pass_on(listener);
  const Result<std::unique_ptr<Enrolment>> enrolment =
      Enrolment::open(loop, options.directory, papers.credentials, listener->address, duty);
  if (!enrolment) return pass_on(enrolment);
  Notifier notifier{loop};
  const Result<void> published =
      duty == nullptr ? publish_address(options.directory, listener->address) : Result<void>{};
  return published
      .and_then([&] {
        return serve({loop, options, writer, *reader, notifier, enrolment->get(), duty}, server,
                     std::move(papers.settings), *epoch);
      })
      .and_then([&end] { return end; });
}

Result<void> run_on_etcd(const Options& options) {
  if (Result<void> locked = lock_directory(options.directory); !locked) return locked;
  return failover::take_turns(
      {options.directory, options.config_file},
      [&options] { return publish_address(options.directory, options.address); },
      [&options](store::Store& writer, failover::Duty& duty) {
        return read_papers(options).and_then([&](Papers papers) {
          return listen_and_serve(options, std::move(papers), writer, &duty);
        });
      });
}

}  // namespace

Result<void> run(const Options& options) {
  if (failover::is_on_etcd(options.directory)) return run_on_etcd(options);
  Result<Papers> papers = read_papers(options);
  if (!papers) return pass_on(papers);
  if (Result<void> locked = lock_directory(options.directory); !locked) return locked;
  Result<store::Store> writer = store::Store::open(options.directory + "/rota.db");
  if (!writer) return pass_on(writer);
  return listen_and_serve(options, std::move(*papers), *writer, nullptr);
}

}  // namespace rota::controller
