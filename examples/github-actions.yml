# A job that builds a CMake project, and runs its tests under wavetank check. It fails if no test runs a kernel.
# Copy it to .github/workflows, and set the repository's variable WAVETANK_DEB to the URL of your .deb.
name: gpu-tests
on: [push, pull_request]
jobs:
  test:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - name: Install
        env:
          WAVETANK_DEB: ${{ vars.WAVETANK_DEB }}
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates curl cmake make g++ \
            hipcc libamdhip64-dev libclang-common-15-dev rocm-device-libs
          curl -fsSL "$WAVETANK_DEB" -o /tmp/wavetank.deb
          apt-get install -y /tmp/wavetank.deb
      - name: Build
        run: |
          cmake -B build -DCMAKE_CXX_COMPILER=hipcc "-DCMAKE_CXX_FLAGS=--offload-arch=gfx90a -g"
          cmake --build build
      - name: Test
        run: wavetank check --timeout 5m --report findings.sarif ctest --test-dir build --output-on-failure
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: findings
          path: findings.sarif
