cmake_minimum_required(VERSION 3.22)
project(two_components LANGUAGES CXX)
if(PROJECT_IS_TOP_LEVEL)
  find_package(cssim 0.1 REQUIRED COMPONENTS systemc)
endif()

add_executable(two_components two_components.cpp)
target_link_libraries(two_components PRIVATE cssim::systemc cssim::driver)
