#pragma once

// Reading the parameters that CUPTI hands to a callback.

#include <cupti.h>

#include <unordered_map>

#include "call.h"

namespace vramscope::tracer {

/// Runs after the call has returned. Output parameters are read only when it `succeeded`.
using Decoder = Call (*)(const void* parameters, bool succeeded);
using Decoders = std::unordered_map<CUpti_CallbackId, Decoder>;

Decoders runtimeDecoders();
Decoders driverDecoders();

}  // namespace vramscope::tracer
