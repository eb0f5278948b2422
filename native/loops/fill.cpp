// Fills and conversions. Element i of a fill depends only on the key and on i.
#include "blocks.h"
#include "reader.h"
#include "tasks.h"

namespace loops {
namespace {

__extension__ typedef unsigned __int128 Uint128;

void* element(const loops_view& target, int64_t position) {
  return reinterpret_cast<char*>(target.data) + position * size_of(static_cast<Type>(target.type));
}

// Uniform in [0, span], by Lemire's multiplication, redrawing the few values that would bias it.
uint64_t draw_up_to(uint64_t key, int64_t position, uint64_t span) {
  const uint64_t bits = random_bits(key, position);
  const uint64_t choices = span + 1;
  if (choices == 0) return bits;
  Uint128 product = Uint128{bits} * choices;
  if (static_cast<uint64_t>(product) < choices) {
    for (uint64_t attempt = 0; static_cast<uint64_t>(product) < -choices % choices; ++attempt) {
      product = Uint128{random_bits(bits, attempt)} * choices;
    }
  }
  return static_cast<uint64_t>(product >> 64);
}

// Of the two doubles round a long integer, the odd one rounds on as the integer itself would.
double round_to_odd(double nearest, double remainder) {
  if (remainder == 0 || bit_cast<uint64_t>(nearest) % 2 == 1) return nearest;
  return __builtin_nextafter(nearest, remainder * kInfinity);
}

void convert_block(Reader& source, int64_t start, int count, const loops_view& target) {
  const Type type = static_cast<Type>(target.type);
  void* const to = element(target, start);
  if (type == Type::kFp64) {
    return SIMD_DISPATCH(decode)(source.type(), source.raw(start, count), count, static_cast<double*>(to));
  }
  const double* const remainders = source.remainders(start, count);
  const double* values = source.doubles(start, count);
  double odd[kBlock];
  if (remainders) {
    for (int i = 0; i < count; ++i) odd[i] = round_to_odd(values[i], remainders[i]);
    values = odd;
  }
  SIMD_DISPATCH(encode)(type, values, count, to);
}

}  // namespace
}  // namespace loops

using namespace loops;

int loops_convert(const loops_view* source, const loops_view* target) {
  return status_of([&] {
    Tasks(element_count(*target)).run([&](int, int64_t begin, int64_t end) {
      Reader reader(source);
      for_blocks(begin, end, [&](int64_t start, int count) { convert_block(reader, start, count, *target); });
    });
  });
}

int loops_uniform_floats(uint64_t key, double low, double high, double least, double most,
                         const loops_view* target) {
  const Type type = static_cast<Type>(target->type);
  const uint64_t mixed = random_bits(key, 0);
  const auto fill_block = [=](int64_t start, int count) {
    SIMD_DISPATCH(draw)(mixed, start, count, type, {low, high, least, most}, element(*target, start));
  };
  return status_of([&] {
    Tasks(element_count(*target)).run([&](int, int64_t begin, int64_t end) {
      for_blocks(begin, end, fill_block);
    });
  });
}

int loops_uniform_integers(uint64_t key, uint64_t low, uint64_t span, const loops_view* target) {
  const Type type = static_cast<Type>(target->type);
  const uint64_t mixed = random_bits(key, 0);
  const uint64_t kept = type == Type::kInt4 ? 0xF : ~uint64_t{0};
  return status_of([&] {
    Tasks(element_count(*target)).run([&](int, int64_t begin, int64_t end) {
      with_word(size_of(type), [=](auto word) {
        using Word = decltype(word);
        Word* const to = reinterpret_cast<Word*>(target->data);
        for (int64_t i = begin; i < end; ++i) {
          to[i] = static_cast<Word>((low + draw_up_to(mixed, i, span)) & kept);
        }
      });
    });
  });
}
