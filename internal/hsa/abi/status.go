// Package abi states the constants and structures of the HSA C interface.
//
// A constant has its C name without "HSA_". A structure names its C type in
// its comment, and its fields are the C fields in camel case. The package's
// test checks both against the installed headers.
package abi

import (
	"errors"
	"fmt"
)

// Status is hsa_status_t. Each status but success serves as an error.
type Status uint32 //nolint:errname // named as in C

// Statuses.
const (
	STATUS_SUCCESS                          Status = 0x0
	STATUS_INFO_BREAK                       Status = 0x1
	STATUS_ERROR_INVALID_MEMORY_POOL        Status = 40
	STATUS_ERROR_MEMORY_APERTURE_VIOLATION  Status = 41
	STATUS_ERROR_ILLEGAL_INSTRUCTION        Status = 42
	STATUS_ERROR_MEMORY_FAULT               Status = 43
	STATUS_CU_MASK_REDUCED                  Status = 44
	STATUS_ERROR_OUT_OF_REGISTERS           Status = 45
	STATUS_ERROR                            Status = 0x1000
	STATUS_ERROR_INVALID_ARGUMENT           Status = 0x1001
	STATUS_ERROR_INVALID_QUEUE_CREATION     Status = 0x1002
	STATUS_ERROR_INVALID_ALLOCATION         Status = 0x1003
	STATUS_ERROR_INVALID_AGENT              Status = 0x1004
	STATUS_ERROR_INVALID_REGION             Status = 0x1005
	STATUS_ERROR_INVALID_SIGNAL             Status = 0x1006
	STATUS_ERROR_INVALID_QUEUE              Status = 0x1007
	STATUS_ERROR_OUT_OF_RESOURCES           Status = 0x1008
	STATUS_ERROR_INVALID_PACKET_FORMAT      Status = 0x1009
	STATUS_ERROR_RESOURCE_FREE              Status = 0x100a
	STATUS_ERROR_NOT_INITIALIZED            Status = 0x100b
	STATUS_ERROR_REFCOUNT_OVERFLOW          Status = 0x100c
	STATUS_ERROR_INCOMPATIBLE_ARGUMENTS     Status = 0x100d
	STATUS_ERROR_INVALID_INDEX              Status = 0x100e
	STATUS_ERROR_INVALID_ISA                Status = 0x100f
	STATUS_ERROR_INVALID_CODE_OBJECT        Status = 0x1010
	STATUS_ERROR_INVALID_EXECUTABLE         Status = 0x1011
	STATUS_ERROR_FROZEN_EXECUTABLE          Status = 0x1012
	STATUS_ERROR_INVALID_SYMBOL_NAME        Status = 0x1013
	STATUS_ERROR_VARIABLE_ALREADY_DEFINED   Status = 0x1014
	STATUS_ERROR_VARIABLE_UNDEFINED         Status = 0x1015
	STATUS_ERROR_EXCEPTION                  Status = 0x1016
	STATUS_ERROR_INVALID_ISA_NAME           Status = 0x1017
	STATUS_ERROR_INVALID_CODE_SYMBOL        Status = 0x1018
	STATUS_ERROR_INVALID_EXECUTABLE_SYMBOL  Status = 0x1019
	STATUS_ERROR_INVALID_FILE               Status = 0x1020
	STATUS_ERROR_INVALID_CODE_OBJECT_READER Status = 0x1021
	STATUS_ERROR_INVALID_CACHE              Status = 0x1022
	STATUS_ERROR_INVALID_WAVEFRONT          Status = 0x1023
	STATUS_ERROR_INVALID_SIGNAL_GROUP       Status = 0x1024
	STATUS_ERROR_INVALID_RUNTIME_STATE      Status = 0x1025
	STATUS_ERROR_FATAL                      Status = 0x1026
)

