// As much of pybind11 as a module's list of functions needs, so that Python's headers are not.
#pragma once

#include <vramscope/bindings.h>

namespace pybind11 {

using module_ = vramscope::torch::Bindings;
using module = module_;
using arg = module_;

template <typename Class, typename... Options>
class class_ : public module_ {
 public:
  using module_::module_;
};
template <typename Enum>
using enum_ = class_<Enum>;
template <typename...>
struct call_guard {};
template <typename...>
struct init {};

struct gil_scoped_release {};
struct gil_scoped_acquire {};
struct none {};
struct module_local {};
struct kw_only {};

namespace literals {
arg operator""_a(const char*, decltype(sizeof 0));
}

}  // namespace pybind11

namespace py = pybind11;

#define PYBIND11_MODULE(name, module, ...) static void vramscope_module(::pybind11::module_& module)
