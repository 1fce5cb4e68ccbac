#include <spdlog/spdlog.h>

#include "client/clusters.h"
#include "provision/boot/dnsmasq.h"
#include "provision/boot/http.h"
#include "provision/boot/network.h"
#include "provision/duties.h"

namespace rota::provision {
namespace {

constexpr Duration kBootRound = std::chrono::milliseconds{500};
constexpr Duration kPausePerMachine = std::chrono::milliseconds{1};

// Keeps the two servers as the settings and the machines want them.
class BootKeeper {
 public:
  explicit BootKeeper(const std::string& socket)
      : socket_(socket), status_(socket), dnsmasq_(status_.folder()) {
    status_.set_trouble("waiting for the controller");
  }

  void run_round() {
    client::Connection cluster{socket_, kBootPatience};
    if (std::chrono::steady_clock::now() >= next_reading_) read(cluster);
    if (site_) {
      const Result<void> serving = follow(*site_);
      const std::string trouble = serving ? "" : serving.error().message;
      if (status_.set_trouble(trouble) && !serving)
        spdlog::warn("no machine can boot: {}", trouble);
    }
    boots_.end_old_ones();
    for (const std::string& mac : dnsmasq_.listen(kBootRound)) {
      if (!note_sighting(cluster, mac)) break;
    }
  }

 private:
  // While the controller is away, all stays as it was. A long list is asked for less often.
  void read(client::Connection& cluster) {
    Result<Site> site = read_site(cluster);
    if (!site) return;
    site_ = std::move(*site);
    if (http_) http_->know(site_->machines);
    next_reading_ = std::chrono::steady_clock::now() + kPausePerMachine * site_->machines.size();
  }

  Result<void> follow(const Site& site) {
    const BootSettings& settings = boot_settings(site.settings);
    if (settings.interface.empty() || head_url(settings) != url_) http_.reset();
    if (settings.interface.empty()) {
      dnsmasq_.stop();
      return {};
    }
    if (!http_) {
      Result<std::unique_ptr<BootServer>> started = start_boot_server(settings, socket_, boots_);
      if (!started) {
        dnsmasq_.stop();
        return pass_on(started);
      }
      http_ = std::move(*started);
      http_->know(site.machines);
      url_ = head_url(settings);
      spdlog::info("serving boots at {}", url_);
    }
    return dnsmasq_.serve(settings, site.machines);
  }

  std::string socket_;
  BootStatus status_;
  Dnsmasq dnsmasq_;
  Boots boots_;
  std::unique_ptr<BootServer> http_;
  std::string url_;
  std::optional<Site> site_;
  std::chrono::steady_clock::time_point next_reading_;
};

}  // namespace

void serve_boots(const std::stop_token& stop) {
  const Result<std::string> socket = client::chosen_socket();
  if (!socket) return spdlog::error("boot: {}", socket.error().message);
  BootKeeper keeper{*socket};
  while (!stop.stop_requested()) keeper.run_round();
}

}  // namespace rota::provision
