# One library a folder. A folder may include only the folders that it lists, so dependencies point one way.
function(rigup_folder folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES")
  string(REPLACE "/" "_" name "rigup_${folder}")
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  add_library(${name} STATIC ${sources})

  set(view "${CMAKE_CURRENT_BINARY_DIR}/include/${name}")
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY "${view}/${parent}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/${folder}" "${view}/${folder}" SYMBOLIC)
  target_include_directories(${name} PUBLIC "${view}")

  list(TRANSFORM arg_USES PREPEND rigup_)
  list(TRANSFORM arg_USES REPLACE "/" "_")
  target_link_libraries(${name} PUBLIC ${arg_USES} PRIVATE ${arg_LIBRARIES})
endfunction()

rigup_folder(base LIBRARIES ${archive_libraries} libdeflate::libdeflate_shared LibLZMA::LibLZMA OpenSSL::Crypto PkgConfig::isal
                            PkgConfig::zstd spdlog::spdlog yaml-cpp::yaml-cpp)
target_link_libraries(rigup_base PUBLIC fmt::fmt Threads::Threads)
target_include_directories(rigup_base SYSTEM PUBLIC ${MSGPACK_INCLUDE_DIR})
target_compile_definitions(rigup_base PUBLIC RIGUP_VERSION="${PROJECT_VERSION}")

rigup_folder(net USES base LIBRARIES OpenSSL::SSL ${CMAKE_DL_LIBS})
target_include_directories(rigup_net SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
target_compile_definitions(rigup_net PRIVATE RIGUP_DEFAULT_CONDA="${RIGUP_DEFAULT_CONDA}"
                                             RIGUP_DEFAULT_PYPI="${RIGUP_DEFAULT_PYPI}")

rigup_folder(lock USES base LIBRARIES nlohmann_json::nlohmann_json)
rigup_folder(store USES lock net)
rigup_folder(recipe USES base)
include(${PROJECT_SOURCE_DIR}/cmake/shipped-recipes.cmake)
rigup_folder(toolkits USES recipe)
rigup_folder(solve USES base LIBRARIES PkgConfig::solv)
rigup_folder(sources/conda USES lock net solve LIBRARIES simdjson::simdjson)
target_compile_options(rigup_sources_conda PRIVATE -fopenmp-simd)
rigup_folder(sources/wheel USES lock net LIBRARIES simdjson::simdjson tomlplusplus::tomlplusplus)
rigup_folder(sources/archive USES lock net LIBRARIES simdjson::simdjson)
rigup_folder(tree USES store LIBRARIES nlohmann_json::nlohmann_json)
rigup_folder(oci USES net LIBRARIES nlohmann_json::nlohmann_json)
rigup_folder(rootfs USES oci store)
rigup_folder(sandbox USES rootfs)
rigup_folder(outputs USES oci tree)
rigup_folder(handoff USES outputs toolkits LIBRARIES simdjson::simdjson)
rigup_folder(provision USES handoff sandbox sources/archive sources/conda sources/wheel LIBRARIES tomlplusplus::tomlplusplus)
rigup_folder(resolve USES provision)
rigup_folder(cli USES resolve LIBRARIES CLI11::CLI11 nlohmann_json::nlohmann_json)
# CLI11 takes longer to compile than all the commands.
set_source_files_properties(cli/parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(rigup main.cpp)
target_link_libraries(rigup PRIVATE rigup_cli)
