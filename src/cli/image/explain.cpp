#include <algorithm>

#include "cli/image/actions.h"
#include "cli/image/image_views.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "cli/table.h"
#include "model/boot_settings.h"
#include "model/text.h"
#include "provision/image/outline.h"
#include "provision/image/root_content.h"

namespace rota::cli::images {
namespace {

using provision::EntryType;
using provision::LayerEntry;

constexpr const char* kImageLayer = "image";

// All that a machine's next boot would be given.
struct NodeFiles {
  provision::Image image;
  provision::Outline outline;
  provision::Rendering rendering;

  // `path` leads through no link. Empty if the node has no such path.
  std::optional<Explanation> trace(const std::string& path) const {
    std::vector<LayerEntry> stack;
    if (const auto* own = outline.find(path)) {
      stack.push_back({.path = path,
                       .type = own->type,
                       .content = own->content,
                       .mode = own->mode,
                       .layer = kImageLayer,
                       .source = image.reference()});
    }
    for (const auto* entries : {&rendering.overridden, &rendering.entries}) {
      std::ranges::copy_if(*entries, std::back_inserter(stack),
                           [&](const LayerEntry& entry) { return entry.path == path; });
    }
    if (stack.empty()) return std::nullopt;
    return Explanation{stack.back(), {stack.rbegin() + 1, stack.rend()}};
  }

  Result<std::string> content_of(const LayerEntry& entry) const {
    if (entry.type == EntryType::Folder) return fail("/{} is a folder", printable(entry.path));
    if (entry.type == EntryType::Link) {
      return fail("/{} is a link to {}", printable(entry.path), printable(entry.content));
    }
    if (entry.layer != kImageLayer) return entry.content;
    return provision::read_from_root(image, entry.path);
  }
};

Result<NodeFiles> files_of(const Call& call, const std::string& image_choice) {
  const provision::Site& site = call.site;
  const Result<std::vector<Machine>> chosen = site.select({call.operands[0]});
  if (!chosen) return pass_on(chosen);
  if (chosen->size() != 1)
    return fail("{} is several machines; name one", in_quotes(call.operands[0]));
  const Machine& machine = chosen->front();
  std::string reference = image_choice.empty() ? machine.image : image_choice;
  if (reference.empty()) reference = boot_settings(site.settings).image;
  Result<provision::Image> image = provision::find_image(call.state, reference);
  if (!image) return pass_on(image);
  Result<provision::Outline> outline = provision::read_outline(*image);
  if (!outline) return pass_on(outline);
  auto rendering = provision::render_layers(machine, site.machines, site.settings, *image);
  if (!rendering) return pass_on(rendering);
  return NodeFiles{std::move(*image), std::move(*outline), std::move(*rendering)};
}

void explain_all(const NodeFiles& files, bool json) {
  Words objects;
  Table table{{{"PATH"}, {"MODE"}, {"SECRET"}, {"LAYER"}, {"OVER"}}};
  for (const LayerEntry& entry : files.rendering.entries) {
    if (entry.type == EntryType::Folder) continue;
    const Explanation explanation = *files.trace(entry.path);
    objects.push_back(explanation_json(explanation, std::nullopt));
    Words losers;
    for (const LayerEntry& loser : explanation.losers) losers.push_back(loser.layer);
    table.add_row({"/" + entry.path, compose("{:04o}", entry.mode), entry.secret ? "yes" : "no",
                   entry.layer, losers.empty() ? "-" : join(losers, ", ")});
  }
  json ? print_json_list(objects) : table.print();
}

void print_explanation(const Explanation& explanation) {
  const LayerEntry& winner = explanation.winner;
  std::string kind = compose("{} with mode {:04o}", entry_type_name(winner.type), winner.mode);
  if (winner.type == EntryType::Link) kind = "link to " + printable(winner.content);
  print_line(
      compose("/{} is a {}{}.", printable(winner.path), kind, winner.secret ? ", and secret" : ""));
  Table table{{{"LAYER"}, {"RESULT"}, {"SOURCE"}}};
  const auto add = [&](const LayerEntry& entry, std::string_view result) {
    table.add_row({entry.layer, result, entry.source.empty() ? "made by Rota" : entry.source});
  };
  add(winner, "won");
  for (const LayerEntry& loser : explanation.losers) add(loser, "lost");
  table.print();
}

}  // namespace

int explain(const Words& arguments) {
  bool json = false;
  bool with_content = false;
  std::string image;
  const client::Command command{
      .name = "rota image explain",
      .usage = "[OPTIONS] NODE [PATH]",
      .summary =
          "Says which layer gives a node the file at PATH on its next boot, and which layers "
          "lost.\n"
          "Without a PATH, lists all that the layers give it. It fails where that boot would.",
      .options = {{"print", 'p', "", "print the file instead", client::set_flag(with_content)},
                  {"image", 0, "IMAGE", "as if the node booted this one", client::set_text(image)},
                  json_option(json)}};
  auto call = begin_call(command, arguments, 1, 2);
  if (!call) return call.error();
  if (with_content && call->operands.size() == 1)
    return report({"--print needs a PATH"}, kBadUsage);
  const Result<NodeFiles> files = files_of(*call, image);
  if (!files) return report(files.error());
  if (call->operands.size() == 1) {
    explain_all(*files, json);
    return 0;
  }

  const std::string& path = call->operands[1];
  const std::optional<Explanation> explanation = files->trace(files->outline.follow(path, false));
  if (!explanation) {
    return report({compose("neither {} nor a layer gives {} the path {}", files->image.reference(),
                           call->operands[0], in_quotes(path))});
  }
  if (!with_content) {
    json ? print_line(explanation_json(*explanation, std::nullopt))
         : print_explanation(*explanation);
    return 0;
  }
  const Result<std::string> content = files->content_of(explanation->winner);
  if (!content) return report(content.error());
  json ? print_line(explanation_json(*explanation, *content)) : print(*content);
  return 0;
}

}  // namespace rota::cli::images
