#include "provision/image/payloads.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "model/codec.h"
#include "model/text.h"
#include "os/files.h"
#include "provision/image/digest.h"
#include "provision/image/draft.h"

namespace rota::provision {
namespace {

constexpr std::size_t kLongestPayloadArguments = 2000;  // A kernel takes 2,048 bytes in all.

// They become part of a line of an iPXE script.
Result<void> check_payload_arguments(std::string_view text) {
  if (text.size() > kLongestPayloadArguments) {
    return fail("the arguments are longer than {} characters", kLongestPayloadArguments);
  }
  if (!std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; })) {
    return fail("the arguments {} are not one line of plain ASCII", in_quotes(text));
  }
  for (const std::string_view word : split(text, ' ')) {
    if (word == "&&" || word == "||" || word == ";" || word.starts_with('#') ||
        word.ends_with('\\') || word.find("${") != std::string_view::npos) {
      return fail(
          "iPXE would act on {} among the arguments; if you mean that, write a script and "
          "add it with --ipxe",
          in_quotes(word));
    }
  }
  return {};
}

// Firmware says little about a file that it cannot run, and says it on a console.
Result<void> check_payload_program(const NewPayload& wanted, const std::string& copy) {
  const Result<os::Descriptor> file = os::open_file(copy, O_RDONLY);
  if (!file) return pass_on(file);
  std::string start(16, 0);
  if (::read(file->get(), start.data(), start.size()) < 0) return fail_errno("cannot read " + copy);
  if (wanted.kind == PayloadKind::Efi && !start.starts_with("MZ")) {
    return fail("{} is not an EFI program; if it is an archive, unpack it", wanted.program);
  }
  std::string letters = start;
  std::erase(letters, '\0');
  const std::size_t mark = letters.find("#!ipxe");
  if (wanted.kind == PayloadKind::Ipxe && mark != std::string::npos &&
      !start.starts_with("#!ipxe")) {
    return fail(
        "{} does not start with #!ipxe; save it as UTF-8 without a byte-order mark, with "
        "that as its first line",
        wanted.program);
  }
  return {};
}

Result<Payload> copy_payload(const NewPayload& wanted, const Draft& draft) {
  Payload payload{.kind = wanted.kind, .arguments = std::string{trim(wanted.arguments)}};
  const Result<StoredFile> program = draft.take(wanted.program, "program");
  if (!program) return pass_on(program);
  const auto runnable = check_payload_program(wanted, draft.product() + "/program");
  if (!runnable) return pass_on(runnable);
  payload.program = *program;
  for (const std::string& path : wanted.initrds) {
    const auto initrd = draft.take(path, compose("initrd{}", payload.initrds.size()));
    if (!initrd) return pass_on(initrd);
    payload.initrds.push_back(*initrd);
  }
  payload.id = sha256_of(codec::encode(payload));
  payload.made = wall_clock();
  const auto written = draft.add(kManifestName, codec::encode(payload));
  if (!written) return pass_on(written);
  return payload;
}

}  // namespace

Result<Payload> add_payload(const std::string& state, const NewPayload& wanted) {
  const Result<void> valid = check_image_name(wanted.name).and_then([&] {
    return check_payload_arguments(wanted.arguments);
  });
  if (!valid) return pass_on(valid);
  const Result<Draft> draft = Draft::begin(state);
  if (!draft) return pass_on(draft);
  if (Result<Payload> copied = copy_payload(wanted, *draft); !copied) return copied;

  const Result<os::Descriptor> lock = lock_store(state);
  if (!lock) return pass_on(lock);
  if (find_payload(state, wanted.name)) {
    return fail(
        ErrorKind::WrongState,
        "there is a payload {0} already; use another name, or `rota image payload remove {0}`",
        wanted.name);
  }
  const auto delivered = draft->deliver(compose("{}/payloads/{}", state, wanted.name));
  if (!delivered) return pass_on(delivered);
  return find_payload(state, wanted.name);
}

Result<void> remove_payload(const std::string& state, const std::string& name) {
  if (const Result<Payload> payload = find_payload(state, name); !payload) return pass_on(payload);
  const Result<Draft> bin = Draft::begin(state);
  if (!bin) return pass_on(bin);
  return discard(compose("{}/payloads/{}", state, name), *bin);
}

}  // namespace rota::provision
