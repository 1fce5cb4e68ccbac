// `rota image list`, `rollback` and `remove`.
#include "cli/confirm.h"
#include "cli/image/actions.h"
#include "cli/image/image_views.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "cli/table.h"
#include "model/host_list.h"
#include "model/text.h"
#include "model/time_text.h"
#include "provision/image/versions.h"

namespace rota::cli::images {
namespace {

using provision::Image;

void print_images_json(const std::vector<Image>& images, const provision::Site& site) {
  Words objects;
  for (const Image& image : images) objects.push_back(image_json(image, site));
  print_json_list(objects);
}

// All versions of NAME, or the one that NAME@VERSION is.
Result<std::vector<Image>> images_named(const std::string& state, const std::string& word) {
  const auto wanted = provision::parse_image_reference(word);
  if (!wanted) return pass_on(wanted);
  if (wanted->version == 0) {
    Result<std::vector<Image>> versions = provision::versions_of(state, wanted->name);
    if (!versions || !versions->empty()) return versions;
  }
  return provision::find_image(state, word).map([](Image image) {
    return std::vector{std::move(image)};
  });
}

Result<void> check_removable(const Image& image, const provision::Site& site, bool all) {
  if (image.in_service && !all) {
    return fail(ErrorKind::WrongState,
                "{} is in service; roll back to another version first, or remove the whole image "
                "with --all",
                image.reference());
  }
  if (const Words takers = machines_booting(image, site); !takers.empty()) {
    return fail(ErrorKind::WrongState,
                "{} is what {} would boot; choose another image for that first", image.reference(),
                format_host_list(takers));
  }
  return {};
}

}  // namespace

int list(const Words& arguments) {
  bool json = false;
  const client::Command command{
      .name = "rota image list",
      .usage = "[OPTIONS] [NAME]",
      .summary = "Lists the images' versions, with the machines that have booted each or will.",
      .options = {json_option(json)}};
  auto call = begin_call(command, arguments, 0, 1);
  if (!call) return call.error();
  const auto images = call->operands.empty() ? provision::list_images(call->state)
                                             : images_named(call->state, call->operands[0]);
  if (!images) return report(images.error());
  if (json) {
    print_images_json(*images, call->site);
    return 0;
  }
  const auto hosts = [](const Words& names) {
    return names.empty() ? "-" : format_host_list(names);
  };
  Table table{{{"IMAGE"},
               {"STATE"},
               {"MADE"},
               {"SIZE", Table::kRight},
               {"BOOTED"},
               {"NEXT_BOOT"},
               {"ORIGIN"}}};
  for (const Image& image : *images) {
    table.add_row({image.reference(), image.in_service ? "in service" : "kept",
                   format_local(std::chrono::floor<std::chrono::minutes>(image.made), wall_clock()),
                   stored_size_text(image.kernel.size + image.initrd.size + image.root.size),
                   hosts(machines_booted(image, call->site)),
                   hosts(machines_booting(image, call->site)), image.origin});
  }
  table.print();
  if (table.empty()) remark("There are no images; `rota image build default` makes one.");
  return 0;
}

int rollback(const Words& arguments) {
  bool json = false;
  const client::Command command{
      .name = "rota image rollback",
      .usage = "[OPTIONS] NAME[@VERSION]",
      .summary =
          "Puts the version before the present one into service, or the one that is named, which\n"
          "may be newer. A node changes at its next boot.",
      .options = {json_option(json)}};
  auto call = begin_call(command, arguments, 1, 1);
  if (!call) return call.error();
  const Result<Image> image =
      provision::parse_image_reference(call->operands[0]).and_then([&](const auto& wanted) {
        return provision::roll_back(call->state, wanted);
      });
  if (!image) return report(image.error());
  call->note("rollback " + image->reference());
  print_line(json ? image_json(*image, call->site) : image->reference() + " is in service.");
  return 0;
}

int remove(const Words& arguments) {
  bool all = false;
  bool yes = false;
  bool json = false;
  const client::Command command{
      .name = "rota image remove",
      .usage = "[OPTIONS] NAME@VERSION",
      .summary =
          "Deletes a version for good, after asking. It refuses one that is in service, or that a\n"
          "machine is set to boot.",
      .options = {{"all", 0, "", "every version of NAME, if no machine is set to boot any",
                   client::set_flag(all)},
                  yes_option(yes),
                  json_option(json)}};
  auto call = begin_call(command, arguments, 1, 1);
  if (!call) return call.error();
  const std::string& word = call->operands[0];
  const bool has_version = word.find('@') != std::string::npos;
  if (all && has_version) return report({"--all takes a name without a version"}, kBadUsage);
  const Result<std::vector<Image>> images = images_named(call->state, word);
  if (!images) return report(images.error());

  Words references;
  std::string still_booted;
  for (const Image& image : *images) {
    if (const auto free = check_removable(image, call->site, all); !free)
      return report(free.error());
    references.push_back(image.reference());
    if (const Words users = machines_booted(image, call->site); !users.empty()) {
      still_booted += compose(" {} booted {}, and will keep running.", format_host_list(users),
                              image.reference());
    }
  }
  if (!all && !has_version) {
    return report({compose("write {}, or add --all", references.front())}, kBadUsage);
  }
  const std::string names = join(references, ", ");
  const Result<void> removed =
      confirm(compose("This will delete {} for good.{}", names, still_booted), {}, yes)
          .and_then([&] { return provision::remove_versions(call->state, *images, all); });
  if (!removed) return report(removed.error());
  call->note("remove " + names);
  json ? print_images_json(*images, call->site) : print_line(compose("Removed {}.", names));
  return 0;
}

}  // namespace rota::cli::images
