// Copier: moves files between this machine and the user's home on the cluster.
//
// As cp does, it reports a file that fails and goes on with the next. It stops when the server
// cannot be reached. A download writes only below its target, whatever the server lists.
#pragma once

#include "cli/json_list.h"
#include "web/files/subtree.h"
#include "web/remote/api_calls.h"

namespace rota::cli::remote {

class Copier {
 public:
  struct Options {
    bool recursive = false;
    bool json = false;
    bool verbose = false;
  };

  Copier(web::HttpClient& server, std::uint64_t max_upload_bytes, Options options)
      : server_(server), max_upload_bytes_(max_upload_bytes), options_(options) {}

  // The cluster's paths are relative to the home.
  void upload(const std::vector<std::string>& sources, const std::string& target);
  void download(const std::vector<std::string>& sources, const std::string& target);
  // Ends the JSON, and gives the exit status.
  int finish();

 private:
  struct Source {
    std::string path;
    web::RemoteFile file;
  };
  // The folder that a download stays in.
  struct Landing {
    web::Subtree tree;
    std::string path;
  };

  void check(const Result<void>& done);
  void note(const std::string& from, const std::string& to, std::uint64_t bytes);
  static Failure needs_recursion(const std::string& folder);

  Result<bool> settle_remote_target(const std::string& target, bool several);
  Result<void> send(const std::string& from, const std::string& to, bool named);
  Result<void> send_file(const std::string& from, const std::string& to);

  Result<void> find_sources(const std::string& typed, std::vector<Source>& found);
  Result<void> fetch_all(const std::vector<Source>& sources, const std::string& target);
  Result<void> fetch(const Source& source, const Landing& landing, const std::string& to);
  Result<void> fetch_folder(const std::string& from, const Landing& landing, const std::string& to);
  Result<void> fetch_to_stream(const Source& source, const std::string& target);

  web::HttpClient& server_;
  std::uint64_t max_upload_bytes_;
  Options options_;
  JsonList copied_;
  bool failed_ = false;
  bool cut_off_ = false;
};

// "a/b" from "a" and "b", where either may be empty.
std::string joined_path(const std::string& folder, std::string_view name);
// What a source is called in its target folder. Empty for one like `.`, whose contents go there.
std::string own_name(std::string_view path);

}  // namespace rota::cli::remote
