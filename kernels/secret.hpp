// Memory for secrets.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace hashgrove {

/// Zeroes memory in a way that the compiler may not drop.
void wipe(void* data, std::size_t size) noexcept;

/// Zeroes the stack below the caller, where functions that have returned left their temporaries.
void wipe_stack() noexcept;

/// Calls wipe_stack() when its scope ends.
struct StackWiper {
  StackWiper() = default;
  StackWiper(const StackWiper&) = delete;
  StackWiper& operator=(const StackWiper&) = delete;
  ~StackWiper() { wipe_stack(); }
};

void* allocate_secret_pages(std::size_t size);
void free_secret_pages(void* pages, std::size_t size) noexcept;

/// Whole pages that are left out of core dumps, locked against swap where the system allows, and wiped
/// when freed. A forked child finds zeros in them. An allocation costs system calls, so let many secrets
/// share one.
template <class T>
struct SecretAllocator {
  using value_type = T;

  SecretAllocator() = default;
  template <class Other>
  explicit SecretAllocator(const SecretAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_secret_pages(count * sizeof(T))); }
  void deallocate(T* data, std::size_t count) noexcept { free_secret_pages(data, count * sizeof(T)); }
  bool operator==(const SecretAllocator&) const = default;
};

template <class T>
using SecretVector = std::vector<T, SecretAllocator<T>>;
using SecretBytes = SecretVector<std::uint8_t>;

/// For a secret that a caller holds, and may hand to a forked child.
void keep_across_forks(SecretBytes& secret);

}  // namespace hashgrove
