// Package gpu admits dispatches, sets up their waves, and schedules their workgroups on host threads.
// It runs a wave through the interfaces of package engine, and does not know how.
//
// A dispatch enters at [Device.Run], and passes through these files:
//
//	admit.go     finds the kernel, and checks that the grid and its resources fit the GPU
//	setup.go     works out, once, the registers with which its waves start
//	launch.go    holds what the threads of one dispatch share, under one lock
//	schedule.go  decides which workgroups run next
//	runner.go    is the loop of one such thread
//	waves.go     runs the waves of one workgroup, and deals with each reason to stop
//	batch.go     offers several of those waves to the engine at once
//	fault.go     explains a fault, and timeout.go a dispatch that took too long
//
// A device has one worker for each thread that it may use. A worker is an engine's machine with a view of
// memory. It has no goroutine of its own, so an idle device costs nothing.
//
// The goroutines belong to the dispatches, and are called runners. A runner borrows a worker, and claims
// turns from its dispatch's schedule. The caller of [Device.Run] is the first runner, so a short kernel wakes
// no other thread; a longer one adds more. When runners outnumber workers, they share them in time slices.
//
// In a turn, a runner starts a chunk of consecutive workgroups, or resumes one that is parked. All waves of
// a workgroup run on one runner, which switches between them at barriers. A workgroup that waits for
// something outside itself is parked, registers and all, so that another can run.
//
// Lock order:
//
//	Code.lifecycle
//		Device.mu
//		Code.tallying
//	launch.mu
//		the observer's
//	workerPool.mu
//	groupPool.mu
//
// None is held while a wave runs. Only the first, which no runner takes, is
// held while waiting for views.
package gpu
