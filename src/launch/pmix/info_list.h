// InfoList: an array of libpmix's typed attributes, which owns copies of their values.
#pragma once

#include <pmix.h>

#include <cstdint>
#include <string>
#include <vector>

namespace rota::launch::mpi {

class InfoList {
 public:
  InfoList() = default;
  InfoList(InfoList&&) = default;
  InfoList& operator=(InfoList&&) = delete;
  ~InfoList();

  void add(const char* key, const void* value, pmix_data_type_t type);
  void add_flag(const char* key, bool value) { add(key, &value, PMIX_BOOL); }
  void add_text(const char* key, const std::string& value) { add(key, value.c_str(), PMIX_STRING); }
  void add_short(const char* key, std::uint16_t value) { add(key, &value, PMIX_UINT16); }
  void add_count(const char* key, std::uint32_t value) { add(key, &value, PMIX_UINT32); }
  void add_rank(const char* key, pmix_rank_t value) { add(key, &value, PMIX_PROC_RANK); }
  void add_list(const char* key, InfoList list);

  pmix_info_t* data() { return items_.data(); }
  std::size_t size() const { return items_.size(); }

 private:
  std::vector<pmix_info_t> items_;
};

}  // namespace rota::launch::mpi
