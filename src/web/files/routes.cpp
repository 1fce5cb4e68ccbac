#include "web/files/routes.h"

#include <array>
#include <bit>

#include "client/paths.h"
#include "model/limits.h"
#include "model/text.h"
#include "web/files/worker.h"
#include "web/percent.h"

namespace rota::web {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kPieceBytes = std::size_t{256} << 10U;

Result<std::string> path_parameter(const Call& call, const std::string& name) {
  std::string path = call.request().parameter(name).value_or("");
  if (path.size() > kMaxPathBytes)
    return fail("{}: it is longer than {} bytes; shorten it", name, kMaxPathBytes);
  if (path.find('\0') != std::string::npos)
    return fail("{}: {} has a null byte; remove it", name, in_quotes(path));
  return path;
}

Result<ChildOrder> worker_order(const Call& call, const char* action, const std::string& detail) {
  return path_parameter(call, "path").map([&](const std::string& path) {
    return ChildOrder{.arguments = {kFileWorker, action, path, detail},
                      .program = "rota-web",
                      .files = FileUse::ByPath};
  });
}

Result<std::string> run_worker(const Call& call, const char* action, const std::string& detail) {
  return worker_order(call, action, detail).and_then([&call](ChildOrder order) {
    return call.run(std::move(order));
  });
}

struct Transfer {
  std::shared_ptr<Child> worker;
  std::string first_line;
  std::string rest;
};

// A worker that has opened its file, or the reason why it could not.
Result<Transfer> begin_transfer(const Call& call, const char* action, const std::string& detail) {
  Result<ChildOrder> order = worker_order(call, action, detail);
  if (!order) return pass_on(order);
  order->limit = 24h;
  order->lasting = true;
  const Result<std::shared_ptr<Child>> worker = call.start(std::move(*order));
  if (!worker) return pass_on(worker);
  std::string output;
  while (call.is_wanted()) {
    const Result<ChildPiece> piece = (*worker)->next(1s);
    if (!piece) return pass_on(piece);
    if (piece->kind == ChildPiece::Kind::End) {
      if (const auto answer = (*worker)->finish(); !answer) return pass_on(answer);
      break;
    }
    if (piece->kind == ChildPiece::Kind::Output) output += piece->bytes;
    if (const std::size_t end = output.find('\n'); end != std::string::npos)
      return Transfer{*worker, output.substr(0, end), output.substr(end + 1)};
  }
  return fail(ErrorKind::Unavailable, "the file was not opened; try again");
}

// RFC 6266: a plain name for old programs, and the real one encoded.
std::string attachment_header(std::string_view name) {
  std::string plain{name};
  for (char& letter : plain) {
    if (!is_letter(letter) && !is_digit(letter) && letter != '.' && letter != '-') letter = '_';
  }
  return compose("attachment; filename=\"{}\"; filename*=UTF-8''{}", plain, percent_encoded(name));
}

bool pass_download(const Call& call, const Transfer& transfer, const Sink& sink) {
  if (!transfer.rest.empty() && !sink(transfer.rest)) return false;
  while (call.is_wanted()) {
    const Result<ChildPiece> piece = transfer.worker->next(1s);
    if (!piece) return false;
    if (piece->kind == ChildPiece::Kind::End) return transfer.worker->finish().has_value();
    if (piece->kind == ChildPiece::Kind::Output && !sink(piece->bytes)) return false;
  }
  return false;
}

Result<Response> download_file(const Call& call) {
  Result<Transfer> transfer = begin_transfer(call, "read", "");
  if (!transfer) return pass_on(transfer);
  const std::string path = client::absolute_path("/", *call.request().parameter("path"));
  Response response{
      .type = "application/octet-stream",
      .headers = {{"Content-Disposition", attachment_header(client::base_name(path))}},
      .length = parse_unsigned(transfer->first_line)};
  response.stream = [call, transfer = std::move(*transfer)](const Sink& sink) {
    return pass_download(call, transfer, sink);
  };
  return response;
}

bool send_piece(Child& worker, std::string_view bytes) {
  const auto size = std::bit_cast<std::array<char, 4>>(static_cast<std::uint32_t>(bytes.size()));
  return worker.write({size.data(), size.size()}) && worker.write(bytes);
}

Failure upload_too_large(const Call& call) {
  return call.refuse(413, "too_large",
                     compose("the file is past this server's limit of {} bytes for an upload; "
                             "split it, or ask an admin to raise `rota web --max-upload`",
                             call.max_upload_bytes()));
}

Result<Response> upload_file(const Call& call) {
  const Request& request = call.request();
  const std::uint64_t most = call.max_upload_bytes();
  if (request.length.value_or(0) > most) return upload_too_large(call);
  const Result<Transfer> transfer = path_parameter(call, "mode").and_then([&](const auto& mode) {
    return begin_transfer(call, "write", mode);
  });
  if (!transfer && request.awaits_consent()) return pass_on(transfer);
  // A body is read to its end even if it cannot be kept: a peer that is still sending when the
  // connection closes would never see the reason.
  bool keeping = transfer.has_value();
  std::uint64_t size = 0;
  std::string piece;
  const auto pass_on_piece = [&] {
    keeping = keeping && (piece.empty() || send_piece(*transfer->worker, piece));
    piece.clear();
  };
  const bool whole = request.read_body([&](std::string_view bytes) {
    size += bytes.size();
    piece += bytes;
    if (piece.size() < kPieceBytes) return size <= most;
    pass_on_piece();
    return size <= most && call.is_wanted();
  });
  if (!transfer) return pass_on(transfer);
  if (whole && size <= most && size == request.length.value_or(size)) {
    pass_on_piece();
    if (keeping) send_piece(*transfer->worker, "");
  }
  Result<std::string> entry = transfer->worker->finish();
  if (size > most) return upload_too_large(call);
  return std::move(entry).map([](std::string json) { return json_response(std::move(json), 201); });
}

Result<Response> list_files(const Call& call) {
  return path_parameter(call, "after")
      .and_then([&call](const std::string& after) { return run_worker(call, "list", after); })
      .map([](std::string json) { return json_response(std::move(json)); });
}

Result<Response> make_file_folder(const Call& call) {
  return run_worker(call, "make-folder", "").map([](std::string json) {
    return json_response(std::move(json), 201);
  });
}

Result<Response> delete_file(const Call& call) {
  const std::string recursive = call.request().parameter("recursive").value_or("false");
  if (recursive != "true" && recursive != "false")
    return fail("recursive: {} is neither true nor false", in_quotes(recursive));
  return run_worker(call, "remove", recursive == "true" ? "tree" : "").map([](const std::string&) {
    return Response{.status = 204};
  });
}

}  // namespace

void add_file_routes(Router& router) {
  router.add("GET", "/files", list_files, {"path", "after"});
  router.add("DELETE", "/files", delete_file, {"path", "recursive"});
  router.add("GET", "/files/content", download_file, {"path"});
  router.add("PUT", "/files/content", upload_file, {"path", "mode"});
  router.add("POST", "/files/folder", make_file_folder, {"path"});
}

}  // namespace rota::web
