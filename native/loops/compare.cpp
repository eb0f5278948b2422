// One pass over an output and its golden: verdict, metrics and where the wrong elements lie.
// Blocks that are right take the vector loop; the others are judged element by element.
#include <cmath>
#include <vector>

#include "blocks.h"
#include "reader.h"
#include "spread.h"
#include "tasks.h"

namespace loops {
namespace {

struct Operands {
  const loops_view* got;
  const loops_view* golden;
  const loops_view* mask;
  const loops_view* rows;
  const loops_view* columns;
  loops_bound bound;
};

// A wrong element outranks every right one, and the earlier of two equals stays.
void rank(loops_tally& tally, int64_t position, bool wrong, double score) {
  if (wrong != (tally.wrong.count > 0) ? wrong : score > tally.worst_score) {
    tally.worst = position;
    tally.worst_score = score;
  }
}

template <class ErrorsOrTally>
void add_errors(loops_tally& tally, const ErrorsOrTally& errors) {
  tally.max_abs = std::max(tally.max_abs, errors.max_abs);
  tally.max_rel = std::max(tally.max_rel, errors.max_rel);
  tally.sum_rel += errors.sum_rel;
  tally.sum_squares += errors.sum_squares;
  tally.zero_misses += errors.zero_misses;
}

void merge(loops_tally& tally, const loops_tally& later, int axes) {
  rank(tally, later.worst, later.wrong.count > 0, later.worst_score);
  add_errors(tally, later);
  tally.judged += later.judged;
  tally.nan_goldens += later.nan_goldens;
  tally.wrong_zeros += later.wrong_zeros;
  tally.wrong_nans += later.wrong_nans;
  loops::merge(tally.wrong, later.wrong, axes);
}

class Comparer {
 public:
  Comparer(const Operands& operands, loops_tally& tally)
      : got_(operands.got),
        golden_(operands.golden),
        mask_(operands.mask),
        rows_(operands.rows),
        columns_(operands.columns),
        bound_(operands.bound),
        tally_(tally),
        recorder_(*operands.got, tally.wrong) {}

  void compare(int64_t start, int count) {
    const bool integers = !is_float(got_.type());
    Block block{start, count};
    block.got_remainders = integers ? got_.remainders(start, count) : nullptr;
    block.golden_remainders = integers ? golden_.remainders(start, count) : nullptr;
    block.got = got_.doubles(start, count);
    block.golden = golden_.doubles(start, count);
    block.masked = mask_.flags(start, count);
    if (!block.got_remainders && !block.golden_remainders && !rows_.present()) {
      if (!block.masked && accept_whole(block)) return;
      if (accept_settled(block)) return;
    }
    block.rounded = rounded(block);
    judge_each(block);
  }

 private:
  struct Block {
    int64_t start;
    int count;
    const double* got = nullptr;
    const double* golden = nullptr;
    const double* rounded = nullptr;
    const double* got_remainders = nullptr;
    const double* golden_remainders = nullptr;
    const uint8_t* masked = nullptr;
  };

  // An integer output's golden is never rounded: 2.5 matches neither 2 nor 3.
  const double* rounded(const Block& block) {
    const Type type = got_.type();
    if (!is_float(type) || type == Type::kFp64 || type == golden_.type()) return block.golden;
    SIMD_DISPATCH(encode)(type, block.golden, block.count, encoded_);
    SIMD_DISPATCH(decode)(type, encoded_, block.count, rounded_);
    return rounded_;
  }

  bool accept_settled(Block block) {
    SIMD_DISPATCH(settle)(block.got, block.golden, block.masked, block.count, settled_);
    if (settled_.masked == block.count) return true;
    block.got = settled_.got;
    block.golden = settled_.golden;
    if (settled_.masked + settled_.nans + settled_.infinities == 0 || !accept_whole(block)) return false;
    tally_.judged -= settled_.masked;
    tally_.nan_goldens += settled_.nans;
    tally_.zero_misses += settled_.nans + settled_.infinities;
    return true;
  }

  bool accept_whole(const Block& block) {
    const double* const exact = bound_.exact ? rounded(block) : nullptr;
    const Measured measured =
        SIMD_DISPATCH(measure)(block.got, block.golden, exact, block.count, bound_, tally_.worst_score);
    if (!measured.all_right) return false;
    if (measured.worst >= 0 && block.masked && block.masked[measured.worst]) return false;
    if (measured.worst >= 0) rank(tally_, block.start + measured.worst, false, measured.worst_score);
    add_errors(tally_, measured.errors);
    tally_.judged += block.count;
    return true;
  }

