#pragma once

namespace vramscope::torch {

/// Takes any description of a module. The functions that it is given become entries.
struct Bindings {
  template <typename... Parts>
  explicit Bindings(Parts&&...);
  template <typename Value>
  Bindings& operator=(Value&&);

  template <typename... Parts>
  Bindings& def(Parts&&...);
  template <typename... Parts>
  Bindings& impl(Parts&&...);
  template <typename... Parts>
  Bindings& def_static(Parts&&...);
  template <typename... Parts>
  Bindings& def_readwrite(Parts&&...);
  template <typename... Parts>
  Bindings& def_readonly(Parts&&...);
  template <typename... Parts>
  Bindings& def_property(Parts&&...);
  template <typename... Parts>
  Bindings& def_property_readonly(Parts&&...);
  template <typename... Parts>
  Bindings& def_submodule(Parts&&...);
  template <typename... Parts>
  Bindings& def_pickle(Parts&&...);
  template <typename... Parts>
  Bindings& value(Parts&&...);
  template <typename... Parts>
  Bindings& export_values(Parts&&...);
  template <typename... Parts>
  Bindings& attr(Parts&&...);
  template <typename... Parts>
  Bindings& doc(Parts&&...);
  template <typename... Parts>
  Bindings& noconvert(Parts&&...);
  template <typename... Parts>
  Bindings& none(Parts&&...);
  template <typename... Parts>
  Bindings& set_python_module(Parts&&...);
};

}  // namespace vramscope::torch
