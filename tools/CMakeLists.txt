# A QEMU build is named after its adapter's sources, so that a model change never rebuilds it.
file(GLOB adapters CONFIGURE_DEPENDS ../platforms/qemu/*/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${adapters} setup/qemu)
foreach(target user system)
  execute_process(COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/setup/qemu ${target} --id
    OUTPUT_VARIABLE id OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  string(TOUPPER ${target} name)
  set_property(SOURCE support/cache.c APPEND PROPERTY COMPILE_DEFINITIONS CSSIM_QEMU_${name}_ID="${id}")
endforeach()
set_property(SOURCE support/cache.c APPEND PROPERTY COMPILE_DEFINITIONS
  CSSIM_SETUP_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/setup")

file(GLOB sources CONFIGURE_DEPENDS support/*.c)
add_library(cssim_support STATIC ${sources})
target_include_directories(cssim_support PUBLIC .)
target_compile_definitions(cssim_support PUBLIC _GNU_SOURCE CSSIM_VERSION="${PROJECT_VERSION}")
target_link_libraries(cssim_support PUBLIC PkgConfig::TOOL_LIBRARIES)
cssim_strict(cssim_support)

file(GLOB sources CONFIGURE_DEPENDS formats/*.c record/*.c verify/*.c)
add_library(cssim_tools STATIC ${sources})
target_link_libraries(cssim_tools PUBLIC cssim_platforms cssim_driver ${OPENCSD_C_LIBRARY})
cssim_strict(cssim_tools)

file(GLOB sources CONFIGURE_DEPENDS cli/*.c)
add_executable(cssim ${sources})
target_link_libraries(cssim PRIVATE cssim_tools)
cssim_strict(cssim)