var statusTexts = map[Status]string{
	STATUS_SUCCESS:                          "HSA_STATUS_SUCCESS: the call succeeded",
	STATUS_INFO_BREAK:                       "HSA_STATUS_INFO_BREAK: a callback ended the iteration early",
	STATUS_ERROR_INVALID_MEMORY_POOL:        "HSA_STATUS_ERROR_INVALID_MEMORY_POOL: no such memory pool",
	STATUS_ERROR_MEMORY_FAULT:               "HSA_STATUS_ERROR_MEMORY_FAULT: a kernel touched memory that it may not",
	STATUS_CU_MASK_REDUCED:                  "HSA_STATUS_CU_MASK_REDUCED: the mask of compute units was narrowed",
	STATUS_ERROR:                            "HSA_STATUS_ERROR: the call failed",
	STATUS_ERROR_INVALID_ARGUMENT:           "HSA_STATUS_ERROR_INVALID_ARGUMENT: an argument is not valid",
	STATUS_ERROR_INVALID_ALLOCATION:         "HSA_STATUS_ERROR_INVALID_ALLOCATION: the allocation is not possible",
	STATUS_ERROR_INVALID_AGENT:              "HSA_STATUS_ERROR_INVALID_AGENT: no such agent",
	STATUS_ERROR_INVALID_REGION:             "HSA_STATUS_ERROR_INVALID_REGION: no such region",
	STATUS_ERROR_INVALID_SIGNAL:             "HSA_STATUS_ERROR_INVALID_SIGNAL: no such signal",
	STATUS_ERROR_INVALID_QUEUE:              "HSA_STATUS_ERROR_INVALID_QUEUE: no such queue",
	STATUS_ERROR_OUT_OF_RESOURCES:           "HSA_STATUS_ERROR_OUT_OF_RESOURCES: memory or another resource has run out",
	STATUS_ERROR_INVALID_PACKET_FORMAT:      "HSA_STATUS_ERROR_INVALID_PACKET_FORMAT: a packet is malformed",
	STATUS_ERROR_RESOURCE_FREE:              "HSA_STATUS_ERROR_RESOURCE_FREE: a resource could not be released",
	STATUS_ERROR_NOT_INITIALIZED:            "HSA_STATUS_ERROR_NOT_INITIALIZED: hsa_init has not been called",
	STATUS_ERROR_REFCOUNT_OVERFLOW:          "HSA_STATUS_ERROR_REFCOUNT_OVERFLOW: there are too many references",
	STATUS_ERROR_INVALID_INDEX:              "HSA_STATUS_ERROR_INVALID_INDEX: the index is out of range",
	STATUS_ERROR_INVALID_ISA:                "HSA_STATUS_ERROR_INVALID_ISA: no such instruction set",
	STATUS_ERROR_INVALID_CODE_OBJECT:        "HSA_STATUS_ERROR_INVALID_CODE_OBJECT: the code object is not valid",
	STATUS_ERROR_INVALID_EXECUTABLE:         "HSA_STATUS_ERROR_INVALID_EXECUTABLE: no such executable",
	STATUS_ERROR_FROZEN_EXECUTABLE:          "HSA_STATUS_ERROR_FROZEN_EXECUTABLE: the executable is frozen",
	STATUS_ERROR_INVALID_SYMBOL_NAME:        "HSA_STATUS_ERROR_INVALID_SYMBOL_NAME: no symbol has this name",
	STATUS_ERROR_VARIABLE_UNDEFINED:         "HSA_STATUS_ERROR_VARIABLE_UNDEFINED: a variable has no definition",
	STATUS_ERROR_EXCEPTION:                  "HSA_STATUS_ERROR_EXCEPTION: a kernel trapped",
	STATUS_ERROR_INVALID_ISA_NAME:           "HSA_STATUS_ERROR_INVALID_ISA_NAME: no instruction set has this name",
	STATUS_ERROR_INVALID_CODE_SYMBOL:        "HSA_STATUS_ERROR_INVALID_CODE_SYMBOL: no such code object symbol",
	STATUS_ERROR_INVALID_EXECUTABLE_SYMBOL:  "HSA_STATUS_ERROR_INVALID_EXECUTABLE_SYMBOL: no such executable symbol",
	STATUS_ERROR_INVALID_FILE:               "HSA_STATUS_ERROR_INVALID_FILE: the file cannot be read",
	STATUS_ERROR_INVALID_CODE_OBJECT_READER: "HSA_STATUS_ERROR_INVALID_CODE_OBJECT_READER: no such code object reader",
	STATUS_ERROR_INVALID_CACHE:              "HSA_STATUS_ERROR_INVALID_CACHE: no such cache",
	STATUS_ERROR_INVALID_WAVEFRONT:          "HSA_STATUS_ERROR_INVALID_WAVEFRONT: no such wavefront",
	STATUS_ERROR_INVALID_SIGNAL_GROUP:       "HSA_STATUS_ERROR_INVALID_SIGNAL_GROUP: no such signal group",
	STATUS_ERROR_FATAL:                      "HSA_STATUS_ERROR_FATAL: the process cannot go on",

	STATUS_ERROR_MEMORY_APERTURE_VIOLATION: "HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION: " +
		"a kernel used an address outside every aperture",
	STATUS_ERROR_ILLEGAL_INSTRUCTION: "HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION: " +
		"a kernel ran an illegal or unsupported instruction",
	STATUS_ERROR_OUT_OF_REGISTERS: "HSA_STATUS_ERROR_OUT_OF_REGISTERS: " +
		"a kernel needs more registers than there are",
	STATUS_ERROR_INVALID_QUEUE_CREATION: "HSA_STATUS_ERROR_INVALID_QUEUE_CREATION: " +
		"the agent has no queues of this kind",
	STATUS_ERROR_INCOMPATIBLE_ARGUMENTS: "HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS: " +
		"the arguments do not suit each other",
	STATUS_ERROR_VARIABLE_ALREADY_DEFINED: "HSA_STATUS_ERROR_VARIABLE_ALREADY_DEFINED: " +
		"the variable already has a definition",
	STATUS_ERROR_INVALID_RUNTIME_STATE: "HSA_STATUS_ERROR_INVALID_RUNTIME_STATE: " +
		"the runtime cannot serve this process",

	EXT_STATUS_ERROR_IMAGE_FORMAT_UNSUPPORTED: "HSA_EXT_STATUS_ERROR_IMAGE_FORMAT_UNSUPPORTED: no image has this format",
	EXT_STATUS_ERROR_IMAGE_SIZE_UNSUPPORTED:   "HSA_EXT_STATUS_ERROR_IMAGE_SIZE_UNSUPPORTED: no image has this size",
	EXT_STATUS_ERROR_IMAGE_PITCH_UNSUPPORTED:  "HSA_EXT_STATUS_ERROR_IMAGE_PITCH_UNSUPPORTED: no image has this pitch",
}

// Known reports whether s is one of the statuses above.
func (s Status) Known() bool { return statusTexts[s] != "" }

func (s Status) Error() string {
	if !s.Known() {
		return fmt.Sprintf("HSA status %#x", uint32(s))
	}
	return statusTexts[s]
}

// StatusOf returns the status that err is or wraps. An error without one is
// the general [STATUS_ERROR].
func StatusOf(err error) Status {
	if err == nil {
		return STATUS_SUCCESS
	}
	if s, ok := errors.AsType[Status](err); ok {
		return s
	}
	return STATUS_ERROR
}
