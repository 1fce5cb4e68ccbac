#include "launch/pmix/info_list.h"

namespace rota::launch::mpi {

InfoList::~InfoList() {
  for (pmix_info_t& item : items_) PMIX_INFO_DESTRUCT(&item);  // NOLINT: libpmix's macro.
}

void InfoList::add(const char* key, const void* value, pmix_data_type_t type) {
  pmix_info_t* item = &items_.emplace_back();
  PMIX_INFO_LOAD(item, key, value, type);  // NOLINT: libpmix's macro.
}

void InfoList::add_list(const char* key, InfoList list) {
  const pmix_data_array_t array{PMIX_INFO, list.size(), list.data()};
  add(key, &array, PMIX_DATA_ARRAY);
}

}  // namespace rota::launch::mpi
