# A project that knows nothing of Wavetank. One variable puts its tests on the emulated GPU:
#
#   cmake -B build -DCMAKE_CXX_COMPILER=hipcc -DCMAKE_CXX_FLAGS=--offload-arch=gfx90a \
#         "-DCMAKE_CROSSCOMPILING_EMULATOR=wavetank;check"
#   cmake --build build && ctest --test-dir build
#
# From CMake 3.29 on, the variable is CMAKE_TEST_LAUNCHER.
cmake_minimum_required(VERSION 3.20...3.29)
project(examples CXX)
enable_testing()

foreach(name saxpy overrun)
  set_source_files_properties(${name}.hip PROPERTIES LANGUAGE CXX COMPILE_OPTIONS -xhip)
  add_executable(${name} ${name}.hip)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# `wavetank check` fails a test that runs no kernel. One that needs none says so:
#
#   set_tests_properties(host_only PROPERTIES ENVIRONMENT WAVETANK_ALLOW_NO_KERNELS=1)
