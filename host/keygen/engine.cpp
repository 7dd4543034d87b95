#include "host/keygen/engine.hpp"

#include <stdexcept>

#include "host/checking/self_test.hpp"
#include "kernels/cpu/cpu_backend.hpp"

namespace hashgrove {

Engine::Engine(TreeKind kind, std::shared_ptr<Backend> backend, CheckLevel level,
               std::shared_ptr<Backend> other)
    : kind_(kind), level_(level), backend_(std::move(backend)), second_(std::move(other)) {
  const bool has_other = second_ && second_->name() != backend_->name();
  if (level == CheckLevel::cross ? !has_other : second_ != nullptr) {
    throw std::invalid_argument("check level cross, and no other, takes a second and different back end");
  }
  self_test(*backend_, kind);
  if (second_) self_test(*second_, kind);
  if (level == CheckLevel::twice) second_ = backend_;
  if (level != CheckLevel::cross && backend_->leaves_cpu_idle()) {
    // One thread each, since several finishers use it at once.
    spotter_ = kernels::make_cpu_backend(kernels::ranked_instruction_sets(kind).front(), 1);
    self_test(*spotter_, kind);
  }
}

}  // namespace hashgrove
