// hashgrove._native, which only the package itself uses. hashgrove/_native.pyi describes it.
#include "python/native/signer.hpp"

namespace hashgrove::python {
namespace {

void translate_error(const std::exception_ptr& thrown, void* /*nothing*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object exception = exception_for(error);
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  }
}

void add_passphrase(const nb::module_& module) {
  nb::class_<Passphrase>(module, "Passphrase",
                         "A passphrase that Python cannot read, and that is wiped when it is dropped.")
      .def(
          "__init__",
          [](Passphrase* self, nb::handle line) { new (self) Passphrase(passphrase_from(line, "line")); },
          nb::arg("line").none())
      .def_static(
          "load",
          [](nb::handle path) {
            return nb::module_::import_("hashgrove._calls").attr("load_passphrase")(path);
          },
          nb::arg("path").none(), "From a file or a pipe that has one line of text.")
      .def("__reduce__",
           [](nb::handle /*self*/) { throw nb::type_error("a Passphrase cannot be pickled or copied"); })
      .attr("__module__") = "hashgrove";
}

void add_task(const nb::module_& module) {
  const auto make = [](Task* self, nb::handle name, nb::dict given, nb::handle heard) {
    const auto operation = from_python<std::string>(name, "operation");
    const auto kinds = from_python<std::vector<std::string>>(heard, "heard");
    Arguments arguments(operation, std::move(given));
    new (self) Task(work_for(operation, arguments), {kinds.begin(), kinds.end()});
  };
  nb::class_<Task>(module, "Task")
      .def("__init__", make)
      .def("start", &Task::start)
      .def("try_to_join", &Task::try_to_join)
      .def("result", &Task::result)
      .def("fileno", [](const Task& task) { return task.channel().descriptor(); })
      .def("take", [](const Task& task) { return task.channel().take(); })
      .def(
          "answer", [](const Task& task, nb::handle given) { task.channel().answer(given); },
          nb::arg().none())
      .def("stop", [](const Task& task) { task.channel().stop(); })
      .def("abandon", [](const Task& task) { task.channel().abandon(); })
      .def("has_ended", [](const Task& task) { return task.channel().has_ended(); })
      .def("is_waiting_to_tell", [](const Task& task) { return task.channel().is_waiting_to_tell(); });
}

}  // namespace
}  // namespace hashgrove::python

NB_MODULE(_native, module) {
  using namespace hashgrove::python;
  prepare_process();             // The wheel's OpenSSL and OpenMP are its own.
  nb::set_leak_warnings(false);  // A program may exit with a Signer or an iterator alive.
  nb::register_exception_translator(translate_error);
  Py_AtExit(Task::prepare_for_exit);
  module.def("version", [] { return to_python(version()); });
  add_passphrase(module);
  add_task(module);
  nb::class_<SignerHandle>(module, "SignerHandle").def(nb::init<>()).def("close", &SignerHandle::close);
}
