cmake_minimum_required(VERSION 3.22)
project(plain_funnel LANGUAGES CXX)
if(PROJECT_IS_TOP_LEVEL)
  find_package(cssim 0.1 REQUIRED)
endif()

cssim_add_rtl(plain_funnel SOURCES plain_funnel.sv TOP plain_funnel INPUTS 8 OUTPUTS 1 APB)
