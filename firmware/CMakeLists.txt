file(GLOB sources CONFIGURE_DEPENDS driver/*.c)
add_library(cssim_driver STATIC ${sources})
target_include_directories(cssim_driver PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_compile_options(cssim_driver PRIVATE -ffreestanding)

# It is installed, as <cssim/driver.h>, for any compiler to link.
add_library(cssim::driver ALIAS cssim_driver)
set_target_properties(cssim_driver PROPERTIES OUTPUT_NAME cssim-driver EXPORT_NAME driver
  INTERPROCEDURAL_OPTIMIZATION OFF)
configure_file(driver/driver.h include/cssim/driver.h COPYONLY)
target_include_directories(cssim_driver INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/include>)
cssim_strict(cssim_driver)
