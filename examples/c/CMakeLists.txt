cmake_minimum_required(VERSION 3.22)
project(trace_loop LANGUAGES C)
if(PROJECT_IS_TOP_LEVEL)
  find_package(cssim 0.1 REQUIRED COMPONENTS tree)
endif()

add_executable(trace_loop trace_loop.c)
target_link_libraries(trace_loop PRIVATE cssim::cssim cssim::driver)

# A component of one's own, as a shared object for `--component`.
add_library(register_slice MODULE register_slice.c)
set_target_properties(register_slice PROPERTIES PREFIX "")
target_link_libraries(register_slice PRIVATE cssim::cssim)
