#pragma once

// The rules that read an entry's history. Each is in the file of its name.

#include "rules/lint/inquiry.h"

namespace vramscope::lint {

void checkLeak(Inquiry& inquiry);
void checkLeakOnErrorPath(Inquiry& inquiry);
void checkDoubleFree(Inquiry& inquiry);
void checkUseAfterFree(Inquiry& inquiry);
void checkMismatchedFree(Inquiry& inquiry);
void checkMissingUnregister(Inquiry& inquiry);
void checkStaleRegistration(Inquiry& inquiry);
void checkAsyncLifetime(Inquiry& inquiry);
void checkDeferredFree(Inquiry& inquiry);
void checkSizeOverflow(Inquiry& inquiry);
void checkCopyOverflow(Inquiry& inquiry);
void checkCopyDirection(Inquiry& inquiry);
void checkWrongDevice(Inquiry& inquiry);
void checkPendingCopy(Inquiry& inquiry);
void checkHostAccess(Inquiry& inquiry);
void checkCaptureViolation(Inquiry& inquiry);
void checkTeardownOrder(Inquiry& inquiry);
void checkHandleLeak(Inquiry& inquiry);
void checkUnboundedGrowth(Inquiry& inquiry);
void checkUncheckedAlloc(Inquiry& inquiry);
void checkStreamRace(Inquiry& inquiry);
void checkUninitializedRead(Inquiry& inquiry);
void checkKernelOverflow(Inquiry& inquiry);

}  // namespace vramscope::lint
