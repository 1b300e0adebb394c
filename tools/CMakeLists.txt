# A QEMU build is named after its adapter's sources, so that a model change never rebuilds it.
file(GLOB adapters CONFIGURE_DEPENDS ../platforms/qemu/*/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${adapters} setup/qemu)
foreach(target user system)
  execute_process(COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/setup/qemu ${target} --id
    OUTPUT_VARIABLE id OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  string(TOUPPER ${target} name)
  set_property(SOURCE support/cache.c APPEND PROPERTY COMPILE_DEFINITIONS CSSIM_QEMU_${name}_ID="${id}")
endforeach()

set(own_folder ${CMAKE_INSTALL_LIBEXECDIR}/cssim)
file(RELATIVE_PATH to_own_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/cssim)
cmake_path(ABSOLUTE_PATH to_own_folder BASE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} NORMALIZE
  OUTPUT_VARIABLE own_build_folder)
set_property(SOURCE support/own_files.c PROPERTY COMPILE_DEFINITIONS
  CSSIM_OWN_FOLDER="${to_own_folder}")

file(GLOB sources CONFIGURE_DEPENDS support/*.c)
add_library(cssim_support STATIC ${sources})
target_include_directories(cssim_support PUBLIC .)
target_compile_definitions(cssim_support PUBLIC _GNU_SOURCE CSSIM_VERSION="${PROJECT_VERSION}")
target_link_libraries(cssim_support PUBLIC PkgConfig::TOOL_LIBRARIES)
cssim_strict(cssim_support)

file(GLOB sources CONFIGURE_DEPENDS boot/*.c checker/*.c explore/*.c formats/*.c machine/*.c record/*.c
  scenario/*.c silicon/*.c verify/*.c)
add_library(cssim_tools STATIC ${sources})
file(GLOB page CONFIGURE_DEPENDS explore/page/*)
set_property(SOURCE explore/page.c PROPERTY OBJECT_DEPENDS ${page})
set_property(SOURCE explore/page.c PROPERTY COMPILE_DEFINITIONS
  CSSIM_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
target_link_libraries(cssim_tools PUBLIC cssim_platforms cssim_driver ${OPENCSD_C_LIBRARY}
  ${CMAKE_DL_LIBS})
cssim_strict(cssim_tools)

# QEMU loads the models for `cssim boot` from this.
file(GLOB sources CONFIGURE_DEPENDS plugin/*.c)
add_library(cssim-plugin MODULE ${sources})
set_target_properties(cssim-plugin PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${own_build_folder})
target_link_libraries(cssim-plugin PRIVATE cssim_tools)
cssim_strict(cssim-plugin)

file(GLOB sources CONFIGURE_DEPENDS cli/*.c)
add_executable(cssim ${sources})
add_dependencies(cssim cssim-plugin)
target_link_libraries(cssim PRIVATE cssim_tools)
cssim_strict(cssim)

add_subdirectory(package)
