# The scripts here build these when they need them.
add_executable(stm_benchmark stm.c)
target_link_libraries(stm_benchmark PRIVATE cssim_models cssim_driver)

if(TARGET cssim)
  add_executable(library_benchmark library.c)
  target_link_libraries(library_benchmark PRIVATE cssim::cssim cssim::driver)
endif()

if(verilator_FOUND)
  set(rtl ${PROJECT_SOURCE_DIR}/models/rtl)
  add_executable(rtl_benchmark rtl.cpp)
  verilate(rtl_benchmark PREFIX Vfabric TOP_MODULE fabric SOURCES ${rtl}/cssim_atb_pkg.sv fabric.sv
    INCLUDE_DIRS ${rtl} OPT_FAST -O3 OPT_GLOBAL -O3
    VERILATOR_ARGS -O3 --x-assign fast --x-initial fast --noassert)
  target_link_libraries(rtl_benchmark PRIVATE cssim::cssim cssim::driver)
endif()

if(TARGET cssim_systemc)
  add_executable(tlm_benchmark tlm.cpp)
  target_link_libraries(tlm_benchmark PRIVATE cssim::systemc cssim::driver)
endif()
