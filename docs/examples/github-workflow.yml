name: GPU memory
on: pull_request

permissions:
  contents: read
  # These two are only for upload-sarif; a private repository needs both.
  actions: read
  security-events: write

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      # OWNER is the account that hosts your copy of vramscope.
      - uses: OWNER/vramscope@v0.3.0
        with:
          args: --lock gpu_lock
          upload-sarif: true
