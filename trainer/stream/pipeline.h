// Turns blocks into batches on several threads, and gives them out in order.
//
// Each thread has a lane: it reads a block, under a lock, and works through it
// into a bounded queue of its own. The consumer takes from the lanes in the
// order in which they read. No core idles, whichever stage is slowest: workers
// decompress before they parse, and are on call for the consumer while their
// queues are full; the consumer works its lane when its next batch is not
// ready.

#ifndef FTRL_TRAINER_STREAM_PIPELINE_H_
#define FTRL_TRAINER_STREAM_PIPELINE_H_

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "io/base/thread_pool.h"
#include "io/files/byte_source.h"
#include "io/reader/block_reader.h"
#include "trainer/stream/parse_worker.h"

namespace ftrl {

// Only the thread that made it may call it.
class Pipeline {
 public:
  // Sees each block as it is read, before any lane does. Calls come in order,
  // from any thread.
  using BlockCallback = std::function<void(const Block&)>;

  // `reader` must outlive the pipeline. `workers` may be 0, and it does with
  // fewer if the system has no more threads. `tap` may be null.
  Pipeline(BlockReader& reader, WorkerOptions options, int workers,
           BlockCallback on_block);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() { Close(); }

  // It throws what a worker did.
  Flow Next(Batch*& batch);
  // Ends the workers.
  void Close();

  // The workers. They can take a job between two calls of Next.
  ThreadPool& pool() { return pool_; }

  // These need Close.
  std::vector<int64_t> MatchedCrosses() const;
  double seconds_reading() const {
    return seconds_reading_ + reader_.seconds_helping();
  }

 private:
  struct WorkerState {
    WorkerState(const SharedSchema& schema, const WorkerOptions& options)
        : worker(schema, options) {}

    ParseWorker worker;  // Only its thread uses this and `batches_in_block`.
    size_t batches_in_block = 0;
    // Guarded by `mutex_`.
    std::deque<std::unique_ptr<Batch>> queue;
    std::vector<std::unique_ptr<Batch>> spare;
    size_t capacity = 8;
  };

  void Work(int worker);
  // These two need `mutex_`.
  bool HasWork(const WorkerState& state) const;
  void DismissWorkers(bool all);
  // Makes one batch, after reading a block if need be. `lock` holds `mutex_`,
  // which is released meanwhile. kIdle means that no block came.
  Flow Produce(WorkerState& state, std::unique_lock<std::mutex>& lock);
  Flow Read(WorkerState& state);
  // Returns false if the consumer had better leave the reading to a worker.
  bool LockToRead(const WorkerState& state,
                  std::unique_lock<std::mutex>& reading);

  const WorkerOptions options_;
  std::deque<WorkerState> states_;  // The first is the consumer's.
  bool has_pipe_ = false;
  const BlockCallback on_block_;

  std::mutex read_mutex_;  // Guards the next four. Taken before `mutex_`.
  BlockReader& reader_;
  double seconds_reading_ = 0;
  bool input_is_flowing_ = true;  // The last read did not wait for its bytes.
  bool lost_block_ = false;       // To an exception, so none may follow.

  std::mutex mutex_;
  std::condition_variable ready_;
  std::deque<WorkerState*> order_;  // One for each block that is not used up.
  // No more blocks will be read. Written under `mutex_`.
  std::atomic<bool> ended_ = false;
  bool closing_ = false;

  std::unique_ptr<Batch> current_;
  WorkerState* current_owner_ = nullptr;
  ThreadPool pool_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_PIPELINE_H_
