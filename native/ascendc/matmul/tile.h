// The arithmetic of the Matmul class: one tile of C at a time, straight from global memory.
// It sums in the order of Mmad, but leaves L1 and L0 out.
#pragma once

#include <optional>
#include <vector>

#include "input.h"
#include "sizes.h"

namespace ascendc {

struct Range {
    int64_t first = 0, count = 0;

    int64_t end() const { return first + count; }
    bool operator==(const Range& other) const { return first == other.first && count == other.count; }
};

// A or B. Its lines are the rows of A, or the columns of B.
struct Factor {
    MatmulInput input;
    Type type;
    bool has_lines_as_rows;  // in memory
    bool is_nz;
    int64_t pitch;  // the elements of a row; in NZ, the rows of a column of fractals
};

enum class Hf32 : uint8_t { off, ties_to_even, ties_to_zero };

// Some lines of a factor as floats, with the same k of `group` lines side by side.
class Panel {
public:
    explicit Panel(int64_t group) : group_(group) {}

    // Does nothing if it holds these already.
    void load(const Instruction& instruction, const Factor& factor, Range lines, Range depth, Hf32 hf32);
    void forget() { lines_ = {}; }

    const float* at(int64_t line, int64_t k) const { return &values_[index_of(line, k)]; }
    int64_t depth() const { return depth_.count; }

    std::vector<Junk> junk;  // of each line

private:
    int64_t index_of(int64_t line, int64_t k) const { return (line / group_ * depth_.count + k) * group_ + line % group_; }
    void place(const float* from, int64_t line, int64_t k, int64_t count, bool is_along_k);

    const int64_t group_;
    Range lines_, depth_;
    std::vector<float> values_;
};

// Where a tile goes, in elements.
struct Placement {
    int64_t first;
    int64_t pitch;      // between rows; in NZ, between columns of fractals
    int64_t width = 0;  // of a fractal; 0 for ND
};

struct Conversion {
    Type to;
    std::optional<uint64_t> scale;
    std::vector<uint64_t> scales;  // or one for each column
};

class Sums {
public:
    void start(Type type, int64_t rows, int64_t columns);
    void add_bias(const Instruction& instruction, const MatmulInput& bias, Type type);
    void add(const Panel& left, const Panel& right);
    bool has_shape(int64_t rows, int64_t columns) const { return rows == rows_ && columns == columns_; }

    void store(const Instruction& instruction, const Global& target, int argument, Placement place, const Conversion& conversion) const;
    void store(const Instruction& instruction, Tensor target, Placement place, const Conversion& conversion) const;

private:
    // Calls store(offset in bytes, bytes, junk_of(element)) for each run of neighbours in the destination.
    template <class Store>
    void each_run(const Core& core, Placement place, const Conversion& conversion, Store store) const;
    void convert(uint8_t* to, int64_t row, Range columns, const Conversion& conversion) const;

    Type type_ = Type::float32;
    int64_t rows_ = 0, columns_ = 0, pitch_ = 0;
    std::vector<float> values_;  // or the bits of int32_t
    std::vector<Junk> row_junk_, column_junk_;
    bool has_junk_ = false;
};

}  // namespace ascendc
