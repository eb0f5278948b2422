// The shapes, tensors and attributes that a tiling function reads.
#pragma once

#include <initializer_list>
#include <limits>

#include "graph/types.h"
#include "tiling_call.h"

namespace gert {

class Shape {
public:
    static constexpr size_t kMaxDimNum = 25;
    static constexpr int64_t kInvalidDimValue = std::numeric_limits<int64_t>::min();

    Shape() = default;
    Shape(const std::initializer_list<int64_t>& sizes) {
        for (const int64_t size : sizes) AppendDim(size);
    }

    size_t GetDimNum() const { return axes_; }
    void SetDimNum(size_t axes) { axes_ = axes; }
    bool IsScalar() const { return axes_ == 0; }
    void SetScalar() { axes_ = 0; }
    int64_t GetDim(size_t axis) const { return axis < kMaxDimNum ? sizes_[axis] : kInvalidDimValue; }
    const int64_t& operator[](size_t axis) const { return sizes_[axis]; }
    int64_t& operator[](size_t axis) { return sizes_[axis]; }

    void SetDim(size_t axis, int64_t size) {
        if (axis >= kMaxDimNum) return;
        sizes_[axis] = size;
        if (axes_ <= axis) axes_ = axis + 1;
    }
    Shape& AppendDim(int64_t size) {
        SetDim(axes_, size);
        return *this;
    }
    int64_t GetShapeSize() const {
        int64_t elements = 1;
        for (size_t axis = 0; axis < axes_; ++axis) elements *= sizes_[axis];
        return elements;
    }
    bool operator==(const Shape& other) const {
        return axes_ == other.axes_ && __builtin_memcmp(sizes_, other.sizes_, axes_ * sizeof(int64_t)) == 0;
    }
    bool operator!=(const Shape& other) const { return !(*this == other); }

private:
    size_t axes_ = 0;
    int64_t sizes_[kMaxDimNum] = {};
};

class StorageShape {
public:
    StorageShape() = default;
    StorageShape(const std::initializer_list<int64_t>& origin, const std::initializer_list<int64_t>& storage)
        : origin_(origin), storage_(storage) {}

    const Shape& GetShape() const { return origin_; }
    const Shape& GetOriginShape() const { return origin_; }
    const Shape& GetStorageShape() const { return storage_; }
    Shape& MutableShape() { return origin_; }
    Shape& MutableOriginShape() { return origin_; }
    Shape& MutableStorageShape() { return storage_; }
    bool operator==(const StorageShape& other) const { return origin_ == other.origin_ && storage_ == other.storage_; }
    bool operator!=(const StorageShape& other) const { return !(*this == other); }

private:
    Shape origin_, storage_;
};

class StorageFormat {
public:
    explicit StorageFormat(ge::Format format) : format_(format) {}

    ge::Format GetStorageFormat() const { return format_; }
    ge::Format GetOriginFormat() const { return format_ == ge::FORMAT_FRACTAL_NZ ? ge::FORMAT_ND : format_; }

private:
    ge::Format format_;
};

class CompileTimeTensorDesc {
public:
    explicit CompileTimeTensorDesc(const ascendcTilingTensor& given)
        : type_(ge::DataType(given.dtype)), format_(ge::Format(given.format)) {}

    ge::DataType GetDataType() const { return type_; }
    const StorageFormat& GetFormat() const { return format_; }
    ge::Format GetStorageFormat() const { return format_.GetStorageFormat(); }
    ge::Format GetOriginFormat() const { return format_.GetOriginFormat(); }

private:
    ge::DataType type_;
    StorageFormat format_;
};

class Tensor : public CompileTimeTensorDesc {
public:
    explicit Tensor(const ascendcTilingTensor& given) : CompileTimeTensorDesc(given), data_(given.data) {
        fill(shape_.MutableOriginShape(), given.shape);
        fill(shape_.MutableStorageShape(), given.storageShape);
    }

    const StorageShape& GetShape() const { return shape_; }
    const Shape& GetOriginShape() const { return shape_.GetOriginShape(); }
    const Shape& GetStorageShape() const { return shape_.GetStorageShape(); }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    size_t GetSize() const { return size_t(ge::GetSizeInBytes(GetShapeSize(), GetDataType())); }
    const void* GetAddr() const { return data_; }
    template <class T>
    const T* GetData() const {
        return static_cast<const T*>(data_);
    }

private:
    static void fill(Shape& shape, const ascendcList& sizes) {
        for (size_t axis = 0; axis < sizes.size; ++axis) shape.AppendDim(static_cast<const int64_t*>(sizes.items)[axis]);
    }

    StorageShape shape_;
    const void* data_;
};

// These three are views of an ascendcList.
class ContinuousVector : ascendcList {
public:
    size_t GetSize() const { return size; }
    size_t GetCapacity() const { return size; }
    const void* GetData() const { return items; }
};

template <class T>
class TypedContinuousVector : public ContinuousVector {
public:
    const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
};

class ContinuousVectorVector : ascendcList {
public:
    size_t GetSize() const { return size; }
    const ContinuousVector* Get(size_t index) const { return static_cast<const ContinuousVector*>(items) + index; }
};

class RuntimeAttrs {
public:
    explicit RuntimeAttrs(const ascendcList& values) : values_(values) {}

    size_t GetAttrNum() const { return values_.size; }
    template <class T>
    const T* GetAttrPointer(size_t index) const {
        return index < values_.size ? static_cast<const T*>(static_cast<const void* const*>(values_.items)[index]) : nullptr;
    }
    const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
    auto GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
    auto GetListFloat(size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }
    auto GetListListInt(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }

private:
    ascendcList values_;
};

}  // namespace gert
