// Parses blocks into batches on several threads, and returns them in input
// order.
//
// Each thread has a ParseWorker. It reads a block under a lock, and parses it
// into a bounded queue of its own. The consumer takes batches from the queues
// in the order in which the blocks were read.
//
// No core is idle, whichever stage is slowest. Helper threads decompress first,
// then parse, and are available for the consumer's jobs while their queues are
// full. The consumer parses too when its next batch is not ready.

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

// Only the consumer, which is the thread that created it, may call its methods.
class Pipeline {
 public:
  // Called with each block before it is parsed. Calls are made one at a time
  // and in order, but from any thread.
  using BlockCallback = std::function<void(const Block&)>;

  // Starts `workers` helper threads (possibly 0), or fewer if the system
  // refuses more. `reader` must outlive the pipeline. `on_block` may be null.
  Pipeline(BlockReader& reader, WorkerOptions options, int workers,
           BlockCallback on_block);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() { Close(); }

  // On kData, sets `batch`, which stays valid until the next call. Returns
  // kIdle rather than wait long for input. Rethrows an exception from a helper
  // thread.
  Flow Next(Batch*& batch);
  // Stops and joins the helper threads. Next must not be called afterwards.
  void Close();

  // Returns the helper threads, which can run a job between two calls of Next.
  ThreadPool& pool() { return pool_; }

  // Returns a count for each cross of the schema, which is positive if any row
  // had the cross. Call it only after Close.
  std::vector<int64_t> MatchedCrosses() const;
  // Returns the time spent reading and decompressing. Call it only after Close.
  double seconds_reading() const {
    return seconds_reading_ + reader_.seconds_helping();
  }

 private:
  struct WorkerState {
    WorkerState(const SharedSchema& schema, const WorkerOptions& options)
        : worker(schema, options) {}

    // Only the worker's own thread uses these two.
    ParseWorker worker;
    size_t batches_in_block = 0;
    // The rest are guarded by `mutex_`.
    std::deque<std::unique_ptr<Batch>> queue;
    std::vector<std::unique_ptr<Batch>> spare;
    size_t capacity = 8;
  };

  // The background task of a helper thread.
  void Work(int worker);
  // Requires `mutex_`.
  bool HasWork(const WorkerState& state) const;
  // Sends available helpers back to parsing: all that have work, or else only
  // those whose queues are at most half full. Requires `mutex_`.
  void DismissWorkers(bool all);
  // Queues one batch, reading a block first if necessary. `lock` must hold
  // `mutex_`, which is released during the work. Returns kIdle if no block
  // arrived.
  Flow Produce(WorkerState& state, std::unique_lock<std::mutex>& lock);
  Flow Read(WorkerState& state);
  // Locks `reading`. Returns false if the consumer should leave the read to a
  // helper thread instead.
  bool LockToRead(const WorkerState& state,
                  std::unique_lock<std::mutex>& reading);

  const WorkerOptions options_;
  std::deque<WorkerState> states_;  // Index 0 is the consumer's.
  bool has_pipe_ = false;
  const BlockCallback on_block_;

  // Guards the next four members. It is locked before `mutex_`.
  std::mutex read_mutex_;
  BlockReader& reader_;
  double seconds_reading_ = 0;
  bool input_is_flowing_ = true;  // The last read did not have to wait.
  // Stays set if a read throws, since no block may follow a lost one.
  bool lost_block_ = false;

  // Guards `order_`, `closing_` and the queues.
  std::mutex mutex_;
  std::condition_variable ready_;
  // The worker of each block that is not fully consumed, in input order.
  std::deque<WorkerState*> order_;
  // Set, under `mutex_`, once no more blocks will be read.
  std::atomic<bool> ended_ = false;
  bool closing_ = false;

  std::unique_ptr<Batch> current_;  // The batch that Next last returned.
  WorkerState* current_owner_ = nullptr;
  ThreadPool pool_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_PIPELINE_H_
