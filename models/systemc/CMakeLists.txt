file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(cssim_systemc STATIC ${sources})
add_library(cssim::systemc ALIAS cssim_systemc)
set_target_properties(cssim_systemc PROPERTIES OUTPUT_NAME cssim-systemc EXPORT_NAME systemc
  INTERPROCEDURAL_OPTIMIZATION OFF)
target_include_directories(cssim_systemc PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(cssim_systemc PUBLIC cxx_std_17)
target_link_libraries(cssim_systemc PUBLIC cssim::cssim PkgConfig::CSSIM_SYSTEMC_KERNEL)
cssim_strict(cssim_systemc)
