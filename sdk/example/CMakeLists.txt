cmake_minimum_required(VERSION 3.22)
project(nnrun-example LANGUAGES C)
enable_testing()

find_package(nnrun-sdk REQUIRED)

nnrun_add_plugin(example plugin.c)
nnrun_add_conformance_test(example)
