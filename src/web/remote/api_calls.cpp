#include "web/remote/api_calls.h"

#include <sys/stat.h>

#include <cstdlib>

#include "model/text.h"
#include "web/json.h"
#include "web/percent.h"

namespace rota::web {
namespace {

constexpr std::size_t kMostEntries = 1'000'000;  // In one folder.

Failure strange_answer(const HttpClient& server) {
  return fail("{} does not answer as `rota web` does; check the address", server.endpoint().url());
}

Result<Json> ask_for_object(HttpClient& server, const Ask& ask) {
  const Result<Answer> answer = server.send(ask);
  if (!answer) return pass_on(answer);
  Json object = Json::parse(answer->body, nullptr, false);
  if (!object.is_object()) return strange_answer(server);
  return object;
}

Result<void> ask_only(HttpClient& server, const Ask& ask) {
  return server.send(ask).map([](const Answer&) {});
}

std::string text_member(const Json& object, const char* name) {
  const auto found = object.find(name);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

std::string file_target(std::string_view route, const std::string& path) {
  return compose("/api/v1/files{}?path={}", route, percent_encoded(path));
}

RemoteFile file_in(const Json& entry) {
  const std::string mode = text_member(entry, "mode");
  return {.name = percent_decoded(text_member(entry, "encoded_name")),
          .type = text_member(entry, "type"),
          .mode = static_cast<mode_t>(std::strtoul(mode.c_str(), nullptr, 8) & ACCESSPERMS),
          .link = entry.contains("link") && entry["link"] == true};
}

bool is_one_name(std::string_view name) {
  return !name.empty() && name != "." && name != ".." &&
         name.find_first_of(std::string_view{"/\0", 2}) == std::string_view::npos;
}

Result<void> take_entries(const HttpClient& server, const Json& page,
                          std::vector<RemoteFile>& entries) {
  if (!page.contains("entries")) return strange_answer(server);
  for (const Json& entry : page["entries"]) {
    RemoteFile file = file_in(entry);
    if (!is_one_name(file.name)) {
      return fail("the server lists {}, which is not a file's name; tell its admins",
                  in_quotes(file.name));
    }
    if (entries.size() == kMostEntries)
      return fail("a folder has more than {} files; pack them into one", kMostEntries);
    entries.push_back(std::move(file));
  }
  return {};
}

}  // namespace

Result<RemoteSession> fetch_session(HttpClient& server) {
  const Result<Json> session = ask_for_object(server, {.target = "/api/v1/session"});
  if (!session) return pass_on(session);
  const auto most = session->find("max_upload_bytes");
  if (most == session->end() || !most->is_number_unsigned()) return strange_answer(server);
  return RemoteSession{text_member(*session, "user"), text_member(*session, "cluster"),
                       text_member(*session, "home"), text_member(*session, "expires"),
                       most->get<std::uint64_t>()};
}

Result<void> end_session(HttpClient& server) {
  return ask_only(server, {.method = "DELETE", .target = "/api/v1/session"});
}

Result<std::string> redeem_code(HttpClient& server, const std::string& code,
                                const std::string& name) {
  const Result<Json> made = ask_for_object(
      server,
      {.method = "POST",
       .target = compose("/login?code={}&name={}", percent_encoded(code), percent_encoded(name))});
  if (!made) return pass_on(made);
  Result<std::string> token = parse_token(text_member(*made, "token"));
  if (!token) return strange_answer(server);
  return token;
}

Result<RemoteFile> fetch_listing(HttpClient& server, const std::string& path, bool all_entries) {
  std::vector<RemoteFile> entries;
  while (true) {
    const std::size_t before = entries.size();
    const std::string after = before == 0 ? "" : "&after=" + percent_encoded(entries.back().name);
    const Result<Json> page = ask_for_object(server, {.target = file_target("", path) + after});
    if (!page) return pass_on(page);
    if (const auto taken = all_entries ? take_entries(server, *page, entries) : Result<void>{};
        !taken) {
      return pass_on(taken);
    }
    if (entries.size() > before && !text_member(*page, "next").empty()) continue;
    RemoteFile file = file_in(*page);
    file.name.clear();
    file.entries = std::move(entries);
    return file;
  }
}

Result<void> fetch_file(HttpClient& server, const std::string& path, const Sink& sink) {
  const Result<Answer> answer =
      server.send({.target = file_target("/content", path), .sink = sink});
  if (!answer) return pass_on(answer);
  if (answer->status != 200) return strange_answer(server);
  return {};
}

Result<void> put_file(HttpClient& server, const std::string& path, int file, std::uint64_t size,
                      mode_t mode) {
  return ask_only(server, {.method = "PUT",
                           .target = compose("{}&mode={:03o}", file_target("/content", path),
                                             mode & ACCESSPERMS),
                           .file = file,
                           .file_size = size});
}

Result<void> make_remote_folder(HttpClient& server, const std::string& path) {
  return ask_only(server, {.method = "POST", .target = file_target("/folder", path)});
}

Result<std::string> open_command(HttpClient& server, Duration lease) {
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(lease).count();
  return ask_for_object(server,
                        {.method = "POST", .target = compose("/api/v1/commands?lease={}", seconds)})
      .map([](const Json& opened) { return percent_encoded(text_member(opened, "id")); });
}

Result<void> send_to_command(HttpClient& server, const std::string& id, std::uint64_t offset,
                             std::string bytes) {
  return ask_only(server, {.method = "POST",
                           .target = compose("/api/v1/commands/{}/input?offset={}", id, offset),
                           .body = std::move(bytes)});
}

Result<std::optional<std::string>> receive_from_command(HttpClient& server, const std::string& id,
                                                        std::uint64_t offset) {
  Result<Answer> answer =
      server.send({.target = compose("/api/v1/commands/{}/output?offset={}", id, offset)});
  if (!answer) return pass_on(answer);
  if (answer->status == 204) return std::nullopt;
  return std::move(answer->body);
}

void close_command(HttpClient& server, const std::string& id) {
  (void)server.send({.method = "DELETE", .target = "/api/v1/commands/" + id});
}

std::string json_object(const std::vector<std::pair<std::string, std::string>>& texts,
                        std::optional<std::uint64_t> bytes) {
  Json object = Json::object();
  for (const auto& [name, text] : texts) object[name] = text.empty() ? Json() : Json(text);
  if (bytes) object["bytes"] = *bytes;
  return json_text(object);
}

}  // namespace rota::web
