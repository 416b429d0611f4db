// Package triage holds kwanza's vocabulary and its decisions: what a message
// is, how urgent it is, and why. It does no I/O. Models and routes reach it
// through the small interfaces of [Pipeline].
package triage
