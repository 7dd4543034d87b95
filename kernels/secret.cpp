#include "kernels/secret.hpp"

#include <sys/mman.h>

#include <cstring>
#include <new>

namespace hashgrove {

void wipe(void* data, std::size_t size) noexcept {
  if (size > 0) explicit_bzero(data, size);
}

// AddressSanitizer would move the array off the stack.
[[gnu::noinline, gnu::no_sanitize_address]] void wipe_stack() noexcept {
  // The build limits a kernel's frame to half of this.
  std::uint8_t below[192 * 1024];
  explicit_bzero(below, sizeof below);
}

void* allocate_secret_pages(std::size_t size) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  // Any of these may be refused, by RLIMIT_MEMLOCK for one. Keys must still be made.
  madvise(pages, size, MADV_DONTDUMP);
  madvise(pages, size, MADV_WIPEONFORK);
  mlock(pages, size);
  return pages;
}

void keep_across_forks(SecretBytes& secret) {
  if (!secret.empty()) madvise(secret.data(), secret.capacity(), MADV_KEEPONFORK);
}

void free_secret_pages(void* pages, std::size_t size) noexcept {
  wipe(pages, size);
  munmap(pages, size);
}

}  // namespace hashgrove
