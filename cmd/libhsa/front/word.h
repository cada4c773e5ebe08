// Every HSA argument and result is an integer, a pointer or a one-word handle, and travels in a register or
// stack slot of its own. To forward a call, it is enough to know how many there are.

#pragma once

#include <stdint.h>

typedef uintptr_t word;

// LISTn(word) declares n parameters, and LISTn() passes them on.
#define LIST0(type)
#define LIST1(type) type a
#define LIST2(type) LIST1(type), type b
#define LIST3(type) LIST2(type), type c
#define LIST4(type) LIST3(type), type d
#define LIST5(type) LIST4(type), type e
#define LIST6(type) LIST5(type), type f
#define LIST7(type) LIST6(type), type g
#define LIST8(type) LIST7(type), type h
#define LIST9(type) LIST8(type), type i
#define LIST10(type) LIST9(type), type j
