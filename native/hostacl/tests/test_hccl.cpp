#include <cmath>
#include <cstring>
#include <future>
#include <numeric>

#include "fixtures.h"
#include "hccl/hccl.h"

namespace {

// A communicator over the first devices, with a stream for each.
struct World : OpenDevice {
    explicit World(uint32_t ranks) : comms(ranks) {
        std::vector<int32_t> devices(ranks);
        std::iota(devices.begin(), devices.end(), 0);
        CHECK_OK(HcclCommInitAll(ranks, devices.data(), comms.data()));
        for (const int32_t device : devices) {
            CHECK_OK(aclrtSetDevice(device));
            streams.push_back(new_stream());
        }
    }
    ~World() { std::for_each(comms.begin(), comms.end(), HcclCommDestroy); }

    template <typename Body>
    void on_every_rank(Body body) const {
        std::vector<std::future<void>> threads;
        for (uint32_t rank = 0; rank < comms.size(); ++rank) {
            threads.push_back(std::async(std::launch::async, [&, rank] {
                CHECK_OK(aclrtSetDevice(rank));
                body(rank);
            }));
        }
        for (auto& thread : threads) thread.get();
    }

    // In place, from the calling thread.
    HcclResult reduce(uint32_t rank, void* buffer, uint64_t count, HcclDataType type = HCCL_DATA_TYPE_FP32,
                      HcclReduceOp op = HCCL_REDUCE_SUM) const {
        return HcclAllReduce(buffer, buffer, count, type, op, comms[rank], streams[rank]);
    }

    std::vector<HcclComm> comms;
    std::vector<aclrtStream> streams;
};

// Small enough for three of them to combine exactly in every type.
int input(uint32_t rank, size_t index) { return int((index * (rank + 2) + index / 7 + rank) % 11) - 5; }

int expected(HcclReduceOp op, size_t index) {
    const int a = input(0, index), b = input(1, index), c = input(2, index);
    const int results[] = {a + b + c, a * b * c, std::max({a, b, c}), std::min({a, b, c})};
    return results[op];
}

uint16_t to_bf16(float exact) {
    uint32_t bits;
    std::memcpy(&bits, &exact, sizeof bits);
    return bits >> 16;
}

template <typename T>
void check_type(const World& world, HcclDataType type, T (*encode)(float) = [](float x) { return T(x); }) {
    world.on_every_rank([&](uint32_t rank) {
        for (const size_t count : {1, 331}) {
            T* const send = new_buffer<T>(count);
            T* const receive = new_buffer<T>(count + 1);
            receive[count] = encode(99);
            for (size_t i = 0; i < count; ++i) send[i] = encode(input(rank, i));
            for (const HcclReduceOp op :
                 {HCCL_REDUCE_SUM, HCCL_REDUCE_PROD, HCCL_REDUCE_MAX, HCCL_REDUCE_MIN}) {
                CHECK_OK(
                    HcclAllReduce(send, receive, count, type, op, world.comms[rank], world.streams[rank]));
                CHECK_OK(aclrtSynchronizeStream(world.streams[rank]));
                for (size_t i = 0; i < count; ++i) {
                    const float value = expected(op, i);
                    CHECK(receive[i] == encode(value) || (value == 0 && receive[i] == encode(-value)));
                }
            }
            CHECK(receive[count] == encode(99));
        }
    });
}

}  // namespace

TEST(every_type_and_reduction) {
    const World world(3);
    check_type<int8_t>(world, HCCL_DATA_TYPE_INT8);
    check_type<int16_t>(world, HCCL_DATA_TYPE_INT16);
    check_type<int32_t>(world, HCCL_DATA_TYPE_INT32);
    check_type<int64_t>(world, HCCL_DATA_TYPE_INT64);
    check_type<float>(world, HCCL_DATA_TYPE_FP32);
    check_type<uint16_t>(world, HCCL_DATA_TYPE_FP16, aclFloatToFloat16);
    check_type<uint16_t>(world, HCCL_DATA_TYPE_BFP16, to_bf16);
}

TEST(halves_accumulate_in_fp32_and_nan_spreads) {
    const World world(3);
    world.on_every_rank([&](uint32_t rank) {
        auto* const half = new_buffer<aclFloat16>(1);
        float* const values = new_buffer<float>(3);
        *half = aclFloatToFloat16(rank == 0 ? 2048 : 1);  // in fp16, 2048 + 1 is 2048
        for (uint32_t i = 0; i < 3; ++i) values[i] = i == rank ? NAN : 1;
        CHECK_OK(world.reduce(rank, half, 1, HCCL_DATA_TYPE_FP16));
        CHECK_OK(world.reduce(rank, values, 3, HCCL_DATA_TYPE_FP32, HCCL_REDUCE_MAX));
        CHECK_OK(aclrtSynchronizeDevice());
        CHECK_EQ(aclFloat16ToFloat(*half), 2050);
        CHECK(std::isnan(values[0]) && std::isnan(values[1]) && std::isnan(values[2]));
    });
}

TEST(more_ranks_than_cores_in_place_between_timing_events) {
    const World world(8);
    const size_t count = 8 * 65536 + 1001;  // over one block per rank
    world.on_every_rank([&](uint32_t rank) {
        auto* const values = new_buffer<uint32_t>(count);
        const aclrtEvent event = new_event(ACL_EVENT_TIME_LINE);
        std::iota(values, values + count, rank);
        for (int round = 0; round < 3; ++round) {
            CHECK_OK(HcclBarrier(world.comms[rank], world.streams[rank]));
            CHECK_OK(world.reduce(rank, values, count, HCCL_DATA_TYPE_INT32));
            if (round != 1) CHECK_OK(aclrtRecordEvent(event, world.streams[rank]));
        }
        for (size_t i = 0; i < count; ++i) CHECK_EQ(values[i], (8 * i + 28) * 64);
    });
}

