// Package test checks Wavetank as its users meet it: real compilers build the
// programs in testdata, and the built command runs them on AMD's own HIP.
//
// docs/testing.md says what is covered, and how to add a case.
package test
