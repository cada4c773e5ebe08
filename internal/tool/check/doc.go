// Package check finds bugs in kernels as they run: accesses out of bounds, uses after free, races, uses of
// uninitialized memory, missing waits, and leaks. It works on the IR, so it knows no mnemonics and runs on
// every engine. docs/checking.md says what each check reports; this page says how.
//
// A [Checker] is a [gpu.Tool]: the scheduler gives it each wave's time slice, and it has the engine run the
// wave. The runtime also tells it of each allocation, free and copy. A checked kernel computes what it would
// unchecked, except that an access which is reported as out of bounds goes on. Each place is reported once,
// with a count.
//
// # Bounds, uses after free, and leaks
//
// These need no instrumentation, so kernels run at full speed and on all threads. The engine gets a view of
// memory in which each allocation, the LDS and the scratch end at their last byte. Its usual guards then
// fault on an overrun. The checker reports the fault, and has the interpreter complete the instruction.
// Freed memory keeps its addresses for a while (see [Quarantine]), so a fault there is a use after free.
// A leak is device memory that the program still holds when [Checker.FindLeaks] is called.
//
// # Probes and the clock
//
// The other three checks must see every access. Package probe cuts a kernel into basic blocks, and inserts
// probes that leave the addresses of each access in hidden registers. The checker analyses a block once.
// Each time that the engine has run it, the checker replays its uses of registers, its waits and its accesses.
//
// One clock gives a time to every memory instruction of every wave. So these checks need a device with one
// thread, which also makes their reports the same in every run.
//
// # Missing waits
//
// A GPU's loads complete some time after they are issued, and the code must wait for them. Each wave has a
// scoreboard. For each of the hardware's counters, it holds when the last instructions were issued, and the
// time up to which a wait has shown them to be complete. For each register, it holds the last load into it.
// To use a register whose load is later than that time is a finding. A wait that is missing between two
// accesses to the LDS is found by the race detector, which consults the scoreboard.
//
// # Races
//
// The race detector's shadow memory is a history. For each line of 64 bytes, that has a list of earlier
// accesses, each with its wave, its time and a mask of its bytes. Masks that sum up the list spare most
// accesses a walk through it, and the reads of a page that has had only reads are just logged. The history
// of global memory lasts for a dispatch, and that of a workgroup's LDS until a barrier at which all accesses
// to it have been awaited.
//
// A filter stands in front of the LDS's history. It has a byte for each dword, which says which wave has used
// the dword and how, and it logs the accesses. Only if two waves may conflict is the history built from the log.
//
// Two accesses to a byte conflict unless both read it, or both update it atomically. They race if they conflict
// and the first does not happen before the second. Machine code hides what the programmer meant, since a
// relaxed atomic may be the same instruction as a plain access. So happens-before is inferred:
//
//   - The accesses of one wave are in order, and a barrier orders those of a workgroup. In the LDS, the first
//     access must have been awaited before that barrier.
//   - A wave releases all that it has done with an atomic, with a coherent store, or with a plain store through
//     which another wave acquires. For other workgroups, a store must have been awaited before it is released.
//   - A wave acquires all that has been released when a returning atomic, a coherent load or a polling load
//     reads what another has written. A load polls if the code can branch on its value and then, before any
//     barrier, read the same address for the same test.
//   - A barrier passes a wave's releases and acquisitions on to its whole workgroup.
//
// There are no vector clocks. A wave has one time up to which it has released and one up to which it has acquired,
// whichever location it synchronised through. So unrelated atomics can hide a race.
//
// # Uninitialized memory
//
// As in MemorySanitizer, a value that was never written is poisoned, and a shadow says where the poison is.
// The shadow of device memory, the LDS and the scratch has a bit for each byte. That of a register has one for
// each bit of each lane, and an origin: the load that brought the poison in. Poison is reported when it decides
// a branch or an address, or when a result computed from it is stored to global memory. A plain copy, such as
// that of a structure's padding, only carries the poison along, and so does a mask or a shift by whole bytes.
// A second bit in each shadow tells such a copy from a computed result.
//
// Poison in registers is rare. A block that reads none runs on the engine, and only its accesses are looked at.
// That is enough, because a block ends before it uses what it loads. A block that reads a poisoned register
// is interpreted, and each node of its IR gets a shadow.
//
// # Files
//
//	check.go          the Checker, its configuration and its list of findings
//	dispatch.go       how a check reports a finding, and names its lane, instruction and address
//	allocation.go     the live and freed allocations, the host's copies, and leaks
//	bounds.go         bounds and uses after free
//	analysis.go       what is worked out once about a block
//	watch.go          the state of a dispatch and of its workgroups; barriers
//	wave.go           the state of a wave; runs a block and hands it to each check
//	waits.go          missing waits
//	race.go           races: compares an access with the history, and judges each conflict
//	history.go        races: the shadow memory
//	filter.go         races: the filter for the LDS
//	happensbefore.go  races: releases, acquisitions and the order that follows from them
//	polls.go          races: which loads poll
//	uninitialized.go  poison: in registers, and through loads and stores
//	memshadow.go      poison: in memory
//	propagate.go      poison: through the IR of an interpreted instruction
//	lanewise.go       poison: through each operation on one lane
//
// # Adding a check
//
//  1. In internal/tool/finding/kind.go, add a Kind, append it to kinds, and give it a summary. Put it in All if it
//     is to run by default. The flags, suppressions and reports take their kinds from there. Kinds has eight bits.
//  2. Give [Checker] a flag for it, and set that in [New]. If the check must see instructions or accesses, add
//     the flag to [Checker.UsesProbes]. If it is about allocations, call it from allocation.go and go on at step 5.
//  3. Write the check in a file of its own. What depends only on the code goes in analysis, step or site, and is
//     worked out in Checker.analyze. What changes as the kernel runs goes in probeWatch, group or waveState.
//     The last two are reused, so clear it in probeWatch.startGroup or waveState.reset.
//  4. Call the check under its flag: from waveState.checkAccesses for each access, or from waveState.runBlock for
//     each block. Both run with Checker.mu held, and very often, so allocate nothing there.
//  5. Report with dispatch.report, which counts a repeat and calls back only to describe a new finding. Outside
//     a dispatch, use Checker.addFinding, as [Checker.FindLeaks] does.
//  6. Add a faulty KERNEL or PROGRAM to a file in test/testdata/bugs; a new file needs an #include in bugs.hip. Put
//     the correction under `if (fixed)`, and end the faulty line with the comment "finds KIND". Then run
//     `go test ./test -run FaultyPrograms`, which expects a finding on each such line, and none once
//     it is fixed. If the kind is not in All, make that test ask for it, as it does for leaks.
//  7. Describe the kind in the help text in cmd/wavetank/check.go, and in docs/checking.md.
package check