  double tolerance(double golden, double least) const {
    const uint64_t kept = bound_.binade ? kExponentBits : kMagnitudeBits;
    return std::max(bound_.atol + bound_.rtol * bit_cast<double>(bit_cast<uint64_t>(golden) & kept), least);
  }

  void judge_each(const Block& block) {
    const double* const rows = rows_.present() ? rows_.doubles(block.start, block.count) : nullptr;
    const double* const columns = rows ? columns_.doubles(block.start, block.count) : nullptr;
    for (int i = 0; i < block.count; ++i) {
      if (block.masked && block.masked[i]) continue;
      ++tally_.judged;
      if (std::isfinite(block.got[i]) && std::isfinite(block.golden[i])) {
        judge_finite(block, i, rows ? bound_.least * rows[i] * columns[i] : bound_.least);
      } else {
        judge_special(block, i, bound_.least);
      }
    }
  }

  void judge_finite(const Block& block, int i, double least) {
    const double golden = block.golden[i];
    const double remainder = (block.got_remainders ? block.got_remainders[i] : 0) -
                             (block.golden_remainders ? block.golden_remainders[i] : 0);
    const double error = std::fabs((block.got[i] - golden) + remainder);
    const double allowed = tolerance(golden, least);
    tally_.zero_misses += misses_zero(block, i, allowed);
    const bool wrong = bound_.exact ? block.got[i] != block.rounded[i] || remainder != 0 : error > allowed;
    const double score = bound_.exact || error == 0 || std::isinf(error) ? error : error / allowed;
    record(block, i, wrong, score, error, error / (std::fabs(golden) + kRelativeGuard));
  }

  // The rounded golden is what an overflow gives, so one comparison covers NaN, infinity and overflow.
  void judge_special(const Block& block, int i, double least) {
    const double got = block.got[i];
    const double golden = block.golden[i];
    const bool right = got == block.rounded[i] || (std::isnan(got) && std::isnan(block.rounded[i]));
    const double error = right ? 0 : kInfinity;
    tally_.nan_goldens += std::isnan(golden);
    tally_.zero_misses += !std::isfinite(golden) || misses_zero(block, i, tolerance(golden, least));
    record(block, i, !right, error, error, error);
  }

  bool misses_zero(const Block& block, int i, double allowed) const {
    return bound_.exact ? block.rounded[i] != 0 : std::fabs(block.golden[i]) > allowed;
  }

  void record(const Block& block, int i, bool wrong, double score, double error, double relative) {
    add_errors(tally_, Errors{error, relative, relative, error * error, 0});
    rank(tally_, block.start + i, wrong, score);
    if (!wrong) return;
    tally_.wrong_zeros += block.got[i] == 0;
    tally_.wrong_nans += std::isnan(block.got[i]);
    recorder_.add(block.start + i);
  }

  Reader got_, golden_, mask_, rows_, columns_;
  const loops_bound bound_;
  loops_tally& tally_;
  SpreadRecorder recorder_;
  Settled settled_;
  alignas(64) char encoded_[kBlock * sizeof(float)];
  alignas(64) double rounded_[kBlock];
};

loops_tally empty_tally() {
  loops_tally tally{};
  tally.worst = -1;
  tally.worst_score = -1;
  return tally;
}

}  // namespace
}  // namespace loops

int loops_compare(const loops_view* got, const loops_view* golden, const loops_view* mask,
                  const loops_view* rows, const loops_view* columns, const loops_bound* bound,
                  loops_tally* tally) {
  using namespace loops;
  return status_of([&] {
    const Operands operands{got, golden, mask, rows, columns, *bound};
    const Tasks tasks(element_count(*got));
    std::vector<loops_tally> parts(tasks.count());
    tasks.run([&](int task, int64_t begin, int64_t end) {
      loops_tally part = empty_tally();
      Comparer comparer(operands, part);
      for_blocks(begin, end, [&](int64_t start, int count) { comparer.compare(start, count); });
      parts[task] = part;
    });
    *tally = empty_tally();
    for (const loops_tally& part : parts) merge(*tally, part, got->rank);
  });
}