TEST(a_collective_is_asynchronous_and_follows_each_streams_work) {
    const World world(2);
    float* const late = new_buffer<float>(1);
    Blocker blocker(world.streams[1]);
    CHECK_OK(launch(world.streams[1], 1, [late](uint32_t) { *late = 4; }));
    CHECK_OK(world.reduce(1, late, 1));
    CHECK_OK(aclrtSetDevice(0));
    float* const early = new_buffer<float>(1);
    *early = 3;
    CHECK_OK(world.reduce(0, early, 1));
    CHECK_EQ(aclrtSynchronizeStreamWithTimeout(world.streams[0], 20), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
    blocker.open();
    CHECK_OK(aclrtSynchronizeStream(world.streams[0]));
    CHECK(*early == 7 && *late == 7);
}

TEST(a_reset_finishes_a_collective_whose_other_rank_starts_late) {
    const World world(2);
    auto early = std::async(std::launch::async, [&] {
        CHECK_OK(aclrtSetDevice(1));
        CHECK_OK(HcclBarrier(world.comms[1], world.streams[1]));
        for (int times_set = 2; times_set > 0; --times_set) CHECK_OK(aclrtResetDevice(1));
    });
    CHECK(early.wait_for(50ms) == std::future_status::timeout);
    CHECK_OK(aclrtSetDevice(0));
    CHECK_OK(HcclBarrier(world.comms[0], world.streams[0]));
    CHECK_OK(aclrtSynchronizeDevice());
    early.get();
}

TEST(ranks_that_disagree_all_get_an_error) {
    const World world(2);
    CHECK_OK(world.reduce(1, new_buffer<float>(8), 8));
    CHECK_OK(aclrtSetDevice(0));
    CHECK_REFUSED(world.reduce(0, new_buffer<float>(8), 7), HCCL_E_PARA, "count 7");
    CHECK_OK(aclrtSetDevice(1));
    CHECK_REFUSED(aclrtSynchronizeDevice(), ACL_ERROR_RT_SUSPECT_REMOTE_ERROR, "disagree");
}

TEST(an_absent_rank_is_a_timeout_without_spinning) {
    setenv("HCCL_EXEC_TIMEOUT", "1", 1);
    const World world(2);
    unsetenv("HCCL_EXEC_TIMEOUT");
    const auto start = std::chrono::steady_clock::now();
    const std::clock_t cpu_before = std::clock();
    CHECK_OK(world.reduce(1, new_buffer<float>(256), 256));
    CHECK_REFUSED(aclrtSynchronizeDevice(), ACL_ERROR_RT_FFTS_PLUS_TIMEOUT, "waiting for rank 0");
    CHECK(std::chrono::steady_clock::now() - start >= 1s);
    CHECK(std::clock() - cpu_before < CLOCKS_PER_SEC / 4);
    HcclResult error = HCCL_SUCCESS;
    CHECK_OK(HcclGetCommAsyncError(world.comms[0], &error));
    CHECK_EQ(std::string(HcclGetErrorString(error)), "timeout");
    CHECK_OK(aclrtSetDevice(0));
    CHECK_EQ(HcclBarrier(world.comms[0], world.streams[0]), HCCL_E_TIMEOUT);
}

TEST(a_rank_that_drops_out_frees_the_others) {
    const World world(2);
    Blocker blocker(world.streams[1]);
    CHECK_OK(HcclBarrier(world.comms[1], world.streams[1]));
    CHECK_OK(aclrtDestroyStreamForce(world.streams[1]));
    CHECK_OK(aclrtSetDevice(0));
    CHECK_OK(HcclBarrier(world.comms[0], world.streams[0]));
    blocker.open();
    CHECK_REFUSED(aclrtSynchronizeDevice(), ACL_ERROR_RT_SUSPECT_REMOTE_ERROR, "rank 1 left");
}

TEST(bad_arguments_are_refused_and_break_nothing) {
    const World world(1);
    int32_t twice[] = {1, 1};
    HcclComm unused[2];
    uint32_t ranks = 0;
    float host[4] = {};
    float* const buffer = new_buffer<float>(4);
    CHECK_REFUSED(HcclCommInitAll(2, twice, unused), HCCL_E_PARA, "twice");
    CHECK_REFUSED(world.reduce(0, host, 4), HCCL_E_PARA, "not device memory");
    CHECK_EQ(world.reduce(0, buffer, 5), HCCL_E_PARA);
    CHECK_EQ(world.reduce(0, nullptr, 4), HCCL_E_PTR);
    CHECK_EQ(world.reduce(0, buffer, 2, HCCL_DATA_TYPE_FP64), HCCL_E_NOT_SUPPORT);
    CHECK_EQ(world.reduce(0, buffer, 4, HCCL_DATA_TYPE_FP32, HCCL_REDUCE_RESERVED), HCCL_E_PARA);
    CHECK_REFUSED(HcclBarrier(world.comms[0], buffer), HCCL_E_RUNTIME, "not a live stream");
    CHECK_OK(world.reduce(0, buffer, 4));
    CHECK_OK(aclrtSynchronizeDevice());
    CHECK_OK(aclrtSetDevice(1));
    CHECK_REFUSED(world.reduce(0, buffer, 4), HCCL_E_PARA, "one thread per device");
    CHECK_OK(HcclGetRankSize(world.comms[0], &ranks));
    CHECK_EQ(ranks, 1u);
    CHECK_OK(HcclCommDestroy(world.comms[0]));
    CHECK_EQ(HcclGetRankId(world.comms[0], &ranks), HCCL_E_PARA);
}

int main(int argc, char** argv) { return testing::run_all(argc, argv); }
