# Turns recipes/*.yaml and images/*.yaml into the initialisers that src/recipe/shipped.cpp includes.
file(GLOB shipped_recipes CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/recipes/*.yaml" "${PROJECT_SOURCE_DIR}/images/*.yaml")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${shipped_recipes})

set(initialisers "")
foreach(recipe IN LISTS shipped_recipes)
  cmake_path(GET recipe STEM LAST_ONLY name)
  file(READ "${recipe}" text)
  string(APPEND initialisers "{\"${name}\", R\"recipe(${text})recipe\"},\n")
endforeach()

file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/shipped_recipes.inc" CONTENT "@initialisers@" @ONLY)
target_include_directories(rigup_recipe PRIVATE "${PROJECT_BINARY_DIR}/generated")
