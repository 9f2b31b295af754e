#pragma once

#include <stdexcept>

namespace vramscope {

/// A job that cannot be done with the input given. The message names the cause and the fix; the
/// program prints it and exits with status 2.
class UserError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace vramscope
