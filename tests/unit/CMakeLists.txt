find_package(Catch2 3 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(unit-tests ${sources})
target_link_libraries(unit-tests PRIVATE rigup_fleet rigup_host rigup_import rigup_sbom Catch2::Catch2WithMain
                                         nlohmann_json::nlohmann_json PkgConfig::solv)
target_compile_definitions(unit-tests PRIVATE RIGUP_TEST_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
# Assertions expand to much code, and optimizing it takes longer than running it.
target_compile_options(unit-tests PRIVATE -O0)
