// What CANN hands to the functions in op_host.
#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "shapes.h"
#include "tiling/platform/platform_ascendc.h"

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

class PlatFormInfos {
public:
    uint32_t GetCoreNum() const { return ascendc::imitated_chip().vectorCores; }
    uint32_t GetCoreNumByType(const std::string& type) const {
        return type == "VectorCore" ? GetCoreNum() : ascendc::imitated_chip().cubeCores;
    }
    void GetLocalMemSize(const LocalMemType& memory, uint64_t& bytes) {
        platform_ascendc::PlatformAscendC(this).GetCoreMemSize(platform_ascendc::CoreMemType(memory), bytes);
        bytes = (bytes + 1023) / 1024 * 1024;  // with what that keeps back
    }
};

}  // namespace fe

namespace ascendc::project {

// The tensors that are present, in the order of the OpDef.
class Tensors {
public:
    explicit Tensors(const ascendcList& given);

    size_t size() const { return tensors_.size(); }
    const gert::Tensor* at(size_t index) const { return index < size() ? &tensors_[index] : nullptr; }
    size_t start_of(size_t parameter) const;
    size_t count_of(size_t parameter) const { return start_of(parameter + 1) - start_of(parameter); }
    const gert::Tensor* of(size_t parameter, size_t member) const {
        return member < count_of(parameter) ? at(start_of(parameter) + member) : nullptr;
    }

private:
    std::vector<gert::Tensor> tensors_;
    std::vector<size_t> parameters_;
};

inline const gert::StorageShape* shape_of(const gert::Tensor* tensor) { return tensor ? &tensor->GetShape() : nullptr; }

}  // namespace ascendc::project

namespace gert {

class AnchorInstanceInfo {
public:
    AnchorInstanceInfo(size_t start, size_t count) : start_(start), count_(count) {}

    size_t GetInstanceStart() const { return start_; }
    size_t GetInstanceNum() const { return count_; }

private:
    size_t start_, count_;
};

// A plain index counts the tensors that are present. Those of GetOptional*, GetRequired* and GetDynamic* count the OpDef's.
class ExtendedKernelContext {
public:
    using Desc = CompileTimeTensorDesc;

    ExtendedKernelContext(const ascendcTilingRequest& request, size_t input_parameters, size_t output_parameters);

    const char* GetNodeName() const { return name_; }
    const char* GetNodeType() const { return name_; }
    const RuntimeAttrs* GetAttrs() const { return &attributes_; }
    fe::PlatFormInfos* GetPlatformInfo() const { return &platform_; }

    size_t GetComputeNodeInputNum() const { return inputs_.size(); }
    size_t GetComputeNodeOutputNum() const { return outputs_.size(); }
    const Desc* GetInputDesc(size_t index) const { return inputs_.at(index); }
    const Desc* GetOutputDesc(size_t index) const { return outputs_.at(index); }
    const Desc* GetOptionalInputDesc(size_t parameter) const { return inputs_.of(parameter, 0); }
    const Desc* GetRequiredInputDesc(size_t parameter) const { return inputs_.of(parameter, 0); }
    const Desc* GetDynamicInputDesc(size_t parameter, size_t member) const { return inputs_.of(parameter, member); }
    const Tensor* GetInputTensor(size_t index) const { return inputs_.at(index); }
    const Tensor* GetOptionalInputTensor(size_t parameter) const { return inputs_.of(parameter, 0); }
    const Tensor* GetRequiredInputTensor(size_t parameter) const { return inputs_.of(parameter, 0); }
    const Tensor* GetDynamicInputTensor(size_t parameter, size_t member) const { return inputs_.of(parameter, member); }
    const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t parameter) const { return find(input_places_, parameter); }
    const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t parameter) const { return find(output_places_, parameter); }

    // The context is its own ComputeNodeInfo.
    const ExtendedKernelContext* GetComputeNodeInfo() const { return this; }
    size_t GetInputsNum() const { return inputs_.size(); }
    size_t GetOutputsNum() const { return outputs_.size(); }
    size_t GetIrInputsNum() const { return input_places_.size(); }
    const AnchorInstanceInfo* GetInputInstanceInfo(size_t parameter) const { return GetIrInputInstanceInfo(parameter); }
    const AnchorInstanceInfo* GetOutputInstanceInfo(size_t parameter) const { return GetIrOutputInstanceInfo(parameter); }

protected:
    ascendc::project::Tensors inputs_, outputs_;

private:
    static const AnchorInstanceInfo* find(const std::vector<AnchorInstanceInfo>& places, size_t parameter) {
        return parameter < places.size() ? &places[parameter] : nullptr;
    }

    const char* name_;
    RuntimeAttrs attributes_;
    std::vector<AnchorInstanceInfo> input_places_, output_places_;
    mutable fe::PlatFormInfos platform_;
};

using ComputeNodeInfo = ExtendedKernelContext;

class TilingData {
public:
    TilingData(void* data, size_t capacity) : data_(data), capacity_(capacity) {}

    void* GetData() { return data_; }
    const void* GetData() const { return data_; }
    size_t GetCapacity() const { return capacity_; }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(size_t size) { size_ = size; }

    template <class T>
    ge::graphStatus Append(const T* items, size_t count) {
        if (size_ + count * sizeof(T) > capacity_) return ge::GRAPH_FAILED;
        std::memcpy(static_cast<char*>(data_) + size_, items, count * sizeof(T));
        size_ += count * sizeof(T);
        return ge::GRAPH_SUCCESS;
    }
    template <class T>
    ge::graphStatus Append(const T& item) {
        return Append(&item, 1);
    }

private:
    void* data_;
    size_t capacity_, size_ = 0;
};

