#include <doctest/doctest.h>

#include "provision/image/templates.h"
#include "refusal.h"

namespace rota::provision {
namespace {

Result<std::string> filled_for_n1(std::string_view text) {
  const std::vector<Machine> machines = {
      {.name = "front", .address = "10.1.0.9", .compute = false, .login = true},
      {.name = "n1", .address = "10.1.0.11", .node_class = "gpu"},
      {.name = "n2", .address = "10.1.0.12"}};
  const Settings settings{.cluster_name = "amazonia"};
  return fill_template(text, {machines[1], machines, settings, "base@3", "head"});
}

TEST_CASE("a template's variables are filled in, and its other text stays") {
  CHECK(filled_for_n1("{{node.name}} {{ node.address }} $x {a} }} {{ head.name }}") ==
        "n1 10.1.0.11 $x {a} }} head");
  CHECK(filled_for_n1("{{ cluster.name }} {{ cluster.nodes }} {{ image }}\n") ==
        "amazonia n[1-2] base@3\n");
  CHECK(filled_for_n1(R"({{ "{{" }} .ID {{ "}}" }})") == "{{ .ID }}");
  CHECK(filled_for_n1("") == "");
}

TEST_CASE("a loop's own lines leave nothing behind") {
  CHECK(filled_for_n1("a\n  {{ for n in nodes }}\n{{ n.address }}\n  {{ end }}\nz\n") ==
        "a\n10.1.0.11\n10.1.0.12\nz\n");
  CHECK(filled_for_n1("{{ for node in machines }}{{ node.name }},{{ end }} {{ node.name }}") ==
        "front,n1,n2, n1");
  CHECK(filled_for_n1("{{for n in nodes}}{{if n.class}}{{n.class}}{{else}}-{{end}}{{end}}") ==
        "gpu-");
}

TEST_CASE("an unknown variable is an error even where it is not reached") {
  CHECK_REFUSED(filled_for_n1("\n\n{{ node.adress }}"), "3: there is no variable 'node.adress'");
  CHECK_REFUSED(filled_for_n1("{{ node.adress }}"), "did you mean node.address?");
  CHECK_REFUSED(filled_for_n1("{{ if node.login }}\n{{ nope }}\n{{ end }}"), "2: there is no");
  CHECK_REFUSED(filled_for_n1("{{ for n in nodes }}{{ end }}{{ n.name }}"), "no variable 'n.name'");
  CHECK_REFUSED(filled_for_n1("{{ for n in hosts }}{{ end }}"), "no list 'hosts'");
}

TEST_CASE("a variable without a value never becomes empty text") {
  CHECK_REFUSED(filled_for_n1("{{ node.mac }}"), "1: node.mac has no value for n1");
  CHECK_REFUSED(filled_for_n1("{{ for n in nodes }}\n{{ n.class }}\n{{ end }}"),
                "2: n.class has no value for n2");
}

TEST_CASE("a template that is not well formed names its line") {
  CHECK_REFUSED(filled_for_n1("\n{{ node.name }\n}}"), "2: {{ has no }}");
  CHECK_REFUSED(filled_for_n1("{{"), "1: {{ has no }}");
  CHECK_REFUSED(filled_for_n1("{{}}"), "is not a tag");
  CHECK_REFUSED(filled_for_n1("\n{{ if image }}\n"), "2: this has no {{ end }}");
  CHECK_REFUSED(filled_for_n1("{{ end }}"), "belongs to no for or if");
  CHECK_REFUSED(filled_for_n1("{{ else }}"), "belongs to no if");
  CHECK_REFUSED(filled_for_n1("{{for a in nodes}}{{for b in nodes}}{{end}}{{end}}"), "inside");
  std::string deep;
  for (int level = 0; level < 100'000; ++level) deep += "{{ if image }}";
  CHECK_REFUSED(filled_for_n1(deep), "more than 16 blocks");
}

TEST_CASE("a no-break space in a tag is a space") {
  CHECK(filled_for_n1("{{\u00A0if\u00A0image }}\n{{ node.name\u00A0}}\n{{ end }}\n") == "n1\n");
}

TEST_CASE("a template saved on Windows gives the same file") {
  CHECK(filled_for_n1("\xEF\xBB\xBF{{ if image }}\r\n{{ node.name }}\r\n{{ end }}\r\n") == "n1\n");
  CHECK_REFUSED(filled_for_n1(std::string_view{"\xFF\xFE{\0{\0", 6}), "UTF-16");
}

}  // namespace
}  // namespace rota::provision
