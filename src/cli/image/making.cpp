// `rota image build` and `rota image import`.
#include "cli/image/actions.h"
#include "cli/image/image_views.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "model/boot_settings.h"
#include "model/host_list.h"
#include "provision/image/build.h"

namespace rota::cli::images {
namespace {

client::Option aside_option(bool& aside) {
  return {"aside", 0, "", "keep the old version in service, to try this one first",
          client::set_flag(aside)};
}

int report_new_image(Call& call, const Result<provision::NewImage>& made, bool json) {
  if (!made) return report(made.error());
  const provision::Image& image = made->image;
  call.note(compose("{}: {}", image.reference(), image.origin));
  report_notes(made->warnings, {});
  if (json) {
    print_line(image_json(image, call.site));
  } else if (!image.in_service) {
    print_line(compose("{0} is stored. `rota image rollback {0}` puts it into service.",
                       image.reference()));
  } else {
    const Words takers = machines_booting(image, call.site);
    print_line(compose("{} is in service{}.", image.reference(),
                       takers.empty() ? "" : ", for the next boot of " + format_host_list(takers)));
  }
  return 0;
}

}  // namespace

int build(const Words& arguments) {
  provision::Recipe recipe;
  bool aside = false;
  bool json = false;
  const auto add_mirror = [&](std::string_view mirror) -> Result<void> {
    recipe.mirrors.emplace_back(mirror);
    return {};
  };
  const client::Command command{
      .name = "rota image build",
      .usage = "[OPTIONS] NAME",
      .summary =
          "Makes the next version of an image from Debian 12's packages, and puts it into "
          "service.\n"
          "Until that has succeeded, the old one stays. It takes root, and a few minutes.",
      .options = {{"packages", 'p', "LIST", "further packages", client::add_words(recipe.packages)},
                  {"kernel", 0, "PACKAGE", "such as linux-image-cloud-amd64, for virtual machines",
                   client::set_text(recipe.kernel)},
                  {"hook", 0, "PROGRAM", "run last, with the root's folder as its argument",
                   client::set_text(recipe.hook)},
                  {"mirror", 0, "URL",
                   "or a folder, or a file of apt sources; by default the head's", add_mirror},
                  aside_option(aside),
                  json_option(json)}};
  auto call = begin_call(command, arguments, 1, 1);
  if (!call) return call.error();
  recipe.name = call->operands[0];
  recipe.sssd = boot_settings(call->site.settings).users == UserSource::Sssd;
  recipe.into_service = !aside;
  return report_new_image(*call, provision::build_image(call->state, recipe), json);
}

int import_root(const Words& arguments) {
  provision::Import wanted;
  bool aside = false;
  bool json = false;
  const client::Command command{
      .name = "rota image import",
      .usage = "[OPTIONS] NAME ROOT",
      .summary =
          "Makes the next version of an image from a root folder or a tar file, which may be\n"
          "compressed, and puts it into service.",
      .options = {
          {"kernel", 0, "FILE", "by default the newest in the root's /boot",
           client::set_text(wanted.kernel)},
          {"initrd", 0, "FILE", "by default that kernel's", client::set_text(wanted.initrd)},
          aside_option(aside),
          json_option(json)}};
  auto call = begin_call(command, arguments, 2, 2);
  if (!call) return call.error();
  wanted.name = call->operands[0];
  wanted.source = call->operands[1];
  wanted.into_service = !aside;
  return report_new_image(*call, provision::import_image(call->state, wanted), json);
}

}  // namespace rota::cli::images
