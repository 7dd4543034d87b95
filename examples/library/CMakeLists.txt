cmake_minimum_required(VERSION 3.20)
project(sign_firmware LANGUAGES CXX)

find_package(hashgrove 0.1 REQUIRED)
add_executable(sign_firmware sign_firmware.cpp)
target_link_libraries(sign_firmware PRIVATE hashgrove::hashgrove)
