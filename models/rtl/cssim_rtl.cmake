# Builds RTL with Verilator, for cssim. It is installed beside the files that it names.

# Adds the C++ class PREFIX to a target: TOP inside cssim_shell, with its protocol checkers.
function(cssim_verilate target prefix)
  cmake_parse_arguments(PARSE_ARGV 2 arg "APB;TRIGGERS" "TOP;INPUTS;OUTPUTS"
    "SOURCES;PARAMETERS;INCLUDE_DIRS;VERILATOR_ARGS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_TOP OR NOT arg_INPUTS MATCHES "^[1-8]$"
     OR NOT arg_OUTPUTS MATCHES "^[0-8]$")
    message(FATAL_ERROR "${target}: give TOP, INPUTS from 1 to 8 and OUTPUTS from 0 to 8")
  endif()
  find_package(verilator 5 REQUIRED)

  list(TRANSFORM arg_PARAMETERS REPLACE "^([^=]+)=(.*)$" ".\\1(\\2)")
  list(JOIN arg_PARAMETERS "," parameters)
  set(macros -DCSSIM_TOP=${arg_TOP} "-DCSSIM_PARAMETERS=${parameters}"
    -DCSSIM_INPUTS=${arg_INPUTS} -DCSSIM_OUTPUTS=${arg_OUTPUTS})
  foreach(feature OUTPUTS APB TRIGGERS)
    if(arg_${feature})
      list(APPEND macros -DCSSIM_HAS_${feature})
    endif()
  endforeach()

  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  verilate(${target} PREFIX ${prefix} TOP_MODULE cssim_shell
    SOURCES ${here}/cssim_atb_pkg.sv ${arg_SOURCES} ${here}/cssim_shell.sv
    INCLUDE_DIRS ${here} ${arg_INCLUDE_DIRS} OPT_FAST -O2
    VERILATOR_ARGS --assert -O3 --timescale 1ns/1ps ${macros} ${arg_VERILATOR_ARGS})
  target_include_directories(${target} PRIVATE ${here}/harness)
  target_compile_options(${target} PRIVATE "SHELL:-include \"${here}/harness/print.h\"")
  target_compile_features(${target} PRIVATE cxx_std_17)
endfunction()

# Builds NAME.so, which `--component NODE=NAME.so` loads, and which exports NAME_create.
function(cssim_add_rtl name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "APB" "INPUTS;OUTPUTS" "")
  set(harness ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/harness)
  set(hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON POSITION_INDEPENDENT_CODE ON
    INTERPROCEDURAL_OPTIMIZATION OFF)

  if(NOT TARGET cssim_rtl_harness)
    add_library(cssim_rtl_harness STATIC ${harness}/comparison.cpp ${harness}/reference.cpp
      ${harness}/stand_in.cpp ${harness}/streams.cpp)
    set_target_properties(cssim_rtl_harness PROPERTIES ${hidden})
    target_compile_features(cssim_rtl_harness PUBLIC cxx_std_17)
    target_link_libraries(cssim_rtl_harness PUBLIC cssim::cssim)
  endif()

  add_library(${name} SHARED ${harness}/module.cpp)
  set_target_properties(${name} PROPERTIES PREFIX "" ${hidden})
  cssim_verilate(${name} Vdesign ${ARGN})
  string(MAKE_C_IDENTIFIER ${name}_create factory)
  set(shape "${arg_INPUTS},${arg_OUTPUTS},$<BOOL:${arg_APB}>")
  target_compile_definitions(${name} PRIVATE CSSIM_RTL_FACTORY=${factory} CSSIM_RTL_SHAPE=${shape})
  target_link_libraries(${name} PRIVATE cssim_rtl_harness PUBLIC cssim::cssim)
endfunction()
