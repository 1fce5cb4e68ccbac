// The receiving courier. See node/courier.h.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <set>

#include "model/staged_path.h"
#include "node/as_owner.h"
#include "node/courier.h"
#include "node/delivery_rights.h"
#include "node/delivery_sinks.h"
#include "os/files.h"
#include "wire/frame_socket.h"
#include "wire/local_messages.h"
#include "wire/requests.h"

namespace rota::node {
namespace {

constexpr Duration kQuestionTime = std::chrono::seconds{30};

// The agent puts the question in the name of the owner that the sender has claimed.
Result<JobView> ask_controller(JobId id) {
  wire::FrameSocket agent{kAgentDescriptor};
  const wire::Request question = wire::ListRequest{
      {.filter = {.refs = {{id}}}, .ended = true, .fold_arrays = false, .without_tasks = true}};
  const Result<void> sent = agent.send(wire::encode(wire::ControllerCall{wire::encode(question)}));
  if (!sent) return pass_on(sent);
  while (true) {
    const Result<std::string> frame = agent.receive(kQuestionTime);
    if (!frame) return pass_on(frame);
    Result<wire::Response> response = wire::decode_response(*frame);
    if (!response) return pass_on(response);
    if (const auto* error = std::get_if<Error>(&*response)) return Failure{*error};
    auto* page = std::get_if<wire::JobPage>(&*response);
    if (page != nullptr && !page->jobs.empty()) return std::move(page->jobs.front());
    if (page == nullptr || !page->more) {
      return fail(ErrorKind::NotFound, "the controller knows no job {}", number(id));
    }
  }
}

class Receiver {
 public:
  Receiver(wire::FrameSocket& peer, const DeliveryRights& rights, Receipt& receipt, RunKey run)
      : peer_(peer), rights_(rights), receipt_(receipt), run_(run) {}

  // Succeeds at the Farewell.
  Result<void> run() {
    Answer answer;
    while (true) {
      if (Result<void> sent = peer_.send(encode_answer(answer)); !sent) return sent;
      const Result<std::string> frame = peer_.receive();
      if (!frame) return pass_on(frame);
      const Result<DeliveryStep> step = decode_step(*frame);
      if (!step) return pass_on(step);
      if (std::holds_alternative<Farewell>(*step)) return {};
      answer = {};
      if (const Result<void> done = obey(*step); !done) {
        answer.error = done.error();
        sink_.reset();
      }
      if (sink_) answer.extent = sink_->extent();
    }
  }

 private:
  Result<void> obey(const DeliveryStep& step) {
    if (const auto* stream = std::get_if<OpenStream>(&step)) return open(*stream);
    if (const auto* file = std::get_if<OpenFile>(&step)) return open(*file);
    if (std::holds_alternative<Settle>(step)) return settle();
    if (!sink_) return fail("no file is open");
    if (const auto* chunk = std::get_if<Chunk>(&step)) return write(chunk->bytes);
    if (std::holds_alternative<Rewind>(step)) return sink_->rewind();
    return std::exchange(sink_, nullptr)->close();
  }

  Result<void> open(const OpenStream& opening) {
    sink_.reset();
    limited_ = false;
    const std::string path = rights_.stream_path(opening.stream);
    if (rights_.job().spec->make_folders) {
      if (Result<void> made = os::make_directories(os::parent_path(path)); !made) return made;
    }
    return keep(open_stream_sink(path, rights_.truncates(), receipt_, opening.stream));
  }

  Result<void> open(const OpenFile& opening) {
    sink_.reset();
    limited_ = true;
    const Result<std::string> path = rights_.file_path(opening);
    if (!path) return pass_on(path);
    if (unsettled_.size() >= kMostUnsettled) return fail("too many files are unsettled");
    unsettled_.push_back(*path);
    if (!S_ISDIR(opening.mode)) return keep(open_file_sink(*path, opening.mode, run_));
    if (::mkdir(path->c_str(), (opening.mode & ACCESSPERMS) | S_IRWXU) != 0 && errno != EEXIST) {
      return fail_errno("cannot create the folder " + *path);
    }
    return {};
  }

  // What cannot be opened has failed already, or its owner has done away with it.
  Result<void> settle() {
    std::set<std::string> paths;
    for (const std::string& path : std::exchange(unsettled_, {})) {
      paths.insert({path, os::parent_path(path)});
    }
    for (const std::string& path : paths) {
      const auto file = os::open_file(path, O_RDONLY | O_NONBLOCK);
      if (file && ::fsync(file->get()) != 0 && errno != EINVAL) {
        return fail_errno("cannot write " + path);
      }
    }
    return {};
  }

  Result<void> keep(Result<DeliverySinkPtr> opened) {
    if (!opened) return pass_on(opened);
    sink_ = std::move(*opened);
    return {};
  }

  Result<void> write(std::string_view bytes) {
    if (limited_) file_bytes_ += bytes.size();
    if (limited_ && file_bytes_ > kMaxStageOutBytes) {
      return fail("the files pass the limit of {}M", kMaxStageOutBytes >> 20U);
    }
    return sink_->write(bytes);
  }

  wire::FrameSocket& peer_;
  const DeliveryRights& rights_;
  Receipt& receipt_;
  RunKey run_;
  DeliverySinkPtr sink_;
  std::vector<std::string> unsettled_;
  bool limited_ = false;  // It is a file's, not a stream's.
  std::uint64_t file_bytes_ = 0;
};

Result<void> receive(wire::FrameSocket& peer, const std::string& spool, const std::string& host,
                     const std::string& sender) {
  const Result<std::string> first = peer.receive();
  if (!first) return pass_on(first);
  const Result<Consignment> claim = decode_consignment(*first);
  if (!claim) return pass_on(claim);
  const Result<JobView> view = ask_controller(claim->run.job);
  if (!view) return pass_on(view);
  const Result<DeliveryRights> rights = DeliveryRights::check(
      *view, *claim, sender, host, Receipt::exists(spool, claim->run, sender));
  if (!rights) return pass_on(rights);
  Result<Receipt> receipt = Receipt::open(spool, *claim, sender);
  if (!receipt) return pass_on(receipt);

  const auto take_in = [&] {
    ::umask(claim->umask & ACCESSPERMS);
    return Receiver{peer, *rights, *receipt, claim->run}.run();
  };
  Result<void> taken = as_owner(rights->job().owner, take_in, kWindingUpTime, kPeerDescriptor);
  if (taken) receipt->remove();
  return taken;
}

}  // namespace

void receive_bundle(const std::string& spool, const std::string& host, const std::string& sender) {
  wire::FrameSocket peer{kPeerDescriptor};
  const Result<void> received = receive(peer, spool, host, sender);
  if (!received) (void)peer.send(encode_answer({.error = received.error()}));
}

}  // namespace rota::node
