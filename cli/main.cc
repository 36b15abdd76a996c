#include "cli/signals.h"

int main(int argc, char** argv) {
  return ftrl::RunAsProcess({argv + 1, argv + argc});
}
