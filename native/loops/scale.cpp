// The typical magnitude of a golden, for the `auto` rule. docs/precision.md gives the reasoning.
#include <cmath>

#include "blocks.h"
#include "reader.h"
#include "tasks.h"

namespace loops {
namespace {

constexpr int kSamples = 512;       // pins the quantile to about 6%
constexpr int kLineSamples = 64;    // about 20%, which the rule's headroom absorbs
constexpr int kFewestSamples = 16;  // with fewer, a sparse golden is searched from its start
constexpr int kFewestOfASign = 3;   // fewer say nothing about a line
constexpr int kFillerShare = 16;    // a value that takes over a 16th of the sample is a mask or a padding
// Below the median, so that huge values in half of the elements do not reach it.
constexpr double kQuantile = 0.4;
constexpr double kQuantileToDeviation = 1.9;  // for normal data, that quantile of |g| is 0.524 deviations

class Sample {
 public:
  explicit Sample(double limit) : limit_(limit) {}

  int size() const { return size_; }

  void add(double magnitude) {
    // Cutting to fp32's precision makes -1e9 plus a small score one repeated value.
    constexpr uint64_t kKept = ~uint64_t{0} << 29;
    if (magnitude > 0 && magnitude < limit_ && size_ < kSamples) {
      values_[size_++] = bit_cast<double>(bit_cast<uint64_t>(magnitude) & kKept);
    }
  }

  double scale() {
    if (size_ == 0) return 0;
    std::sort(values_, values_ + size_);
    // Counting fillers once must only ever lower the scale: the repeated value may be the real data.
    const double with_fillers = quantile();
    count_fillers_once();
    return std::min(kQuantileToDeviation * std::min(with_fillers, quantile()), limit_);
  }

 private:
  double quantile() const { return values_[static_cast<int>(kQuantile * (size_ - 1))]; }

  void count_fillers_once() {
    int kept = 0;
    for (int i = 0, run = 1; i < size_; i += run) {
      for (run = 1; i + run < size_ && values_[i + run] == values_[i];) ++run;
      const int copies = run * kFillerShare > size_ ? 1 : run;
      std::fill_n(values_ + kept, copies, double{values_[i]});
      kept += copies;
    }
    size_ = kept;
  }

  double limit_;
  double values_[kSamples];
  int size_ = 0;
};

// A golden with its masked elements read as zero, which no sample takes.
class Golden {
 public:
  Golden(const loops_view* values, const loops_view* mask) : values_(values), mask_(mask) {}

  // Visits up to `wanted` elements of a range: one from a random place in each of as many equal parts,
  // so that no period of the shape can line up with the sample.
  template <class Visit>
  void sample(int64_t begin, int64_t length, int wanted, Visit visit) {
    if (length <= wanted) return scan(begin, static_cast<int>(length), visit);
    for (int i = 0; i < wanted; ++i) {
      const int64_t from = length * i / wanted;
      const int64_t width = length * (i + 1) / wanted - from;
      scan(begin + from + static_cast<int64_t>(random_bits(begin, i) % width), 1, visit);
    }
  }

  template <class Visit>
  void scan(int64_t start, int count, Visit visit) {
    const uint8_t* const masked = mask_.flags(start, count);
    const double* const values = values_.doubles(start, count);
    for (int i = 0; i < count; ++i) visit(masked && masked[i] ? 0 : values[i]);
  }

 private:
  Reader values_, mask_;
};

double tensor_scale(Golden& golden, int64_t elements, double limit) {
  Sample sample(limit);
  const auto add = [&](double value) { sample.add(std::fabs(value)); };
  golden.sample(0, elements, kSamples, add);
  if (elements > kSamples && sample.size() < kFewestSamples) {
    for (int64_t start = 0; start < elements && sample.size() < kSamples; start += kBlock) {
      golden.scan(start, static_cast<int>(std::min<int64_t>(kBlock, elements - start)), add);
    }
  }
  return sample.scale();
}

// Only large terms of both signs can cancel, so a line is as large as the smaller of its two sides.
double line_scale(Golden& golden, int64_t begin, int64_t length, double limit) {
  Sample positive(limit), negative(limit);
  golden.sample(begin, length, kLineSamples,
                [&](double value) { (value > 0 ? positive : negative).add(std::fabs(value)); });
  if (std::min(positive.size(), negative.size()) < kFewestOfASign) return 0;
  return std::min(positive.scale(), negative.scale());
}

}  // namespace
}  // namespace loops

using namespace loops;

int loops_scale(const loops_view* golden, const loops_view* mask, double limit, double* scale) {
  Golden values(golden, mask);
  const int64_t elements = element_count(*golden);
  *scale = elements > 0 ? tensor_scale(values, elements, limit) : 0;
  return 0;
}

int loops_line_scales(const loops_view* golden, const loops_view* mask, int64_t length, double limit,
                      double* scales) {
  return status_of([&] {
    Tasks(element_count(*golden)).run([&](int, int64_t begin, int64_t end) {
      Golden values(golden, mask);
      for (int64_t line = (begin + length - 1) / length; line * length < end; ++line) {
        scales[line] = line_scale(values, line * length, length, limit);
      }
    });
  });
}
