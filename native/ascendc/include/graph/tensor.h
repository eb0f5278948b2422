// The shape that the Get*TmpSize functions take.
#pragma once

#include <vector>

#include "types.h"

namespace ge {

class Shape {
public:
    Shape() {}
    explicit Shape(const std::vector<int64_t>& sizes) : sizes_(sizes) {}

    size_t GetDimNum() const { return sizes_.size(); }
    int64_t GetDim(size_t axis) const { return axis < sizes_.size() ? sizes_[axis] : 0; }
    std::vector<int64_t> GetDims() const { return sizes_; }
    int64_t GetShapeSize() const {
        int64_t size = !sizes_.empty();
        for (const int64_t each : sizes_) size *= each;
        return size;
    }

private:
    std::vector<int64_t> sizes_;
};

}  // namespace ge
