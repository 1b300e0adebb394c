cmake_minimum_required(VERSION 3.22)
project(cssim VERSION 0.1.0 LANGUAGES C)

option(CSSIM_SANITIZE "Build with ASan and UBSan" OFF)
option(CSSIM_WERROR "Treat warnings as errors" OFF)
option(CSSIM_TOOLS "Build the cssim program, and not only the library" ON)
option(CSSIM_SYSTEMC "Build the SystemC modules, if SystemC is there" ON)
option(CSSIM_RTL "Build the RTL's tests and example, if Verilator is there" ON)
option(CSSIM_END_TO_END "Add the tests that need QEMU and Debian's arm64 programs" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17 CACHE STRING "It must be the one that SystemC was built with")
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
add_link_options(LINKER:--as-needed)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(CSSIM_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
else()
  # A burst crosses many small files on its way from a source to a sink.
  include(CheckIPOSupported)
  check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION LANGUAGES C)
endif()

# For the product's own code, not for tests.
function(cssim_strict target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wconversion
    "$<$<COMPILE_LANGUAGE:C>:-Wshadow;-Wstrict-prototypes;-Wmissing-prototypes>"
    -Wformat=2 -Wundef -Wvla -Wno-missing-field-initializers $<$<BOOL:${CSSIM_WERROR}>:-Werror>)
endfunction()

include(GNUInstallDirs)
find_package(PkgConfig)
add_subdirectory(models)
add_subdirectory(firmware)

if(CSSIM_TOOLS)
  if(PkgConfig_FOUND)
    pkg_check_modules(TOOL_LIBRARIES IMPORTED_TARGET
      gio-2.0>=2.70 json-c libarchive libelf libzstd libopencsd)
  endif()
  find_library(FDT_LIBRARY fdt)
  find_library(OPENCSD_C_LIBRARY opencsd_c_api)
  find_program(DTC dtc)
  if(TOOL_LIBRARIES_FOUND AND FDT_LIBRARY AND OPENCSD_C_LIBRARY AND DTC)
    add_subdirectory(tools)
    add_subdirectory(platforms)
  else()
    message(WARNING "Building only the library: run tools/quickstart for what the program needs")
  endif()
endif()

include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
  enable_language(CXX)
endif()

# The sanitizers cannot follow SystemC's threads, and Verilator's output is slow to build twice.
if(CMAKE_CXX_COMPILER AND NOT CSSIM_SANITIZE)
  if(CSSIM_SYSTEMC AND PkgConfig_FOUND)
    pkg_check_modules(CSSIM_SYSTEMC_KERNEL IMPORTED_TARGET systemc>=2.3.3)
  endif()
  if(CSSIM_RTL)
    find_package(verilator 5 QUIET)
  endif()
endif()
if(TARGET PkgConfig::CSSIM_SYSTEMC_KERNEL)
  add_subdirectory(models/systemc)
endif()
add_subdirectory(models/package)
include(models/rtl/cssim_rtl.cmake)
add_subdirectory(examples)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
