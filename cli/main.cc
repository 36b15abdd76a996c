#include "cli/program.h"

int main(int argc, char** argv) {
  return ftrl::RunProgram({argv + 1, argv + argc});
}
