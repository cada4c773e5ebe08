// Package wavetank is an AMD GPU for Go programs and their tests. It runs GPU
// machine code on the CPU, through the runtime that HIP programs get, and needs
// neither cgo nor ROCm.
//
// [Open] a [Device], [Device.Load] a code object such as package compile makes,
// put data in a [Buffer], and [Kernel.Launch] a kernel. A [Stream] runs launches
// in the background. Every address that a kernel uses is checked: a bad one ends
// that launch with a [FaultError], and the device goes on.
//
// Everything here is safe for concurrent use.
package wavetank
