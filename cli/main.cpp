#include "cli/command_line.h"

int main(int argc, char** argv) { return vramscope::runCommandLine({argv + 1, argv + argc}); }
