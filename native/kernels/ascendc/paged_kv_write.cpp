// Appends the keys and values of a ragged batch to a paged cache. Sequence s owns the tokens from offsets[s] to
// offsets[s + 1], has cached[s] in the cache already, and finds its pages in row s of the table.
#include "kernel_operator.h"
#include "tiles.h"

namespace kernels {

// Moves runs of bytes through UB. Any dtype of two bytes or more is a whole number of these words.
class Mover {
 public:
  using Words = AscendC::GlobalTensor<uint16_t>;

  __aicore__ inline explicit Mover(AscendC::TPipe& pipe) {
    pipe.InitBuffer(tiles_, kBuffers, kTile * sizeof(uint16_t));
  }

  __aicore__ inline void Move(const Words& to, const Words& from, int64_t words) {
    for (int64_t start = 0; start < words; start += kTile) {
      const int32_t count = Least(kTile, words - start);
      CopyIn(tiles_, from[start], count);
      CopyOut(tiles_, to[start], count);
    }
  }

 private:
  static constexpr int32_t kTile = 16 << 10;
  AscendC::TQueBind<AscendC::TPosition::VECIN, AscendC::TPosition::VECOUT, 1> tiles_;
};

}  // namespace kernels

// `pages_per_row` is the table's width. Blocks share the tokens evenly, however the sequences cut them.
extern "C" __global__ __aicore__ void paged_kv_write(GM_ADDR key, GM_ADDR value, GM_ADDR key_cache,
                                                     GM_ADDR value_cache, GM_ADDR offsets, GM_ADDR cached,
                                                     GM_ADDR table, int64_t tokens, int64_t pages_per_row,
                                                     int64_t page_size, int64_t token_bytes) {
  using namespace kernels;
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  AscendC::TPipe pipe;
  Mover mover(pipe);
  const auto starts = InGlobalMemory<int32_t>(offsets);
  const auto lengths = InGlobalMemory<int32_t>(cached);
  const auto pages = InGlobalMemory<int32_t>(table);
  const int64_t words = token_bytes / sizeof(uint16_t);
  const Share own = BlockShare(tokens);
  int64_t sequence = 0;
  for (int64_t token = own.begin; token < own.end;) {
    while (starts.GetValue(sequence + 1) <= token) ++sequence;
    const int64_t position = lengths.GetValue(sequence) + token - starts.GetValue(sequence);
    const int64_t page = pages.GetValue(sequence * pages_per_row + position / page_size);
    const int64_t slot = page * page_size + position % page_size;
    // Tokens lie side by side up to the end of their page, their sequence or this block's share.
    const int64_t end = Least(own.end, starts.GetValue(sequence + 1));
    const int64_t run = Least(page_size - position % page_size, end - token);
    mover.Move(InGlobalMemory<uint16_t>(key_cache)[slot * words], InGlobalMemory<uint16_t>(key)[token * words],
               run * words);
    mover.Move(InGlobalMemory<uint16_t>(value_cache)[slot * words],
               InGlobalMemory<uint16_t>(value)[token * words], run * words);
    token += run;
  }
}
