#include "python/native/signer.hpp"

namespace hashgrove::python {
namespace {

class SignersTurn {
 public:
  SignersTurn(SignerState& state, Channel& channel) : state_(state), lock_(state.turn) {
    state.events = channel.events();
  }
  SignersTurn(const SignersTurn&) = delete;
  SignersTurn& operator=(const SignersTurn&) = delete;
  ~SignersTurn() { state_.events = {}; }

 private:
  SignerState& state_;
  std::scoped_lock<std::mutex> lock_;
};

/// It calls use(state) when no other thread uses the signer.
template <class Use>
Work in_turn(Arguments& arguments, const Use& use) {
  const auto call = [use](const std::shared_ptr<SignerState>& state, Channel& channel) {
    const SignersTurn turn(*state, channel);
    channel.end_if_abandoned();
    return use(*state);
  };
  return calling(call, nb::cast<SignerHandle&>(arguments.take_object("signer")).state());
}

/// A Signer keeps its events for life, and each call of it has a channel of its own.
Events events_of_each_turn(const SignerState& state) {
  return {.on_note =
              [&state](const Note& note) {
                if (state.events.on_note) state.events.on_note(note);
              },
          .on_progress =
              [&state](const Progress& step) { state.events.progress(step.stage, step.done, step.total); },
          .should_stop = [&state] { return state.events.should_stop && state.events.should_stop(); },
          .ask_passphrase = state.events.ask_passphrase};  // only while it is being opened
}

}  // namespace

Operations signer_operations() {
  return {
      {"Signer",
       [](Arguments& a) {
         return in_turn(a, [access = a.take<KeyAccess>(), hardware = a.take<Hardware>()](SignerState& state) {
           state.signer = std::make_unique<Signer>(access, hardware, events_of_each_turn(state));
           state.no_dumps.emplace();
         });
       }},
      {"reserve",
       [](Arguments& a) {
         return in_turn(a, [count = a.take<std::uint64_t>("count")](SignerState& state) {
           state.signer->reserve(count);
         });
       }},
      {"sign",
       [](Arguments& a) {
         return in_turn(a, [message = std::make_shared<Bytes>(a.take<Bytes>("message")),
                            form = a.take<SignatureForm>(), how = a.take<SigningOptions>()](
                               SignerState& state) { return state.signer->sign(*message, form, how); });
       }},
      {"sign_file",
       [](Arguments& a) {
         return in_turn(
             a, [file = a.take<Path>("file"), form = a.take<SignatureForm>(), how = a.take<SigningOptions>()](
                    SignerState& state) { return state.signer->sign_file(file, form, how); });
       }},
  };
}

}  // namespace hashgrove::python
