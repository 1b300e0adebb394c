file(GLOB sources CONFIGURE_DEPENDS core/*.c links/*.c sinks/*.c sources/*.c)
add_library(cssim_models STATIC ${sources})
target_include_directories(cssim_models PUBLIC include PRIVATE .)
cssim_strict(cssim_models)
