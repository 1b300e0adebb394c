file(GLOB sources CONFIGURE_DEPENDS driver/*.c)
add_library(cssim_driver STATIC ${sources})
target_include_directories(cssim_driver PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_compile_options(cssim_driver PRIVATE -ffreestanding)

# It is installed, as <cssim/driver.h>, for any compiler to link.
add_library(cssim::driver ALIAS cssim_driver)
set_target_properties(cssim_driver PROPERTIES OUTPUT_NAME cssim-driver EXPORT_NAME driver
  INTERPROCEDURAL_OPTIMIZATION OFF)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS driver/driver.h driver/system.h)
file(READ driver/driver.h first)
file(READ driver/system.h second)
string(REPLACE "#include \"driver/driver.h\"\n\n" "" second "${second}")
file(CONFIGURE OUTPUT include/cssim/driver.h @ONLY CONTENT
  "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n@first@\n@second@\n#ifdef __cplusplus\n}\n#endif\n")
target_include_directories(cssim_driver INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/include>)
cssim_strict(cssim_driver)

add_subdirectory(examples)
