#include "cli/json_list.h"

#include <utility>

#include "cli/output.h"
#include "cli/table.h"

namespace rota::cli {

void JsonList::add(const std::string& element) {
  unprinted_.append(count_ == 0 ? "\n" : ",\n").append(element);
  if (++count_ > kRowsHeldBack) print(std::exchange(unprinted_, {}));
}

void JsonList::finish() { print(unprinted_.append(count_ == 0 ? "]\n" : "\n]\n")); }

}  // namespace rota::cli
