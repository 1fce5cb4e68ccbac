// The API as another machine calls it. Nothing that the server says is taken on trust.
#pragma once

#include <sys/types.h>

#include <optional>
#include <vector>

#include "web/remote/http_client.h"

namespace rota::web {

struct RemoteSession {
  std::string user;
  std::string cluster;
  std::string home;
  std::string expires;
  std::uint64_t max_upload_bytes = 0;
};

Result<RemoteSession> fetch_session(HttpClient& server);
// Revokes the token.
Result<void> end_session(HttpClient& server);
// Spends the code of a link, and gives a token called `name`.
Result<std::string> redeem_code(HttpClient& server, const std::string& code,
                                const std::string& name);

struct RemoteFile {
  std::string name;  // Of an entry: one name, which is neither . nor ..
  std::string type;  // file, folder, link (one that leads nowhere) or other.
  mode_t mode = 0;
  bool link = false;
  std::vector<RemoteFile> entries;  // Of the folder that was asked for.
};

// Paths are relative to the home.
Result<RemoteFile> fetch_listing(HttpClient& server, const std::string& path, bool all_entries);
Result<void> fetch_file(HttpClient& server, const std::string& path, const Sink& sink);
Result<void> put_file(HttpClient& server, const std::string& path, int file, std::uint64_t size,
                      mode_t mode);
Result<void> make_remote_folder(HttpClient& server, const std::string& path);

// web/commands/channel.h has the other end. All four are safe to repeat.
Result<std::string> open_command(HttpClient& server, Duration lease);
Result<void> send_to_command(HttpClient& server, const std::string& id, std::uint64_t offset,
                             std::string bytes);
// Empty after the end.
Result<std::optional<std::string>> receive_from_command(HttpClient& server, const std::string& id,
                                                        std::uint64_t offset);
void close_command(HttpClient& server, const std::string& id);

// One line of JSON, for --json.
std::string json_object(const std::vector<std::pair<std::string, std::string>>& texts,
                        std::optional<std::uint64_t> bytes = std::nullopt);

}  // namespace rota::web
