#include "cli/machines/sheet/headings.h"

#include <array>
#include <string>
#include <utility>

#include "model/compose.h"
#include "model/text.h"

namespace rota::cli {
namespace {

// Without a last word such as "address" or "name".
constexpr auto kSpellings = std::to_array<std::pair<SheetField, std::string_view>>({
    {SheetField::Name, " name node nodes host machine server computer "},
    {SheetField::Mac,
     " mac hw hardware ethernet physical bootmac pxemac nodemac hostmac nicmac eth0mac maceth0 "},
    {SheetField::Ip, " ip ipv4 address nodeip hostip bootip "},
    {SheetField::Bmc,
     " bmc bmcip bmchost ipmi ipmiip ipmihost redfish redfiship ilo iloip idrac idracip oob "
     "oobip "},
    {SheetField::BmcUser, " bmcuser bmclogin ipmiuser redfishuser ilouser idracuser "},
    {SheetField::BmcProtocol, " bmcprotocol bmctype protocol "},
    {SheetField::Class, " class nodeclass "},
    {SheetField::Image, " image osimage bootimage "},
    {SheetField::Disk, " disk installdisk systemdisk rootdisk "},
    {SheetField::Storage, " storage privatestorage storagedisk "},
    {SheetField::Roles, " role roles "},
});

std::string letters_and_digits(std::string_view text) {
  std::string word = lower_case(text);
  std::erase_if(word, [](char letter) { return !is_letter(letter) && !is_digit(letter); });
  return word;
}

bool names_a_secret(const std::string& word) {
  for (const std::string_view part : {"passw", "passphrase", "pwd", "secret", "credential"}) {
    if (word.find(part) != std::string::npos) return true;
  }
  return word.ends_with("pass") || word.ends_with("pw");
}

}  // namespace

SheetField field_under(std::string_view heading) {
  const std::string whole = letters_and_digits(heading);
  if (names_a_secret(whole)) return SheetField::Password;
  std::string word = letters_and_digits(heading.substr(0, heading.find_first_of("([")));
  // "IP (BMC)" and "MAC (IPMI)" are not the machine's own.
  for (const std::string_view bmc : {"bmc", "ipmi"}) {
    if (whole.find(bmc, word.size()) != std::string::npos) word.insert(0, bmc);
  }
  for (const std::string_view last : {"address", "adresse", "addr", "name", "url", "device"}) {
    if (word.size() > last.size() && word.ends_with(last)) word.resize(word.size() - last.size());
  }
  for (const auto& [field, spellings] : kSpellings) {
    if (spellings.find(compose(" {} ", word)) != std::string_view::npos) return field;
  }
  return SheetField::Unknown;
}

}  // namespace rota::cli
