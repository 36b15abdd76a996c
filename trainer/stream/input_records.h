// What a checkpoint remembers of the input files, to notice that they changed.

#ifndef FTRL_TRAINER_STREAM_INPUT_RECORDS_H_
#define FTRL_TRAINER_STREAM_INPUT_RECORDS_H_

#include <string>
#include <vector>

#include "io/files/input_file.h"
#include "io/input.pb.h"
#include "trainer/checkpoint.pb.h"

namespace ftrl {

// Of the bytes from 64 KiB before `begin` up to `end`. Errors name the path.
absl::StatusOr<Excerpt> TakeExcerpt(const std::string& path, uint64_t begin,
                                    uint64_t end);

bool StillHolds(const std::string& path, const Excerpt& excerpt);

// A checksum of the sizes and first 64 KiB of regular files.
absl::StatusOr<uint64_t> DigestOf(const std::vector<InputPath>& files);

// The folders of `input` that give columns of `schema`, as "key=value/" each.
std::string UsedPartitions(const InputPath& input, const Schema& schema);

// Brings `state.inputs` up to date with `state.position`. Files that were
// finished by an earlier call are not read again.
absl::Status RecordInputs(const std::vector<InputPath>& inputs,
                          const Schema& schema, RunState& state);

// Names the first difference between `inputs` and `state.inputs`.
absl::Status CheckInputs(const std::vector<InputPath>& inputs,
                         const Schema& schema, const RunState& state);

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_INPUT_RECORDS_H_
