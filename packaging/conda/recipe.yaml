# For rattler-build; scripts/package.sh runs it.
context:
  version: ${{ env.get("VRAMSCOPE_VERSION") }}

package:
  name: vramscope
  version: ${{ version }}

source:
  - path: ../..
  - path: ../../build/packaging/npm
    target_directory: npm
    use_gitignore: false

build:
  number: 0
  script:
    file: build.sh
  prefix_detection:
    ignore_binary_files: true

requirements:
  build:
    - clangxx 22.1.*
    - sysroot_linux-64 2.28.*
    - cmake
    - ninja
  host:
    - clangdev 22.1.*
    - llvmdev 22.1.*
    - cli11
    - nlohmann_json
    - tomlplusplus
    - libz3
    - zlib
    # Headers for the tracer, which loads the machine's own CUPTI.
    - cuda-cudart-dev_linux-64 13.1.*
    - cuda-crt-dev_linux-64 13.1.*
    - cuda-cupti-dev 13.1.*
  run:
    - libclang-cpp22.1
    - libllvm22
    - tomlplusplus
    - libz3
  ignore_run_exports:
    by_name: [cuda-cudart, cuda-cupti, cuda-version, libclang13, libclang, libzlib]

tests:
  - script: vramscope map fixtures/prover --format text
    files:
      source: [fixtures/prover/]

about:
  summary: A GPU memory profile that needs no GPU
