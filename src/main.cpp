#include "cli/app.hpp"

#include <malloc.h>

int main(int argc, char** argv) {
    // Growing the heap in the default small steps costs a short command a tenth of its time.
    mallopt(M_TOP_PAD, 4 << 20); // NOLINT(concurrency-mt-unsafe): no other thread exists yet
    return rigup::cli::run_app({argv + 1, argv + argc});
}
