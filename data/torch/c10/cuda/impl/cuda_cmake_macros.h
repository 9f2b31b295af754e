// Only a CUDA build of PyTorch generates this header.
#pragma once
