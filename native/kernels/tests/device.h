// The little that the tests need from a device. device_host.cpp and device_cuda.cpp each provide it.
#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include "testing/check.h"

namespace device {

void* stream();
void* allocate(size_t bytes);
void release(void* memory);
void upload(void* to, const void* from, size_t bytes);

// Waits for the stream first.
void download(void* to, const void* from, size_t bytes);

// False under CUDA emulation, where every thread is a fiber.
bool is_fast();

using Bytes = std::vector<uint8_t>;

// Every byte of a fresh buffer. It reads as NaN in each float type.
constexpr uint8_t kDirt = 0xff;

// Dirty device memory between two guards, which must stay dirty. It starts `shift` bytes off alignment.
class Buffer {
 public:
  explicit Buffer(size_t bytes, size_t shift = 0) : Buffer(Bytes(bytes, kDirt), shift) {}

  template <class T>
  explicit Buffer(const std::vector<T>& values, size_t shift = 0)
      : start_(kGuardBytes + shift), bytes_(values.size() * sizeof(T)) {
    Bytes image(start_ + bytes_ + kGuardBytes, kDirt);
    if (bytes_ > 0) std::memcpy(&image[start_], values.data(), bytes_);
    memory_ = static_cast<uint8_t*>(allocate(image.size()));
    upload(memory_, image.data(), image.size());
  }

  ~Buffer() { release(memory_); }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  uint8_t* data() const { return memory_ + start_; }

  Bytes read() const {
    Bytes image(start_ + bytes_ + kGuardBytes);
    download(image.data(), memory_, image.size());
    const auto begin = image.begin() + start_;
    const auto is_dirt = [](uint8_t byte) { return byte == kDirt; };
    CHECK(std::all_of(image.begin(), begin, is_dirt));
    CHECK(std::all_of(begin + bytes_, image.end(), is_dirt));
    return {begin, begin + bytes_};
  }

 private:
  static constexpr size_t kGuardBytes = 256;  // also keeps a GPU's usual alignment

  size_t start_;
  size_t bytes_;
  uint8_t* memory_;
};

}  // namespace device
