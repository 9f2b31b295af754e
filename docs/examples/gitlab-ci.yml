gpu-memory:
  image: debian:12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: 0
  script:
    # VRAMSCOPE_DEB is the address of a package built as install.md describes.
    - apt-get update && apt-get install --yes curl git
    - curl --fail --location --output /tmp/vramscope.deb "$VRAMSCOPE_DEB"
    - apt-get install --yes /tmp/vramscope.deb
    - vramscope check . --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --format text --also markdown=gate.md
  artifacts:
    when: always
    expose_as: vramscope
    paths: [gate.md]