class TilingParseContext : public ExtendedKernelContext {
public:
    TilingParseContext(const ExtendedKernelContext& node, void* compile_info)
        : ExtendedKernelContext(node), compile_info_(compile_info) {}

    const char* GetCompiledJson() const { return "{}"; }
    template <class T>
    T* GetCompiledInfo() {
        return static_cast<T*>(compile_info_);
    }

private:
    void* compile_info_;
};

class TilingContext : public ExtendedKernelContext {
public:
    static constexpr size_t kMostWorkspaces = 16;

    TilingContext(const ExtendedKernelContext& node, const void* compile_info, const TilingData& data)
        : ExtendedKernelContext(node), compile_info_(compile_info), data_(data) {}

    const StorageShape* GetInputShape(size_t index) const { return ascendc::project::shape_of(inputs_.at(index)); }
    const StorageShape* GetOutputShape(size_t index) const { return ascendc::project::shape_of(outputs_.at(index)); }
    const StorageShape* GetOptionalInputShape(size_t parameter) const { return GetDynamicInputShape(parameter, 0); }
    const StorageShape* GetRequiredInputShape(size_t parameter) const { return GetDynamicInputShape(parameter, 0); }
    const StorageShape* GetDynamicInputShape(size_t parameter, size_t member) const {
        return ascendc::project::shape_of(inputs_.of(parameter, member));
    }

    const void* GetCompileInfo() const { return compile_info_; }
    template <class T>
    const T* GetCompileInfo() const {
        return static_cast<const T*>(compile_info_);
    }
    int32_t GetDeterministic() const { return 0; }
    int32_t GetDeterministicLevel() const { return 0; }

    TilingData* GetRawTilingData() { return &data_; }
    template <class T>
    T* GetTilingData() {
        if (sizeof(T) > data_.GetCapacity()) return nullptr;
        data_.SetDataSize(sizeof(T));
        return static_cast<T*>(data_.GetData());
    }

    size_t GetWorkspaceNum() const { return workspaces_; }
    size_t* GetWorkspaceSizes(size_t count) {
        if (count > kMostWorkspaces) return nullptr;
        workspaces_ = count;
        return workspace_bytes_;
    }

#define ASCENDC_SETTING(Type, member, getter, setter) \
    Type getter() const { return member; }            \
    ge::graphStatus setter(Type value) {              \
        member = value;                               \
        return ge::GRAPH_SUCCESS;                     \
    }
    ASCENDC_SETTING(uint64_t, key_, GetTilingKey, SetTilingKey)
    ASCENDC_SETTING(uint32_t, blocks_, GetBlockDim, SetBlockDim)
    ASCENDC_SETTING(uint32_t, blocks_, GetSimdNumBlocks, SetSimdNumBlocks)
    // These change nothing about a launch here.
    ASCENDC_SETTING(bool, needs_atomic_, NeedAtomic, SetNeedAtomic)
    ASCENDC_SETTING(uint32_t, schedule_mode_, GetScheduleMode, SetScheduleMode)
    ASCENDC_SETTING(uint32_t, local_bytes_, GetLocalMemorySize, SetLocalMemorySize)
    ASCENDC_SETTING(uint32_t, local_bytes_, GetDynUBufSize, SetDynUBufSize)
#undef ASCENDC_SETTING

private:
    const void* compile_info_;
    TilingData data_;
    uint64_t key_ = 0;
    uint32_t blocks_ = 0, schedule_mode_ = 0, local_bytes_ = 0;
    bool needs_atomic_ = false;
    size_t workspaces_ = 0, workspace_bytes_[kMostWorkspaces] = {};
};

// The op's YAML gives the outputs' shapes and dtypes, so the functions that infer them are compiled and never called.
class InferShapeContext : public ExtendedKernelContext {
public:
    const Shape* GetInputShape(size_t index) const { return origin(inputs_.at(index)); }
    const Shape* GetOptionalInputShape(size_t parameter) const { return origin(inputs_.of(parameter, 0)); }
    const Shape* GetRequiredInputShape(size_t parameter) const { return origin(inputs_.of(parameter, 0)); }
    const Shape* GetDynamicInputShape(size_t parameter, size_t member) const { return origin(inputs_.of(parameter, member)); }
    Shape* GetOutputShape(size_t index) { return const_cast<Shape*>(origin(outputs_.at(index))); }

private:
    static const Shape* origin(const Tensor* tensor) { return tensor ? &tensor->GetOriginShape() : nullptr; }
};

class InferDataTypeContext : public ExtendedKernelContext {
public:
    ge::DataType GetInputDataType(size_t index) const { return type(inputs_.at(index)); }
    ge::DataType GetOptionalInputDataType(size_t parameter) const { return type(inputs_.of(parameter, 0)); }
    ge::DataType GetRequiredInputDataType(size_t parameter) const { return type(inputs_.of(parameter, 0)); }
    ge::DataType GetDynamicInputDataType(size_t parameter, size_t member) const { return type(inputs_.of(parameter, member)); }
    ge::DataType GetOutputDataType(size_t index) const { return type(outputs_.at(index)); }
    ge::graphStatus SetOutputDataType(size_t, ge::DataType) { return ge::GRAPH_SUCCESS; }

private:
    static ge::DataType type(const Tensor* tensor) { return tensor ? tensor->GetDataType() : ge::DT_UNDEFINED; }
};

}  // namespace gert
