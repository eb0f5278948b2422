// A list of tensors in global memory. Its 64-bit words are the byte offset of the addresses; then for each tensor
// its axes and index (the first has the list's length there) and its sizes; and last the addresses.
#pragma once

#include "tensor.h"

namespace AscendC {

template <class T>
class TensorDesc {
public:
    void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
    uint64_t GetDim() const { return axes_; }
    uint64_t GetIndex() const { return index_; }
    uint64_t GetShape(uint32_t axis) const { return shape_[axis]; }
    T* GetDataPtr() const { return data_; }
    GlobalTensor<T> GetDataObj() const {
        uint64_t bytes = sizeof(T);  // CANN gives this size in bytes
        for (uint32_t axis = 0; axis < axes_; ++axis) bytes *= shape_[axis];
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data_, bytes);
        return tensor;
    }

private:
    friend class ListTensorDesc;

    uint32_t axes_ = 0, index_ = 0;
    uint64_t* shape_ = nullptr;
    T* data_ = nullptr;
};

class ListTensorDesc {
public:
    ListTensorDesc() {}
    ListTensorDesc(void* list, uint32_t = 0, uint32_t = 0) { Init(list); }
    void Init(void* list, uint32_t = 0, uint32_t = 0) { words_ = static_cast<const uint64_t*>(list); }

    uint32_t GetSize() const { return words_[1] >> 32 ? words_[1] >> 32 : (addresses()[-int64_t(record_words())] >> 32) + 1; }

    template <class T>
    T* GetDataPtr(uint32_t index) const {
        return reinterpret_cast<T*>(addresses()[index]);
    }

    template <class T>
    void GetDesc(TensorDesc<T>& tensor, uint32_t index) const {
        tensor.axes_ = words_[1];
        tensor.index_ = index;
        tensor.data_ = GetDataPtr<T>(index);
        for (uint32_t axis = 0; axis < tensor.axes_; ++axis) tensor.shape_[axis] = words_[2 + index * record_words() + axis];
    }

private:
    const uint64_t* addresses() const { return words_ + words_[0] / sizeof(uint64_t); }
    uint32_t record_words() const { return uint32_t(words_[1]) == 0 ? 2 : 1 + uint32_t(words_[1]); }

    const uint64_t* words_ = nullptr;
};

}  // namespace AscendC
