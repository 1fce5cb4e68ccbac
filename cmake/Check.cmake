# rota-check, which `rota check` runs on the hosts. It must start on one whose libstdc++ is at fault.
rota_program(rota-check rota_check.cpp rota_check rota_quick_start ${CMAKE_DL_LIBS})
