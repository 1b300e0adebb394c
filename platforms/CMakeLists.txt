file(GLOB presets CONFIGURE_DEPENDS presets/*.dts)
file(GLOB includes CONFIGURE_DEPENDS presets/*.dtsi)
add_custom_command(OUTPUT presets.c
  COMMAND ${CMAKE_COMMAND} -DDTC=${DTC} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/presets
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_presets.cmake
  DEPENDS ${presets} ${includes} embed_presets.cmake VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS tree/*.c)
add_library(cssim_platforms STATIC ${sources} presets.c)
target_include_directories(cssim_platforms PUBLIC .)
target_link_libraries(cssim_platforms PUBLIC cssim_models cssim_support ${FDT_LIBRARY})
cssim_strict(cssim_platforms)
