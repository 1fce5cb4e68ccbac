// scontrol's commands. Each takes the words that follow its own, and gives the exit status.
#pragma once

#include <string>
#include <vector>

#include "compat/control/words.h"

namespace rota::compat::control {

int show(const Manner& manner, Words words);
std::vector<Keyword> entity_keywords();

// `name` is empty for all.
int show_jobs(const Manner& manner, const std::string& name);
int show_steps(const Manner& manner, const std::string& name);
int show_nodes(const Manner& manner, const std::string& name);
int show_partitions(const Manner& manner, const std::string& name);
int show_reservations(const Manner& manner, const std::string& name);
int show_licenses(const Manner& manner, const std::string& name);
int show_config(const Manner& manner, const std::string& name);
int show_host_names(const Manner& manner, const std::string& list);
int show_host_list(const Manner& manner, const std::string& list);
int show_sorted_host_list(const Manner& manner, const std::string& list);

int hold(const Manner& manner, Words words);
int hold_as_user(const Manner& manner, Words words);
int release(const Manner& manner, Words words);
int requeue(const Manner& manner, Words words);
int requeue_and_hold(const Manner& manner, Words words);
int wait_for_job(const Manner& manner, Words words);

int update_jobs(const Manner& manner, const std::vector<Assignment>& assignments);
int update_nodes(const Manner& manner, const std::vector<Assignment>& assignments);
std::vector<Keyword> node_keywords();
std::vector<Keyword> node_state_keywords();

int create_reservation(const Manner& manner, Words words);
int delete_reservation(const Manner& manner, Words words);
std::vector<Keyword> reservation_keywords();

int ping(const Manner& manner, Words words);
int reconfigure(const Manner& manner, Words words);

}  // namespace rota::compat::control
