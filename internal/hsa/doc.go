// Package hsa is an HSA runtime for the emulated GPU: agents, memory pools, signals, AQL queues, copies and the loader.
//
// A [Runtime] is what hsa_init starts and hsa_shut_down ends. Its methods mirror the C calls. They take handles,
// check every one, and return errors that [abi.StatusOf] turns into statuses. A stale handle, or one of the wrong
// type, names nothing; only those of signals and queues are addresses, and may come again.
//
// The runtime reads none of Wavetank's settings and builds no tool. Its [Config] hands it the machine to emulate,
// the [Tools] that watch it, and a [Reporter] that hears what goes wrong. Package run/process puts those together.
//
// # Files
//
// The runtime as a whole:
//
//	config.go      what a runtime is started with
//	needs.go       what the GPUs claim only to some programs
//	runtime.go     starting and ending it
//	report.go      the Reporter, and calls that are refused with a reason
//	tools.go       the Checker and the Tracer
//	table.go       handles
//	value.go       attributes, as the bytes of their C types
//	client.go      what the Go API needs beyond HSA's calls
//
// What a program can ask about:
//
//	system.go      the system's attributes and clock; extension.go has its extensions
//	agent.go       the CPU and the GPUs; visible.go picks among those
//	attributes.go  their attributes; image_limits.go has those of images
//	isa.go         instruction sets; hardware.go has caches, wavefronts and rounding
//
// Memory:
//
//	pool.go        memory pools and regions; budget.go counts what is left in them
//	memory.go      allocating, freeing and granting access; pointer.go describes an address
//	lock.go        the program's own memory, locked for the device; host.go checks that it exists
//	virtual.go     reserved addresses, and the memory that is mapped at them
//	svm.go         managed memory; svm_attributes.go sets and reads its attributes
//	pager.go       the program's own memory, as kernels reach it under XNACK
//	ipc.go         exporting and importing memory and signals; shared.go has their files and handles
//	copy.go        copies and fills; batch.go has lists of them, and storage.go those with files
//	scratch.go     the private memory of dispatches
//	blocks.go      the blocks of HIP's own memory pools, for the checker
//	image.go       images; image_*.go have their formats, copies and descriptors, and samplers
//	space.go       replacing and revoking the address space
//
// Code, and running it:
//
//	loader.go      executables; reader.go has their sources, and symbol.go their symbols
//	codeobject.go  what tools can ask about loaded code
//	signals.go     signals and waits; hostcall.go keeps HIP 5's signal for printf
//	queue.go       AQL queues, each with a goroutine that takes its packets
//	softqueue.go   queues that the program serves; countedqueue.go has those that it shares
//	intercept.go   queues whose packets a tool rewrites; toolevent.go tells tools of scratch
//	packet.go      running one packet; a dispatch goes on to package gpu from here
//	fault.go       telling the program of an error that has stopped a queue
//
// # Lock order
//
//	executable.mu, hostcallDoorbell.mu, virtualMemory.mu, countedQueues.mu, descriptors.mu, sharedVirtualMemory.changing
//	  memory.mu, sharedVirtualMemory.mu
//	    those of the Reporter and of the Tools
//
// None is held while the program's callbacks run.
//
// # Adding a call
//
//  1. Put its constants and structures in package abi, whose test compares them with the installed headers.
//  2. Write it as a method of [Runtime] or [Queue], in the file of its topic. Return an [abi.Status] as the error.
//     If the status alone would leave the user guessing, return it through Runtime.refuse, with the reason.
//  3. In cmd/libhsa, write a function wavetank_NAME under an export directive. It converts the arguments, with the
//     helpers in convert.go, and calls the method.
//  4. Give it a row in cmd/libhsa/front/symbols, in place of its UNSUPPORTED row if it has one.
//     A test there checks that the header, the row and the export agree on the number of arguments.
//     If it allocates or frees memory, also list it in allocates_or_frees in front/forward.c, so that findings
//     show its caller. If AMD's API table has a slot for it, front/tools/slots.h must too.
//  5. Test the method in this package, and list the call in docs/hsa.md.
package hsa
