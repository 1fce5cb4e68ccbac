#include "provision/image/templates.h"

#include <map>

#include "config/source_text.h"
#include "model/boot_settings.h"
#include "model/host_list.h"
#include "model/text.h"
#include "provision/image/template_parser.h"

namespace rota::provision {
namespace {

constexpr std::size_t kLongestFilledText = std::size_t{16} << 20U;

class TemplateFiller {
 public:
  explicit TemplateFiller(const TemplateFacts& facts) : machines_(facts.machines) {
    const BootSettings& boot = boot_settings(facts.settings);
    std::vector<std::string> nodes;
    for (const Machine& machine : machines_) {
      if (machine.compute) nodes.push_back(machine.name);
    }
    values_ = {{"cluster.name", facts.settings.cluster_name},
               {"cluster.nodes", format_host_list(nodes)},
               {"cluster.subnet", boot.subnet},
               {"cluster.gateway", boot.gateway},
               {"head.name", facts.head},
               {"head.address", boot.address},
               {"image", facts.image}};
    describe("node", facts.machine);
  }

  // Parts that are not `reached` are only checked.
  Result<void> fill(const std::vector<TemplatePart>& parts, bool reached) {
    for (const TemplatePart& part : parts) {
      if (auto filled = fill_part(part, reached); !filled) return filled;
    }
    return {};
  }

  std::string take() { return std::move(output_); }

 private:
  using Kind = TemplatePart::Kind;

  void describe(const std::string& item, const Machine& machine) {
    values_[item + ".name"] = machine.name;
    values_[item + ".address"] = machine.address;
    values_[item + ".mac"] = machine.mac;
    values_[item + ".class"] = machine.node_class;
    values_[item + ".disk"] = machine.disk;
    values_[item + ".storage"] = machine.storage;
    values_[item + ".compute"] = machine.compute ? "yes" : "";
    values_[item + ".login"] = machine.login ? "yes" : "";
  }

  Result<void> fill_part(const TemplatePart& part, bool reached) {
    if (part.kind == Kind::Text) {
      if (reached) output_ += part.text;
      return {};
    }
    if (part.kind == Kind::For) return fill_loop(part, reached);
    const auto value = values_.find(part.text);
    if (value == values_.end()) {
      std::vector<std::string> names;
      names.reserve(values_.size());
      for (const auto& [name, text] : values_) names.push_back(name);
      return fail("{}: there is no variable {}{}", part.line, in_quotes(part.text),
                  suggestion(part.text, names));
    }
    const bool has_value = !value->second.empty();
    if (part.kind == Kind::If) {
      return fill(part.body, reached && has_value).and_then([&] {
        return fill(part.otherwise, reached && !has_value);
      });
    }
    if (!reached) return {};
    if (!has_value) return lacks_value(part);
    output_ += value->second;
    return {};
  }

  Failure lacks_value(const TemplatePart& part) const {
    const auto owner = values_.find(part.text.substr(0, part.text.find('.')) + ".name");
    return fail("{0}: {1} has no value{2}; set it, or put it inside {{{{ if {1} }}}}", part.line,
                part.text, owner == values_.end() ? "" : " for " + owner->second);
  }

  Result<void> fill_loop(const TemplatePart& part, bool reached) {
    if (part.text != "nodes" && part.text != "machines") {
      return fail("{}: there is no list {}; use nodes or machines", part.line,
                  in_quotes(part.text));
    }
    if (in_loop_) return fail("{}: a loop cannot be inside another", part.line);
    // As in other languages, `for node in nodes` hides the outer `node` until its end.
    const std::map<std::string, std::string> outer = values_;
    in_loop_ = true;
    describe(part.item, {});
    Result<void> filled = fill(part.body, false);
    for (const Machine& machine : machines_) {
      if (!filled || !reached) break;
      if (part.text == "nodes" && !machine.compute) continue;
      describe(part.item, machine);
      filled = fill(part.body, true);
      if (output_.size() > kLongestFilledText) {
        return fail("{}: the result is larger than 16 MiB", part.line);
      }
    }
    in_loop_ = false;
    values_ = outer;
    return filled;
  }

  const std::vector<Machine>& machines_;
  std::map<std::string, std::string> values_;  // Empty is no value.
  std::string output_;
  bool in_loop_ = false;
};

}  // namespace

Result<std::string> fill_template(std::string_view text, const TemplateFacts& facts) {
  const Result<std::string> clean = config::normalise(text);
  if (!clean) return pass_on(clean);
  const Result<std::vector<TemplatePart>> parts = parse_template(*clean);
  if (!parts) return pass_on(parts);
  TemplateFiller filler{facts};
  if (const auto filled = filler.fill(*parts, true); !filled) return pass_on(filled);
  return filler.take();
}

}  // namespace rota::provision
