#include "cli/app.hpp"

int main(int argc, char** argv) {
    return rigup::cli::run_app({argv + 1, argv + argc});
}
