// Trains on the file in the first argument, and saves the model to the second.

#include <iostream>

#include "trainer/commands.h"

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  ftrl::TrainRequest request;
  request.add_files(argv[1]);
  request.mutable_input()->add_bucket("price");
  request.set_output(argv[2]);

  ftrl::Observer quiet;
  const ftrl::StopFlag stop = false;
  const absl::StatusOr<ftrl::Summary> summary =
      ftrl::Train(request, {quiet, stop});
  if (!summary.ok()) {
    std::cerr << summary.status().message() << "\n";
    return 1;
  }
  std::cout << std::hex << summary->fingerprint.value_or(0) << "\n";
}
