#include <malloc.h>

#include "cli/command_line.h"

int main(int argc, char** argv) {
  // Each run has a new thread. With a heap for each, what one frees is of no use to the next.
  mallopt(M_ARENA_MAX, 2);
  return vramscope::runCommandLine({argv + 1, argv + argc});
}
