// Sorting. A sorted element is a record of 8 bytes: its score, and in the upper four bytes its index.
#pragma once

#include "repeats.h"

namespace AscendC {

struct MrgSort4Info {
    MrgSort4Info() {}
    MrgSort4Info(const uint16_t lengths[4], bool stopsWhenExhausted, uint16_t validBit, uint16_t repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
          ifExhaustedSuspension(stopsWhenExhausted), validBit(validBit), repeatTimes(repeats) {}

    uint16_t elementLengths[4] = {};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0;
    uint8_t repeatTimes = 1;
};

template <class T>
struct MrgSortSrcList {
    MrgSortSrcList() {}
    MrgSortSrcList(const LocalTensor<T>& src1, const LocalTensor<T>& src2, const LocalTensor<T>& src3,
                   const LocalTensor<T>& src4)
        : src1(src1), src2(src2), src3(src3), src4(src4) {}

    LocalTensor<T> src1, src2, src3, src4;
};

}  // namespace AscendC

namespace ascendc {

// Sorts each 32 scores; or, given scratch, all of them as one list.
ASCENDC_EXPORT void sort_scores(const Call& call, const Local& dst, const Operand& scores, const Local& indices,
                                int32_t repeats, const Local* scratch);
ASCENDC_EXPORT void merge_records(const Call& call, const Operand& dst, const Local (&lists)[4],
                                  const AscendC::MrgSort4Info& params);
ASCENDC_EXPORT void split_records(const Call& call, const Operand& scores, const Local& indices, const Local& records,
                                  int32_t repeats);

// How many records the last merge took from this list.
ASCENDC_EXPORT uint16_t records_merged(const Call& call, int list);

}  // namespace ascendc

namespace AscendC {

template <class T>
constexpr uint32_t GetSortLen(uint32_t count) {
    ASCENDC_TAKES(sorting, T, half, float);
    return count * (8 / sizeof(T));
}

template <class T>
constexpr uint32_t GetSortOffset(uint32_t offset) {
    return GetSortLen<T>(offset);
}

template <class T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
            int32_t repeats, ascendc::Call call = ascendc::Call("Sort32")) {
    ASCENDC_TAKES(Sort32, T, half, float);
    ascendc::sort_scores(call, dst.local, scores, indices.local, repeats, nullptr);
}

template <class T, bool kIsFullSort>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
          const LocalTensor<T>& tmp, int32_t repeats, ascendc::Call call = ascendc::Call("Sort")) {
    ASCENDC_TAKES(Sort, T, half, float);
    ascendc::sort_scores(call, dst.local, scores, indices.local, repeats, kIsFullSort ? &tmp.local : nullptr);
}

// This chip sorts scores as they are.
template <class T>
void Concat(LocalTensor<T>& concat, const LocalTensor<T>& src, const LocalTensor<T>&, int32_t) {
    ASCENDC_TAKES(Concat, T, half, float);
    concat = src;
}

template <class T>
void Extract(const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices, const LocalTensor<T>& sorted,
             int32_t repeats, ascendc::Call call = ascendc::Call("Extract")) {
    ASCENDC_TAKES(Extract, T, half, float);
    ascendc::split_records(call, scores, indices.local, sorted.local, repeats);
}

template <class T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params,
             ascendc::Call call = ascendc::Call("MrgSort")) {
    ASCENDC_TAKES(MrgSort, T, half, float);
    ascendc::merge_records(call, dst, {src.src1.local, src.src2.local, src.src3.local, src.src4.local}, params);
}

template <class T, bool kStopsWhenExhausted = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const uint16_t lengths[4], uint32_t merged[4],
             uint16_t validBit, int32_t repeats, ascendc::Call call = ascendc::Call("MrgSort")) {
    MrgSort(dst, src, MrgSort4Info(lengths, kStopsWhenExhausted, validBit, repeats), call);
    for (int list = 0; kStopsWhenExhausted && list < 4; ++list) merged[list] = ascendc::records_merged(call, list);
}

inline void GetMrgSortResult(uint16_t& list1, uint16_t& list2, uint16_t& list3, uint16_t& list4,
                             ascendc::Call call = ascendc::Call("GetMrgSortResult")) {
    list1 = ascendc::records_merged(call, 0);
    list2 = ascendc::records_merged(call, 1);
    list3 = ascendc::records_merged(call, 2);
    list4 = ascendc::records_merged(call, 3);
}

}  // namespace AscendC
