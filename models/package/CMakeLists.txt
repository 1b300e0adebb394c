# The library as it is installed. Only what cssim/cssim.h and cssim/tree.h declare is exported.
include(CMakePackageConfigHelpers)

add_library(cssim_library SHARED $<TARGET_OBJECTS:cssim_models>)
add_library(cssim::cssim ALIAS cssim_library)
set_target_properties(cssim_library PROPERTIES OUTPUT_NAME cssim EXPORT_NAME cssim
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINKER_LANGUAGE C)
target_include_directories(cssim_library PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/models/include>)
cssim_strict(cssim_library)

set(folder ${PROJECT_SOURCE_DIR}/models/include)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/cssim/cssim.h)
file(STRINGS ${folder}/cssim/cssim.h headers REGEX "^#include \"")
list(TRANSFORM headers REPLACE "#include \"(.*)\"" "${folder}/\\1")
list(APPEND headers ${folder}/cssim/cssim.h ${PROJECT_BINARY_DIR}/firmware/include/cssim/driver.h)
set(targets cssim_library cssim_driver)
set(modules cssim cssim-driver)

set(has_trees FALSE)
if(TARGET cssim_platforms)
  set(has_trees TRUE)
  target_sources(cssim_library PRIVATE ${PROJECT_SOURCE_DIR}/platforms/library/tree.c)
  target_link_libraries(cssim_library PRIVATE cssim_platforms)
  list(APPEND headers ${folder}/cssim/tree.h)
endif()
if(TARGET cssim_systemc)
  list(APPEND targets cssim_systemc)
  list(APPEND modules cssim-systemc)
  install(DIRECTORY ../systemc/include/ TYPE INCLUDE)
endif()

install(FILES ${headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/cssim)
install(TARGETS ${targets} EXPORT cssim INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
set(rtl_folder ${CMAKE_INSTALL_DATADIR}/cssim/rtl)
install(DIRECTORY ../rtl/ DESTINATION ${rtl_folder} PATTERN .clang-tidy EXCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/cssim)
install(EXPORT cssim NAMESPACE cssim:: FILE cssim-targets.cmake DESTINATION ${package_folder})
configure_package_config_file(cssim-config.cmake.in cssim-config.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS rtl_folder)
write_basic_package_version_file(cssim-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cssim-config.cmake
  ${CMAKE_CURRENT_BINARY_DIR}/cssim-config-version.cmake DESTINATION ${package_folder})

# The paths are relative to the file, so that the package works under any prefix.
file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(cssim-systemc_requires "cssim systemc")
set(cssim_description "Cycle-accurate models of Arm CoreSight trace hardware")
set(cssim-driver_description "A freestanding CoreSight driver")
set(cssim-systemc_description "The cssim models as SystemC modules")
foreach(module ${modules})
  set(description ${${module}_description})
  set(requires ${${module}_requires})
  configure_file(module.pc.in ${module}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${module}.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
