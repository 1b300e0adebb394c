file(GLOB sources CONFIGURE_DEPENDS core/*.c links/*.c sinks/*.c sources/*.c)
add_library(cssim_models STATIC ${sources})
target_include_directories(cssim_models PUBLIC include PRIVATE .)
target_compile_definitions(cssim_models PRIVATE CSSIM_VERSION="${PROJECT_VERSION}")
# The umbrella header makes the public functions visible, and all else stays hidden.
target_compile_options(cssim_models PRIVATE -fno-semantic-interposition
  "SHELL:-include cssim/cssim.h")
cssim_strict(cssim_models)
