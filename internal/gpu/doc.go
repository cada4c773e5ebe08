// Package gpu admits dispatches, sets up their waves, and schedules their
// workgroups on host threads.
//
// A device has one worker for each thread that it may use. A worker is an
// engine's machine with a view of memory, and has no goroutine of its own, so
// an idle device costs nothing. The goroutines belong to the dispatches. Each
// is a runner, which borrows a worker and claims turns from its dispatch's
// schedule. The caller of [Device.Run] is the first runner, so a short kernel
// wakes no other thread; a longer one recruits more. When runners outnumber
// workers, they hand the workers round.
//
// A turn is a batch of unstarted workgroups, or one parked workgroup. The
// waves of a workgroup take turns on one runner, and switch at barriers. A
// workgroup that waits for something outside itself is parked, registers and
// all, so that another can run.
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
